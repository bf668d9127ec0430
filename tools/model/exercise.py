"""Starts llama-server, and runs the clients' own test and `jeito run` against it.

tools/test-real-model calls this inside tools/isolate, where the port is free and the folder is empty.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PORT = 8080
URL = f"http://127.0.0.1:{PORT}"
KEY = "made-up-key-for-llama"
PATIENCE_SECONDS = 300
SKILL = """---
name: capital
description: Names the capital of a country.
---
What is the capital of $ARGUMENTS?
"""


@contextlib.contextmanager
def serving(server: Path, model: Path) -> Iterator[None]:
    log = Path("server.log")
    template = Path(__file__).with_name("chat.jinja")
    command = [str(server), "--model", str(model), "--alias", "smol", "--chat-template-file", str(template)]
    command += ["--host", "127.0.0.1", "--port", str(PORT), "--api-key", KEY]
    command += ["--ctx-size", "4096", "--parallel", "1", "--temp", "0"]
    # So small a model rambles after a long prompt, so each reply is ended at its first full stop.
    command += ["--reverse-prompt", "."]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            wait_until_healthy(process)
            yield
        except BaseException:
            print(
                "The end of the server's log:", *log.read_text(errors="replace").splitlines()[-20:], sep="\n"
            )
            raise
        finally:
            process.kill()


def wait_until_healthy(process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{URL}/health", timeout=5):
            return
        time.sleep(0.1)
    raise SystemExit("llama-server did not start")


def run_skill(jeito: Path, project: Path, provider: str) -> None:
    variables = {**os.environ, f"{provider}_BASE_URL": URL, f"{provider}_API_KEY": KEY}
    command = [str(jeito), "-C", str(project), "run", "/capital France", "--json", "--max-tokens", "200"]
    result = subprocess.run(
        command, env=variables, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False
    )
    events: list[dict[str, Any]] = [json.loads(line) for line in result.stdout.splitlines()]
    end = events[-1] if events else {}
    usage = end.get("usage", {})
    text = "".join(event["text"] for event in events if event["event"] == "text")
    expectations = {
        "exit with 0": result.returncode == 0,
        "load the skill": any(event["event"] == "skill" and event["name"] == "capital" for event in events),
        "stream its answer": bool(text.strip()) and text.strip() == end.get("answer", "").strip(),
        "end as done": end.get("event") == "end" and end["stop"] == "done",
        "count tokens": usage.get("output", 0) > 0 and usage["input"] + usage["cache_read"] > 0,
        "keep the key to itself": KEY not in result.stdout + result.stderr,
    }
    if unmet := [expectation for expectation, met in expectations.items() if not met]:
        output = result.stdout + result.stderr
        raise SystemExit(f"With {provider}_BASE_URL, jeito run did not {' or '.join(unmet)}:\n{output}")
    print(f"jeito run with {provider}_BASE_URL ... ok: {text!r} {json.dumps(usage)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("server", "model", "client_test", "jeito"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    project = Path("project").resolve()
    skill = project / ".claude/skills/capital"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)

    with serving(arguments.server, arguments.model):
        variables = {"JEITO_MODEL_URL": URL, "JEITO_MODEL_KEY": KEY}
        command = [arguments.client_test, "--test-threads", "1"]
        subprocess.run(command, env=variables, timeout=PATIENCE_SECONDS, check=True)
        for provider in ("ANTHROPIC", "OPENAI"):
            run_skill(arguments.jeito, project, provider)


if __name__ == "__main__":
    main()
