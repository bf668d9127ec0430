"""Observe what Codex, OpenCode, Gemini CLI or Copilot CLI does with the skills around it.

    tools/isolate -r tools -r AGENTS ROOT python3 tools/agents HOST AGENTS <CASE.json

It must run inside tools/isolate. AGENTS is the npm prefix that holds the programs, and ROOT an unpacked
case. The tests do this; see CONTRIBUTING.md.

Keys of a case, beside `about`, `files`, `git`, `cwd` and `env` as for tools/recorder:
  listing  true: also observe what the model is told about the skills
  calls    a list of {skill, by: "user" or "model", arguments}: also observe what each call sends

Keys of the observation, which is printed:
  skills         {name, path, description} of each of the case's skills that is loaded and enabled
  listing        the case's own entries as the model receives them, ending in a newline
  calls          for each call, the text that the model receives, or null if it is refused
  unpredictable  true if the host's choice among namesakes varies from run to run

The host's built-in skills and its own prose are left out.
"""

import importlib
import json
import sys
from pathlib import Path

from scene import Scene


def main() -> None:
    if len(sys.argv[1:]) != len(("HOST", "AGENTS")):
        sys.exit(__doc__)
    scene = Scene(json.load(sys.stdin), Path(sys.argv[2]) / "node_modules")
    observed = importlib.import_module(sys.argv[1]).observe(scene)
    observed["skills"].sort(key=lambda skill: skill["path"])
    json.dump(observed, sys.stdout)


main()
