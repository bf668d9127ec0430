"""Times warm queries of the bm25s package, for crates/jeito/benches/all/routing.rs.

Reads prompts.json and the skills under .claude/skills, and says "ready". For each line on its input it
then prints the median seconds from a prompt's text to its five best skills.
"""

from __future__ import annotations

import importlib
import json
import statistics
import sys
import time
from pathlib import Path

BODY_BYTES = 6000


def text_of(skill: Path) -> str:
    """The frontmatter and as much of the body as Jeito reads."""
    head, _, body = skill.read_bytes().partition(b"\n---")
    return (head + body[:BODY_BYTES]).decode(errors="replace")


def main() -> None:
    # Imported by name, so that checking this file does not need them.
    bm25s = importlib.import_module("bm25s")
    stemmer = importlib.import_module("Stemmer").Stemmer("english")
    prompts: list[str] = json.loads(Path("prompts.json").read_text(encoding="utf-8"))
    texts = map(text_of, sorted(Path(".claude/skills").glob("*/SKILL.md")))
    retriever = bm25s.BM25()
    retriever.index(bm25s.tokenize(texts, stemmer=stemmer, show_progress=False), show_progress=False)

    def seconds(prompt: str) -> float:
        start = time.perf_counter()
        tokens = bm25s.tokenize(prompt, stemmer=stemmer, return_ids=False, show_progress=False)
        retriever.retrieve(tokens, k=5, show_progress=False)
        return time.perf_counter() - start

    print("ready", flush=True)
    for _ in sys.stdin:
        print(statistics.median(map(seconds, prompts)), flush=True)


if __name__ == "__main__":
    main()
