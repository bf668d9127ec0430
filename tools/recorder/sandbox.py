"""Unpacks a case and starts the recorder again inside a bubblewrap sandbox to run it."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from cases import Case, JsonObject, working_directory, write_files

INSIDE_FLAG = "--inside-sandbox"
TIMEOUT_SECONDS = 300

# Paths inside the sandbox. They are fixed so that a recording is the same on every machine.
CASE_ROOT = Path("/case")
CLAUDE = "/claude"
RECORDER = "/recorder"

# Enough of the host to run a shell, git and this Python, but none of its home folders or settings.
HOST_PATHS = (
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/passwd",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    sys.base_prefix,
)


def record(claude: Path, case: Case, mounts: list[Path]) -> JsonObject:
    """Run `case`. Returns `observed`, the recording, and `raw`, the API requests behind it."""
    with tempfile.TemporaryDirectory() as temp:
        root = Path(temp).resolve()
        write_files(root, case["files"])
        for folder in ("home", "etc-claude-code", working_directory(case)):
            (root / folder).mkdir(parents=True, exist_ok=True)
        done = subprocess.run(
            _command(claude, root, mounts),
            input=json.dumps(case),
            stdout=subprocess.PIPE,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
    result: JsonObject = json.loads(done.stdout)
    return result


def _command(claude: Path, root: Path, mounts: list[Path]) -> list[str | Path]:
    command: list[str | Path] = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--clearenv"]
    command += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    command += ["--bind", root, CASE_ROOT, "--chdir", CASE_ROOT]
    command += ["--ro-bind", root / "etc-claude-code", "/etc/claude-code"]
    command += ["--ro-bind", claude, CLAUDE]
    command += ["--ro-bind", Path(__file__).resolve().parent, RECORDER]
    for file in mounts:
        command += ["--ro-bind", file.resolve(), f"/mounted/{file.name}"]
    for path in HOST_PATHS:
        command += ["--ro-bind-try", path, path]
    # Resolved, because a virtual environment's link to the interpreter is not mounted.
    return [*command, Path(sys.executable).resolve(), RECORDER, INSIDE_FLAG]
