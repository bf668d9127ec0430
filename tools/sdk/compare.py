"""Pushes one skill with Jeito and with the official SDK, and compares what the server received.

Run by tools/test-real-sdk, which passes the path of the binary.
"""

from __future__ import annotations

import copy
import io
import itertools
import subprocess
import sys
import zipfile
from pathlib import Path

import anthropic
from workspace import Files, Request, Server, Workspace

KEY = "made-up-key-for-the-sdk"
FILES: Files = {
    "garden/SKILL.md": b"---\nname: garden\ndescription: Sorts seeds.\n---\nList them.\n",
    "garden/assets/map.png": bytes(range(256)),
    "garden/empty.txt": b"",
    "garden/references/ma\u00e7\u00e3 & p\u00eara; 100%.md": b"--\r\nFruit.\r\n",
}
OTHERS: list[list[Files]] = [[{f"other-{number}/SKILL.md": b"Theirs."}] for number in range(5)]
OUTDATED: list[list[Files]] = [*OTHERS, [{"garden/SKILL.md": b"Old."}]]
SCENES = {
    "the first skill": Workspace(),
    "a new skill, after three pages": Workspace(OTHERS),
    "a new version": Workspace(OUTDATED),
    "nothing new": Workspace([*OTHERS, [FILES]]),
    "a page that is retried": Workspace(OUTDATED, {"page=": [429, 529]}),
    "a list that keeps failing": Workspace(OUTDATED, {"limit=": [500, 408, 503]}),
    "a wrong key": Workspace(OUTDATED, {"limit=": [401]}),
    "a download that is retried": Workspace(OUTDATED, {"/content": [409, 504]}),
    "a rate limit on a new skill": Workspace(OTHERS, {"POST": [429, 429]}),
    "a rate limit that lasts": Workspace(OUTDATED, {"POST": [429, 429, 429]}),
    "a version that is rejected": Workspace(OUTDATED, {"POST": [400]}),
    "a skill that is too large": Workspace(OTHERS, {"POST": [413]}),
}


def push_with_sdk(url: str) -> bool:
    skills = (client := anthropic.Anthropic(base_url=url, api_key=KEY)).skills
    upload = [(path, content, "application/octet-stream") for path, content in FILES.items()]
    try:
        listed = list(skills.list(limit=1000, source="custom"))
        versions = [skills.versions.retrieve(skill.latest_version_id, skill_id=skill.id) for skill in listed]
        latest = next((version for version in versions if version.name == "garden"), None)
        if latest is None:
            skills.create(files=upload)
            return True
        content = client.beta.skills.versions.download(latest.id, skill_id=latest.skill_id).read()
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if {path: archive.read(path) for path in archive.namelist()} != FILES:
                skills.versions.create(latest.skill_id, files=upload)
    except anthropic.APIStatusError:
        return False
    return True


def push_with_jeito(url: str) -> bool:
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY, "HOME": str(Path.home())}
    command = [sys.argv[1], "push", "./garden"]
    return subprocess.run(command, env=variables, capture_output=True, check=False).returncode == 0


def in_order(requests: list[Request]) -> list[Request]:
    """Jeito asks for the names of the skills in parallel, so only there the order is free."""
    runs = itertools.groupby(requests, lambda request: "/versions/" in request.line or request)
    return [request for _, run in runs for request in sorted(run, key=lambda request: request.line)]


def main() -> int:
    for path, content in FILES.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(content)
    server, failures = Server(), 0
    for name, scene in SCENES.items():
        results = []
        for push in (push_with_sdk, push_with_jeito):
            server.workspace = copy.deepcopy(scene)
            succeeded = push(server.url)
            unused = [status for statuses in server.workspace.faults.values() for status in statuses]
            results.append((succeeded, server.workspace.skills, unused, in_order(server.workspace.requests)))
        sdk, jeito = results
        is_same = sdk == jeito and not sdk[2]
        print(f"{'same' if is_same else 'DIFFERENT':9} {name}: {len(sdk[3])} requests")
        if not is_same:
            failures += 1
            pairs = itertools.zip_longest([*sdk[3], sdk[:3]], [*jeito[3], jeito[:3]])
            theirs, ours = next((pair for pair in pairs if pair[0] != pair[1]), (sdk[2], jeito[2]))
            print(f"  SDK:   {theirs}\n  Jeito: {ours}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
