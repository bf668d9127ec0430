"""Case files: their shape, reading and writing them, and unpacking the files they describe."""

from __future__ import annotations

import base64
import json
import os
import re
import time
from pathlib import Path
from typing import Any, TypedDict, Union

JsonObject = dict[str, Any]
ToolCall = list[Any]  # [tool, input]
FileSpec = Union[str, JsonObject]

DAYS_AGO = re.compile(r"\{\{DAYS_AGO:(-?[\d.]+)\}\}")
SECONDS_PER_DAY = 86400


class Step(TypedDict, total=False):
    """One user turn, and the calls the model makes in answer."""

    prompt: str
    write: dict[str, FileSpec]
    approve: list[str]
    turns: list[ToolCall]
    subagent_turns: list[ToolCall]


class Case(TypedDict, total=False):
    """A case file; `--help` describes the keys."""

    about: str
    files: dict[str, FileSpec]
    git: list[str]
    cwd: str
    env: dict[str, str]
    args: list[str]
    setup: list[list[str]]
    steps: list[Step]
    dump: list[str]
    tree: list[str]
    whole: bool
    builtins: bool
    displaced: list[str]
    observed: JsonObject


def load(path: Path) -> Case:
    case: Case = json.loads(path.read_text("utf-8"))
    return case


def save(path: Path, case: Case) -> None:
    text = json.dumps(case, indent=1, ensure_ascii=False)
    path.write_text(text + "\n", "utf-8", "backslashreplace")  # a lone surrogate becomes a JSON escape


def working_directory(case: Case) -> str:
    return case.get("cwd", "project")


def write_files(root: Path, files: dict[str, FileSpec]) -> None:
    """Create `files` under `root`, which must be a resolved path."""
    for name, spec in files.items():
        # Resolved, because a symlink made by an earlier entry can lead out of the folder.
        path = Path(os.path.realpath(root / name))
        if root not in path.parents:
            raise ValueError(f"{name}: outside the case folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(spec, str):
            path.write_bytes(DAYS_AGO.sub(_unix_milliseconds, spec).encode())
        elif "symlink" in spec:
            path.symlink_to(spec["symlink"])
        elif "base64" in spec:
            path.write_bytes(base64.b64decode(spec["base64"]))
        else:
            path.write_bytes((spec["text"] + spec["pad"] * spec["times"]).encode())


def _unix_milliseconds(days_ago: re.Match[str]) -> str:
    return str(int((time.time() - float(days_ago[1]) * SECONDS_PER_DAY) * 1000))
