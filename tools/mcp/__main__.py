"""Tests `jeito serve` with other people's clients. Run it through tools/test-real-mcp."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import clients
import suites
from fixture import write_skills
from scene import PLATFORM, Scene


def put_on_path(commands: dict[str, Path]) -> None:
    """So that the lines of the docs run as they are written."""
    folder = Path("bin").resolve()
    folder.mkdir()
    for name, program in commands.items():
        (folder / name).symlink_to(program)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("jeito", "suites", "agents", "claude", "corpus"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--only", default="", help="run the checks whose names start so")
    options = parser.parse_args()
    scene = Scene({}, options.agents / "node_modules")
    tools = options.suites / "node_modules"
    put_on_path(
        {
            "jeito": options.jeito,
            "node": tools / f"node-{PLATFORM}/bin/node",
            "conformance": tools / ".bin/conformance",
            "mcp-inspector": tools / ".bin/mcp-inspector",
            "claude": options.claude,
            "codex": next(scene.packages.glob(f"@openai/codex-{PLATFORM}/vendor/*/bin/codex")),
            "opencode": scene.packages / f"opencode-{PLATFORM}/bin/opencode",
            "gemini": scene.packages / "@google/gemini-cli/bundle/gemini.js",
        }
    )
    write_skills()
    checks: dict[str, Callable[[], str]] = {
        "conformance": lambda: suites.conformance(scene),
        "inspector": lambda: suites.inspector(scene),
        "corpus": lambda: suites.corpus(scene, options.corpus),
        "claude": lambda: clients.claude(scene),
        "codex": lambda: clients.codex(scene),
        "opencode": lambda: clients.opencode(scene),
        "gemini": lambda: clients.gemini(scene),
    }
    for name, check in checks.items():
        if name.startswith(options.only):
            print(f"{name}: {check()}", flush=True)


main()
