"""Gemini CLI: `skills list` for what is loaded, and one headless turn for the listing and the calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from scene import JsonObject, Scene, events, mock_api

SKILL = re.compile(
    r"(?P<name>.*?) \[(?P<state>Enabled|Disabled)\]\n"
    r"  Description: (?P<description>.*?)\n"
    r"  Location:    (?P<path>[^\n]*)\n\n",
    re.DOTALL,
)
ENTRY = re.compile(r"  <skill>\n.*?<location>(?P<path>[^\n]*)</location>\n  </skill>\n", re.DOTALL)
TREE_LEGEND = re.compile(r"(?<=\(files \+ folders\)\.) .*")
TOOL = "activate_skill"


def observe(scene: Scene) -> JsonObject:
    listed = run(scene, ["skills", "list"]).partition("Discovered Agent Skills:\n\n")[2]
    observed: JsonObject = {
        "skills": [
            {key: skill[key] for key in ("name", "path", "description")}
            for skill in SKILL.finditer(listed)
            if skill["state"] == "Enabled"
        ]
    }
    calls = scene.case.get("calls", [])
    if scene.case.get("listing") or calls:
        requests = converse(scene, calls)
        if scene.case.get("listing"):
            observed["listing"] = own_entries(scene, requests[0])
        if calls:
            observed["calls"] = [tool_output(request) for request in requests[1:]]
    return observed


def run(scene: Scene, arguments: list[str], env: dict[str, str] | None = None) -> str:
    """Runs as trusted, unless the case brings its own trust records or variable."""
    has_records = any(scene.root.rglob("trustedFolders.json"))
    trust = {} if has_records else {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    program = scene.packages / "@google/gemini-cli/bundle/gemini.js"
    # With more threads for files, neighbours in a folder now and then swap places.
    steady = {"UV_THREADPOOL_SIZE": "1", "GEMINI_CLI_NO_RELAUNCH": "true"}
    return scene.run(["node", program, *arguments], {**steady, **trust, **(env or {})})


@contextmanager
def scripted_model(calls: list[tuple[str, JsonObject]]) -> Iterator[tuple[dict[str, str], list[JsonObject]]]:
    """A model that makes each of `calls` in turn: the variables that lead to it, and the requests it gets."""
    requests: list[JsonObject] = []

    def answer(path: str, request: JsonObject) -> str:
        if "streamGenerateContent" not in path:
            return "{}"
        requests.append(request)
        part: JsonObject = {"text": "ok"}
        if len(requests) <= len(calls):
            tool, arguments = calls[len(requests) - 1]
            part = {"functionCall": {"name": tool, "args": arguments}}
        return events(
            {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
        )

    with mock_api(answer) as address:
        env = {
            "GEMINI_CLI_AUTH_OVERRIDE": "gemini-api-key",
            "GEMINI_API_KEY": "made-up",
            "GOOGLE_GEMINI_BASE_URL": address,
        }
        yield env, requests


def converse(scene: Scene, calls: list[JsonObject]) -> list[JsonObject]:
    """The requests of a turn in which the model makes each of `calls`, one after the other."""
    if any(call["by"] != "model" for call in calls):
        raise SystemExit("a headless Gemini CLI has no commands for skills, so only the model can call one")
    with scripted_model([(TOOL, {"name": call["skill"]}) for call in calls]) as (env, requests):
        run(scene, ["-m", "gemini-2.5-flash", "--allowed-tools", TOOL, "-p", "hi"], env)
    return requests


def own_entries(scene: Scene, request: JsonObject) -> str:
    prompt = request["systemInstruction"]["parts"][0]["text"]
    entries = ENTRY.finditer(prompt.partition("<available_skills>\n")[2])
    return "".join(entry[0] for entry in entries if not entry["path"].startswith(str(scene.packages)))


def tool_output(request: JsonObject) -> str | None:
    output: str | None = request["contents"][-1]["parts"][0]["functionResponse"]["response"].get("output")
    return output and TREE_LEGEND.sub("", output)
