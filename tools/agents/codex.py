"""Codex CLI: its app server names the skills, and a mock API receives the listing and the calls."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

from scene import PLATFORM, JsonObject, Scene, events, mock_api

# These would only wait for a network that the sandbox does not have.
OFFLINE = ["-c", "features.plugins=false", "-c", "analytics.enabled=false"]


def observe(scene: Scene) -> JsonObject:
    program = next(scene.packages.glob(f"@openai/codex-{PLATFORM}/vendor/*/bin/codex"))
    skills = loaded_skills(scene, program)
    observed: JsonObject = {
        "skills": [
            {
                "name": skill["name"],
                "path": as_found(scene, skill["path"]),
                "description": skill["description"],
            }
            for skill in skills
            if skill["enabled"] and skill["scope"] != "system"
        ]
    }
    if scene.case.get("listing"):
        observed["listing"] = own_entries(texts_sent(scene, program, "hi"))
    if "calls" in scene.case:
        observed["calls"] = [injected(scene, program, call) for call in scene.case["calls"]]
    return observed


def as_found(scene: Scene, real_path: str) -> str:
    """Codex reports a skill with its links resolved. One kept elsewhere was found through a link."""
    if "/.agents/skills/" not in real_path and "/.codex/skills/" not in real_path:
        for link in sorted(path for path in scene.root.rglob("*") if path.is_symlink() and path.is_dir()):
            if Path(real_path).is_relative_to(link.resolve()):
                return str(link / Path(real_path).relative_to(link.resolve()))
    return real_path


def loaded_skills(scene: Scene, program: Path) -> list[JsonObject]:
    requests: list[JsonObject] = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "0"}}},
        {"method": "initialized"},
        {"id": 2, "method": "skills/list", "params": {"cwds": [str(scene.cwd)]}},
    ]
    with subprocess.Popen(
        [program, *OFFLINE, "app-server"],
        cwd=scene.cwd,
        env=scene.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as server:
        if server.stdin is None or server.stdout is None:
            raise SystemExit("the app server has no pipes")
        server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
        server.stdin.flush()
        reply = next(
            reply for reply in map(json.loads, server.stdout) if reply.get("id") == requests[-1]["id"]
        )
        server.kill()
    return list(reply["result"]["data"][0]["skills"])


def texts_sent(scene: Scene, program: Path, prompt: str) -> list[str]:
    """The text of every message in the first request."""
    requests: list[JsonObject] = []

    def answer(_: str, body: JsonObject) -> str:
        requests.append(body)
        return events({"type": "response.completed", "response": {"id": "response_1"}})

    with mock_api(answer) as address:
        provider = f'model_providers.mock={{name="mock",base_url="{address}/v1",wire_api="responses"}}'
        options = ["--skip-git-repo-check", "-c", 'model_provider="mock"', "-c", provider]
        scene.run([program, *OFFLINE, "exec", *options, prompt])
    return [part["text"] for item in requests[0]["input"] for part in item.get("content", [])]


def own_entries(texts: list[str]) -> str:
    listing = "".join(text for text in texts if text.startswith("<skills_instructions>"))
    lines = listing.partition("### Available skills\n")[2].partition("\n### ")[0].split("\n")
    aliases = re.findall(r"^- `(r\d+)` = `.*/skills/\.system`$", listing, re.MULTILINE)
    built_in = ["/skills/.system/", *(f"(file: {alias}/" for alias in aliases)]
    entries = [line for line in lines if line.startswith("- ")]
    return "".join(f"{entry}\n" for entry in entries if not any(mark in entry for mark in built_in))


def injected(scene: Scene, program: Path, call: JsonObject) -> str | None:
    if call["by"] != "user":
        raise SystemExit("Codex gives the model no tool for skills")
    texts = texts_sent(scene, program, f"${call['skill']} {call.get('arguments', '')}")
    return "\n".join(text for text in texts if text.startswith("<skill>")) or None
