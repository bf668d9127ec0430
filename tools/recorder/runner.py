"""Runs one unpacked case inside the sandbox: the case comes on stdin, the result goes to stdout."""

from __future__ import annotations

import glob
import json
import re
import subprocess
import sys
from pathlib import Path

from cases import Case, JsonObject, working_directory
from excerpts import opening
from mock_api import MockApi
from sandbox import CASE_ROOT, CLAUDE
from session import SESSION_ID, run_session

# These differ from run to run. The session id is fixed, and cases check where it appears.
UUID = re.compile("(?!" + SESSION_ID + r")[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def main() -> None:
    case: Case = json.load(sys.stdin)
    api = MockApi()
    api.start()
    observed = _observe(case, api)
    if not case.get("whole"):
        observed = json.loads(TIMESTAMP.sub("<time>", UUID.sub("<uuid>", json.dumps(observed))))
    json.dump({"observed": observed, "raw": api.log}, sys.stdout)


def _observe(case: Case, api: MockApi) -> JsonObject:
    cwd = CASE_ROOT / working_directory(case)
    env = {
        "HOME": str(CASE_ROOT / "home"),
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "ANTHROPIC_BASE_URL": api.url,
        "ANTHROPIC_API_KEY": "made-up-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        **case.get("env", {}),
    }
    for folder in case.get("git", []):
        subprocess.run(["git", "init", "-q", "-b", "main", CASE_ROOT / folder], env=env, check=True)
    observed: JsonObject = {}
    if setup := case.get("setup"):
        observed["setup"] = [_run_setup(args, cwd, env) for args in setup]
    if case.get("steps") != []:
        observed.update(run_session(case, api, cwd, env))
    if "dump" in case:
        observed["dump"] = {name: (CASE_ROOT / name).read_text("utf-8") for name in _find(case["dump"])}
    if "tree" in case:
        observed["tree"] = [name for name in _find(case["tree"]) if not (CASE_ROOT / name).is_dir()]
    return observed


def _run_setup(args: list[str], cwd: Path, env: dict[str, str]) -> JsonObject:
    done = subprocess.run(
        [CLAUDE, *args],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=cwd,
        env=env,
        encoding="utf-8",
        check=False,  # the exit code is part of the recording
    )
    outcome: JsonObject = {"args": args, "exit": done.returncode}
    if args[:2] == ["plugin", "validate"] and "--json" in args:
        outcome["findings"] = _findings(json.loads(done.stdout))
    return outcome


def _findings(report: JsonObject) -> list[list[str]]:
    return sorted(
        [part["file"], level, finding["path"], opening(finding["message"])]
        for part in [report["manifest"], *report["contents"]]
        if part
        for level in ("errors", "warnings")
        for finding in part[level]
    )


def _find(patterns: list[str]) -> list[str]:
    """The matching paths, relative to the case folder."""
    root = f"{CASE_ROOT}/"
    return sorted(
        path.removeprefix(root)
        for pattern in patterns
        # Path.glob would also match hidden files.
        for path in glob.glob(root + pattern, recursive=True)  # noqa: PTH207
    )
