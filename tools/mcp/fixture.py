"""The skills that are served, and a server for them."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# No agent looks here by itself, so whatever a model is told of these skills came through the server.
SKILLS = Path.home() / "team-skills"
TOKEN = "made-up-token-for-a-test"
DESCRIPTION = "Brews tea at the right heat."
BODY = "Steep it for three minutes."
REFERENCE = "Green tea takes 80 degrees."
SECRET = "launch-rocket"
FILLERS = 120


def write_skills() -> None:
    files = {
        "brew-tea/SKILL.md": f"---\nname: brew-tea\ndescription: {DESCRIPTION}\n---\n{BODY} $ARGUMENTS\n",
        "brew-tea/references/heat.md": REFERENCE,
        "brew-tea/assets/cup one.bin": "\0\1",
        f"{SECRET}/SKILL.md": "---\ndescription: Flies.\ndisable-model-invocation: true\n---\nTo $ARGUMENTS!",
        "renamed/SKILL.md": "---\nname: other-name\ndescription: Has two names.\nversion: 2\n---\nText.",
    }
    # Enough for a second page, and for a catalog that is over its budget.
    for number in range(FILLERS):
        description = f"Files the forms of kind {number}. " + "Use it when such a form is due. " * 4
        files[f"form-{number}/SKILL.md"] = f"---\nname: form-{number}\ndescription: {description}\n---\nFile."
    for name, text in files.items():
        (SKILLS / name).parent.mkdir(parents=True, exist_ok=True)
        (SKILLS / name).write_text(text)


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise SystemExit(complaint)


@contextmanager
def serving(folder: Path, token: str | None = None, port: int = 0) -> Iterator[str]:
    """Serves `folder` on loopback and gives the URL. The log goes to `server.log`."""
    command = ["jeito", "serve", "--json", "--skills", str(folder), "--http", str(port)]
    env = {**os.environ, **({"JEITO_MCP_TOKEN": token} if token else {})}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            if server.stderr is None:
                raise SystemExit("the server has no pipe")
            url = json.loads(server.stderr.readline())["url"]
            with Path("server.log").open("w") as log:
                copier = subprocess.Popen(["cat"], stdin=server.stderr, stdout=log)
            yield url
        finally:
            server.terminate()
    copier.wait()
    expect(server.returncode == 0, f"the server ended with status {server.returncode}")
