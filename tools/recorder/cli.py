"""The command line."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import time
from pathlib import Path

import cases
import sandbox

DESCRIPTION = """\
Record what Claude Code does with the skills in a case file.

Each case is unpacked at /case inside a bubblewrap sandbox (loopback only, empty environment,
HOME=/case/home, etc-claude-code/ seen as /etc/claude-code) and run against a scripted mock of the
Messages API. No account or network is used. Needs Linux, bwrap, git and Python 3.9+.
"""

CASE_FORMAT = """\
keys of a case (only `about` and `files` are required):
  about     what the case shows
  files     {path: text | {base64} | {symlink} | {text, pad, times}}; in text, {{DAYS_AGO:n}}
            becomes a Unix time in milliseconds
  git       folders to `git init`
  cwd       working directory (default "project")
  env       extra environment
  args      extra arguments for claude
  setup     claude sub-commands to run first, e.g. [["plugin", "install", "a@b"]]
  steps     user turns of one session (default: one "hi"; [] starts no session), each with
              prompt          what the user types
              write           files changed first, in the form of `files`
              approve         tools to approve when asked (default ["Skill"])
              turns           the model's calls, each [tool, input]
              subagent_turns  the same for subagents
  dump      globs of files to read back at the end
  tree      globs of paths to list at the end
  whole     true: keep injected texts of over 4000 characters instead of their length and ends,
            and leave UUIDs and timestamps as they are instead of writing <uuid> and <time>
  builtins  true: `observed.builtins` gets the sorted names and aliases of the session's built-in
            commands
  displaced names of built-in entries that stay in the listing although the case has a skill of
            that name, and so cannot be told from the case's own
  observed  the recording, written by this tool

`observed` gets the case's own `menu` and `slash_commands`, and per step a list of `events`: listing,
injected, notice, printed, marks, call (outcome ran, asked or refused), and model, effort and tools
(on the first request, then only when they change).

Claude Code's own prose is not kept: built-in listing entries are reduced to their width, messages
to their first words, and anything else to the MARK_xxx words of the case that appear in it.

exit status: 0 all recorded or the same, 1 a case differs or failed, 2 bad usage or a missing program
"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="recorder",
        description=DESCRIPTION,
        epilog=CASE_FORMAT,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--claude", required=True, metavar="PATH", help="the native Claude Code executable")
    parser.add_argument(
        "--check", action="store_true", help="compare with the recording instead of rewriting it"
    )
    parser.add_argument(
        "--raw",
        type=Path,
        metavar="DIR",
        help="also save whole API requests in this folder (do not commit them)",
    )
    parser.add_argument(
        "--mount",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="also show this file, such as a hook's program, in /mounted",
    )
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE.json", help="the case files to run")
    return parser


def process(path: Path, claude: Path, mounts: list[Path], *, check: bool, raw: Path | None) -> bool:
    """Record or check one case and print its status. Returns whether it passed."""
    began = time.monotonic()
    try:
        case = cases.load(path)
        result = sandbox.record(claude, case, mounts)
    except subprocess.SubprocessError as error:
        # Its message is the whole bwrap command line; the cause is already on stderr.
        print(f"FAILED {path}: {type(error).__name__}", flush=True)
        return False
    except (OSError, ValueError) as error:
        print(f"FAILED {path}: {error}", flush=True)
        return False
    if raw:
        raw.mkdir(parents=True, exist_ok=True)
        (raw / path.name).write_text(json.dumps(result["raw"]), "utf-8")
    if case.get("observed") == result["observed"]:
        status = "same"
    elif check:
        status = "DIFFERS"
    else:
        status = "recorded"
        case["observed"] = result["observed"]
        cases.save(path, case)
    print(f"{status} {path} ({time.monotonic() - began:.1f}s)", flush=True)
    return status != "DIFFERS"


def main() -> int:
    parser = build_parser()
    options = parser.parse_args()
    if not shutil.which("bwrap"):
        parser.exit(2, f"{parser.prog}: bwrap is not on PATH; install bubblewrap\n")
    # A bare name is looked up on PATH first, then in the working directory.
    found = shutil.which(options.claude) or shutil.which(Path(options.claude).absolute())
    if not found:
        parser.exit(2, f"{parser.prog}: no Claude Code executable at {options.claude}\n")
    claude = Path(found).resolve()
    passed = [
        process(path, claude, options.mount, check=options.check, raw=options.raw) for path in options.cases
    ]
    return 0 if all(passed) else 1
