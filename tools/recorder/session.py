"""Plays the steps of a case to Claude Code over its stream-json protocol."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import IO

from cases import Case, JsonObject, Step, write_files
from excerpts import brief, opening, text_of
from mock_api import FINAL_ANSWER, MockApi
from observer import DECLINED, Observer
from sandbox import CASE_ROOT, CLAUDE

SESSION_ID = "00000000-0000-4000-8000-000000000001"
MENU_KEYS = ("name", "aliases", "description", "argumentHint", "source")


def run_session(case: Case, api: MockApi, cwd: Path, env: dict[str, str]) -> JsonObject:
    """Run one session and return its part of `observed`."""
    command = [CLAUDE, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    command += ["--permission-prompt-tool", "stdio", "--session-id", SESSION_ID, *case.get("args", [])]
    # Not a `with` block: after an error that would wait for claude instead of ending the sandbox.
    claude = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=cwd, env=env, encoding="utf-8"
    )
    assert claude.stdin is not None
    assert claude.stdout is not None
    observed = _Session(case, api, claude.stdin, claude.stdout).run()
    claude.stdin.close()
    claude.wait()
    return observed


class _Session:
    def __init__(self, case: Case, api: MockApi, to_claude: IO[str], from_claude: IO[str]) -> None:
        self._case = case
        self._api = api
        self._to_claude = to_claude
        self._from_claude = from_claude
        self._observer = Observer(case)
        self._observed: JsonObject = {}

    def run(self) -> JsonObject:
        self._send(type="control_request", request_id="start", request={"subtype": "initialize"})
        steps = [self._play(step) for step in self._case.get("steps", [Step(prompt="hi")])]
        return {**self._observed, "steps": steps}

    def _send(self, **message: object) -> None:
        print(json.dumps(message), file=self._to_claude, flush=True)

    def _play(self, step: Step) -> JsonObject:
        prompt = step["prompt"]
        write_files(CASE_ROOT, step.get("write", {}))
        self._api.script(step)
        first = len(self._api.log)
        self._send(type="user", message={"role": "user", "content": prompt})
        printed = self._read_until_result(step)
        exchanges = self._api.log[first:]
        events = [event for exchange in exchanges for event in self._observer.events(exchange, prompt)]
        events += [{"printed": opening(text)} for text in printed]
        return {"prompt": prompt, "requests": len(exchanges), "events": events}

    def _read_until_result(self, step: Step) -> list[str]:
        """Handle Claude Code's messages up to the end of `step`. Returns what it showed the user."""
        printed = []
        busy = False  # a background task brings another result when it ends, so the step waits for that
        for message in map(json.loads, self._from_claude):
            kind, subtype = message["type"], message.get("subtype")
            if kind == "control_response":
                self._note_commands(message["response"]["response"]["commands"])
            elif subtype == "init" and "version" not in self._observed:
                self._note_start(message)
            elif subtype == "background_tasks_changed":
                busy = bool(message["tasks"])
            elif kind == "control_request":
                self._answer_permission_prompt(message, step.get("approve", ["Skill"]))
            elif kind == "user" and "<local-command-stderr>" in (
                text := text_of(message["message"]["content"])
            ):
                printed.append(re.sub(r"</?local-command-stderr>", "", text))
            elif kind == "result" and not busy:
                for usage in message.get("modelUsage", {}).values():
                    self._observed.setdefault("context_window", usage["contextWindow"])
                if message.get("result") not in (FINAL_ANSWER, "", None):
                    printed.append(message["result"])
                return printed
        sys.exit(f"claude stopped before answering {step['prompt']!r}")

    def _note_commands(self, commands: list[JsonObject]) -> None:
        builtins = [command for command in commands if command.get("builtin")]
        self._observer.builtin_descriptions = {c["name"]: c["description"] for c in builtins}
        self._observed["menu"] = [
            {key: brief(command[key]) for key in MENU_KEYS if command.get(key)}
            for command in commands
            if not command.get("builtin")
        ]
        if self._case.get("builtins"):
            names = {name for c in builtins for name in [c["name"], *c.get("aliases", [])]}
            self._observed["builtins"] = sorted(names)

    def _note_start(self, message: JsonObject) -> None:
        self._observed["version"] = message["claude_code_version"]
        self._observed["slash_commands"] = [
            name for name in message["slash_commands"] if name not in self._observer.builtin_descriptions
        ]

    def _answer_permission_prompt(self, message: JsonObject, approve: list[str]) -> None:
        request = message["request"]
        self._observer.asked.add(request["tool_use_id"])
        if request["tool_name"] in approve:
            answer = {"behavior": "allow", "updatedInput": request["input"]}
        else:
            answer = {"behavior": "deny", "message": DECLINED}
        response = {"subtype": "success", "request_id": message["request_id"], "response": answer}
        self._send(type="control_response", response=response)
