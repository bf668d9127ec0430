"""Reduces API requests to facts about the case's own skills."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cases import Case, JsonObject, ToolCall
from excerpts import brief, marks, opening, text_of
from mock_api import Exchange

DECLINED = "declined"  # the recorder's own answer to a permission prompt
LISTING = re.compile(r"skills are available for use with the Skill tool:\n\n")
OWN_TEXT = re.compile(r"<command-message>|Base directory for this skill: (/(case|etc)/|[^/])")
WATCHED_TOOLS = frozenset({"Agent", "Bash", "Edit", "Read", "Skill", "Write"})


class Observer:
    """Follows the requests of one session, in order."""

    def __init__(self, case: Case) -> None:
        self.builtin_descriptions: dict[str, str] = {}
        self.asked: set[str] = set()  # ids of the tool calls that raised a permission prompt

        files = dict(case["files"])
        for step in case.get("steps", []):
            files.update(step.get("write", {}))
        # What the case wrote, to tell its words from Claude Code's.
        self._own_text = "\n".join(f if isinstance(f, str) else f.get("text", "") for f in files.values())
        self._own_names = {re.sub(r"(?i)\.md$", "", part) for path in files for part in path.split("/")}
        self._own_names.update(re.findall(r'(?m)^name: *"?([^"\n]+)', self._own_text))

        self._displaced = case.get("displaced", [])
        self._whole = case.get("whole", False)
        self._calls: dict[str, ToolCall | None] = {}
        self._last_listing: list[str | JsonObject] | None = None
        self._last_state: dict[str, JsonObject] = {}

    def events(self, exchange: Exchange, prompt: str) -> list[JsonObject]:
        """Events for what this request adds after the model's previous turn."""
        who = "subagent" if exchange["subagent"] else "main"
        messages = exchange["body"]["messages"]
        start = max((i + 1 for i, m in enumerate(messages) if m["role"] == "assistant"), default=0)
        events: list[JsonObject] = []
        if start == 0 and self._last_state:
            events.append({"new_context": True})
        if start == 0 and exchange["subagent"]:
            self._last_state.pop(who, None)  # a new subagent is not compared with the one before it
        for message in messages[start:]:
            content = message["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            for block in blocks:
                events.extend(self._block_events(block, message["role"], prompt))
        if changes := self._state_changes(who, exchange["body"]):
            events.append(changes)
        self._calls[exchange["id"]] = exchange["call"]
        return [{"in": who, **event} for event in events] if exchange["subagent"] else events

    def _block_events(self, block: JsonObject, role: str, prompt: str) -> Iterator[JsonObject]:
        text = block.get("text", "")
        if block["type"] == "tool_result":
            text = re.sub(r"</?tool_use_error>", "", text_of(block.get("content", "")))
            yield self._call_event(block, text)
        elif block["type"] in ("tool_addition", "tool_removal"):
            yield {block["type"]: block["tool"].get("name")}
        elif text.startswith(("<local-command", "<command-name>")) or text.rstrip("\n") == prompt:
            return  # only an echo of what the user typed or saw
        elif role == "user" and not text.startswith("<system-reminder>"):
            if OWN_TEXT.match(text) or text[:8] in self._own_text:
                yield {"injected": text if self._whole else brief(text)}
                return
            if " /" in opening(text):  # a remark about /some-skill
                yield {"notice": opening(text)[:50]}
        if found := LISTING.search(text):
            listing = self._listing(text[found.end() :])
            yield {"listing": "same" if listing == self._last_listing else listing}
            self._last_listing = listing
        if words := marks(text):
            yield {"marks": sorted(words)}

    def _call_event(self, result: JsonObject, text: str) -> JsonObject:
        call_id = result["tool_use_id"]
        # Neither a command's exit code nor the recorder's own denial is a refusal by Claude Code.
        failed = result.get("is_error") and not text.startswith(("Exit code", DECLINED))
        event: JsonObject = {"call": self._calls.get(call_id), "outcome": "ran"}
        if failed:
            event.update(outcome="refused", error=opening(text))
        if call_id in self.asked:
            event["outcome"] = "asked"
        return event

    def _listing(self, text: str) -> list[str | JsonObject]:
        """The case's entries verbatim; each run of built-in entries as {"builtin": {name: width}}."""
        entries = re.split(r"\n\n|\n</system-reminder>", text)[0]
        listing: list[str | JsonObject] = []
        widths: dict[str, int] = {}
        for entry in re.split(r"\n(?=- )", entries):
            name, _, description = entry[2:].partition(": ")
            if self._is_builtin(entry, name, description):
                if not widths:
                    listing.append({"builtin": widths})
                widths[name] = len(entry.replace("\n", ""))
            else:
                listing.append(entry)
                widths = {}
        return listing

    def _is_builtin(self, entry: str, name: str, description: str) -> bool:
        if name in self._displaced:
            return True
        if description and self.builtin_descriptions.get(name, "")[:12] == description[:12]:
            return True
        # With no description to match, a plain name that the case never mentions is Claude Code's.
        plain = re.fullmatch(r"[a-z-]+", name) is not None
        return plain and name not in self._own_names and entry[:20] not in self._own_text

    def _state_changes(self, who: str, body: JsonObject) -> JsonObject:
        """Model, effort and tools: all on the first request, then only those that change."""
        efforts = [
            m["output_config"].get("effort") for m in [body, *body["messages"]] if "output_config" in m
        ]
        state = {
            "model": body["model"],
            "effort": efforts[-1] if efforts else None,
            "tools": sorted(WATCHED_TOOLS & {tool["name"] for tool in body.get("tools", [])}),
            "system_marks": marks(text_of(body.get("system", ""))),
        }
        before = self._last_state.get(who, {"system_marks": []})  # having no marks is not news
        self._last_state[who] = state
        return {key: value for key, value in state.items() if key not in before or before[key] != value}
