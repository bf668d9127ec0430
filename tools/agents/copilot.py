"""Observes Copilot CLI: `skill list` for what loads, and a mock API for what the model gets."""

from __future__ import annotations

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from scene import PLATFORM, JsonObject, Scene, chat_reply, mock_api

OFFLINE = {"COPILOT_OFFLINE": "true"}
MORE_SKILLS = "Additional skills available (invoke by name): "


def observe(scene: Scene) -> JsonObject:
    listed = json.loads(scene.run([program(scene), "skill", "list", "--json"], OFFLINE))
    built_in = {skill["name"] for skill in listed if skill["source"] == "builtin"}
    observed: JsonObject = {
        "skills": [
            {"name": skill["name"], "path": str(file_of(scene, skill)), "description": skill["description"]}
            for skill in listed
            if skill["enabled"] and skill["source"] != "builtin"
        ]
    }
    if scene.case.get("listing"):
        observed["listing"] = own_entries(converse(scene, None)[0]["content"], built_in)
    if "calls" in scene.case:
        observed["calls"] = [
            skill_context(type_call(scene, call) if call["by"] == "user" else converse(scene, call["skill"]))
            for call in scene.case["calls"]
        ]
    return observed


def program(scene: Scene) -> Path:
    return scene.packages / f"@github/copilot-{PLATFORM}/copilot"


def provider(address: str) -> dict[str, str]:
    return {**OFFLINE, "COPILOT_PROVIDER_BASE_URL": f"{address}/v1", "COPILOT_MODEL": "m"}


def file_of(scene: Scene, skill: JsonObject) -> Path:
    """Only the folder is printed, so a command is told from those beside it by its name."""
    folder: Path = scene.cwd / skill["path"]
    if folder.parts[-2:] != (".claude", "commands"):
        return folder / "SKILL.md"
    files = sorted(path for path in folder.iterdir() if path.is_file())
    named = [path for path in files if f"\nname: {skill['name']}\n" in path.read_text()]
    return (named or [path for path in files if "-".join(path.stem.split()) == skill["name"]])[0]


def converse(scene: Scene, skill: str | None) -> list[JsonObject]:
    """The last messages of a headless run, in which the model calls `skill` if there is one."""
    requests: list[JsonObject] = []

    def answer(_: str, request: JsonObject) -> str:
        requests.append(request)
        return chat_reply("skill", {"skill": skill}) if skill and len(requests) == 1 else chat_reply()

    with mock_api(answer) as address:
        scene.run([program(scene), "-p", "hi"], provider(address))
    return list(requests[-1]["messages"])


def type_call(scene: Scene, call: JsonObject) -> list[JsonObject]:
    """The messages after the user's `/name`, which needs a terminal and a case that trusts its project."""
    messages: list[JsonObject] = []

    def answer(_: str, request: JsonObject) -> str:
        if request.get("tools"):
            messages.extend(request["messages"])
        return chat_reply()

    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    with mock_api(answer) as address:
        session = subprocess.Popen(
            [program(scene), "-i", f"/{call['skill']} {call.get('arguments', '')}".strip()],
            cwd=scene.cwd,
            env=scene.environment({**provider(address), "TERM": "xterm"}),
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        shown, deadline = b"", time.monotonic() + 120
        while not messages and b"Unknown command" not in shown:
            if time.monotonic() > deadline:
                raise SystemExit(f"{call} was neither sent nor refused: {shown[-2000:]!r}")
            if select.select([screen], [], [], 0.1)[0]:
                shown += os.read(screen, 1 << 16)
        session.kill()
        session.wait()
    os.close(screen)
    os.close(terminal)
    return messages


def own_entries(prompt: str, built_in: set[str]) -> str:
    if "<available_skills>\n" not in prompt:
        return ""
    block = prompt.rpartition("<available_skills>\n")[2].partition("</available_skills>")[0]
    whole, _, rest = block.partition(MORE_SKILLS)
    entries = re.findall(r"<skill>\n.*?</skill>\n", whole, re.DOTALL)
    names = [name for name in rest.strip().split(", ") if name and name not in built_in]
    own = "".join(entry for entry in entries if "<location>builtin</location>" not in entry)
    return own + (f"{MORE_SKILLS}{', '.join(names)}\n" if names else "")


def skill_context(messages: list[JsonObject]) -> str | None:
    for message in messages:
        if message["role"] == "user" and "<skill-context " in message["content"]:
            return str(message["content"][message["content"].index("<skill-context ") :])
    return None
