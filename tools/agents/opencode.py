"""OpenCode: `debug skill` for what it loads, and `run` against a mock for what the model receives."""

from __future__ import annotations

import json
import re
import shlex

from scene import PLATFORM, JsonObject, Scene, chat_reply, mock_api

BUILT_IN = "<built-in>"
ENTRY = re.compile(r"^  <skill>\n.*?^  </skill>\n", re.DOTALL | re.MULTILINE)
# What follows names a file that differs on every run.
TRUNCATION = re.compile(r"(?<=truncated\.\.\.)\n\n.*", re.DOTALL)


class Session:
    """Runs the program, and keeps the messages of its last request that was not for a title."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.address = ""
        self.wanted_skill: str | None = None
        self.messages: list[JsonObject] = []

    def answer(self, _path: str, request: JsonObject) -> str:
        if "tools" not in request:
            return chat_reply()
        self.messages = request["messages"]
        wanted, self.wanted_skill = self.wanted_skill, None
        return chat_reply() if wanted is None else chat_reply("skill", {"name": wanted})

    def run(self, *arguments: str) -> str:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.address}/v1", "apiKey": "made-up"},
            "models": {"m": {}},
        }
        env = {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"mock": provider}, "model": "mock/m"}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # `run` goes by this, and not by the real working directory.
            "PWD": str(self.scene.cwd),
            # At every start it installs its plugin package in the background.
            "npm_config_offline": "true",
            "npm_config_registry": self.address,
        }
        self.messages = []
        return self.scene.run([self.scene.packages / f"opencode-{PLATFORM}/bin/opencode", *arguments], env)

    def text(self, role: str) -> str:
        contents = [message["content"] for message in self.messages if message["role"] == role]
        return "".join(
            content if isinstance(content, str) else "".join(part["text"] for part in content)
            for content in contents
        )

    def listing(self) -> str:
        self.run("run", "hi")
        entries = ENTRY.findall(self.text("system"))
        return "".join(entry for entry in entries if "<location>&lt;built-in&gt;" not in entry)

    def call(self, call: JsonObject) -> str | None:
        if call["by"] == "user":
            self.run("run", "--command", call["skill"], *shlex.split(call.get("arguments", "")))
            text = self.text("user")
            # A built-in command of the same name answers with its own text.
            return text if "Base directory for this skill" in text else None
        self.wanted_skill = call["skill"]
        self.run("run", "hi")
        text = self.text("tool")
        return TRUNCATION.sub("", text) if text.startswith("<skill_content") else None


def observe(scene: Scene) -> JsonObject:
    session = Session(scene)
    with mock_api(session.answer) as session.address:
        skills = [
            {"name": skill["name"], "path": skill["location"], "description": skill.get("description", "")}
            for skill in json.loads(session.run("debug", "skill"))
            if skill["location"] != BUILT_IN
        ]
        observed: JsonObject = {"skills": skills, "unpredictable": True}
        if scene.case.get("listing"):
            observed["listing"] = session.listing()
        if "calls" in scene.case:
            observed["calls"] = [session.call(call) for call in scene.case["calls"]]
    return observed
