"""The parts of a text that go into a recording."""

from __future__ import annotations

import re

from cases import JsonObject

LONGEST_KEPT = 4000


def brief(text: str) -> str | JsonObject:
    """Keep a very long text as its length and two ends."""
    if len(text) <= LONGEST_KEPT:
        return text
    return {"chars": len(text), "head": text[:200], "tail": text[-200:]}


def opening(message: str) -> str:
    """Just enough of one of Claude Code's messages to tell it from the others."""
    return re.split(r"\. |\n", message.strip())[0][:90]


def marks(text: str) -> list[str]:
    """The MARK_xxx words, which a case plants to see where its text ends up."""
    return re.findall(r"MARK_\w+", text)


def text_of(content: str | list[JsonObject]) -> str:
    """The text of a message's content, which the API allows as a string or as blocks."""
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)
