"""The protocol's own test tools, and a walk through a whole corpus."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from urllib.request import Request, urlopen

from fixture import FILLERS, SKILLS, expect, serving
from scene import JsonObject, Scene

REVISION = "2026-07-28"


def conformance(scene: Scene) -> str:
    passed = []
    with serving(SKILLS) as url:
        for scenario in ("enumeration", "manifest", "directory"):
            report = scene.run(
                ["conformance", "server", "--url", url, "--scenario", f"sep-2640-skills-{scenario}"]
            )
            counts = re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", report)
            expect(counts, report)
            passed.append(f"{scenario} {counts and counts[1]}")
    return f"all checks pass: {', '.join(passed)}"


def verify(scene: Scene, server: list[str], era: str) -> int:
    """How many skills the Inspector verified. It fails if any is at fault or was not fully checked."""
    options = ["--protocol-era", era, "--method", "skills/list", "--verify"]
    options += ["--skill-catalog-max-skills", "100000", "--skill-catalog-max-bytes", str(1 << 30)]
    return len(scene.run(["mcp-inspector", "--cli", *server, "--", *options], seconds=1800).splitlines())


def inspector(scene: Scene) -> str:
    with serving(SKILLS) as url:
        for server in (["jeito", "serve", "--skills", str(SKILLS)], [url]):
            for era in ("modern", "legacy"):
                verified = verify(scene, server, era)
                expect(verified == FILLERS + 2, f"{verified} skills were verified by {server}, {era}")
    return f"{verified} skills verified in both eras, over stdio and HTTP"


def ask(url: str, method: str, params: JsonObject) -> JsonObject:
    meta = {
        "io.modelcontextprotocol/protocolVersion": REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, "_meta": meta}}
    headers = {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": method,
    }
    if name := params.get("name") or params.get("uri"):
        headers["Mcp-Name"] = f"=?base64?{base64.b64encode(name.encode()).decode()}?="
    with urlopen(Request(url, json.dumps(message).encode(), headers), timeout=120) as response:
        reply = json.load(response)
    expect("result" in reply and not reply["result"].get("isError"), f"{method} {params}: {reply}")
    return dict(reply["result"])


def listed(url: str, kind: str) -> Iterator[JsonObject]:
    page = ask(url, f"{kind}/list", {})
    yield from page[kind]
    while "nextCursor" in page:
        page = ask(url, f"{kind}/list", {"cursor": page["nextCursor"]})
        yield from page[kind]


def check_file(url: str, file: JsonObject) -> None:
    read = ask(url, "resources/read", {"uri": file["uri"]})["contents"][0]
    content = read["text"].encode() if "text" in read else base64.b64decode(read["blob"])
    expect(f"sha256:{hashlib.sha256(content).hexdigest()}" == file["digest"], f"{file['uri']} differs")


def corpus(scene: Scene, folder: Path) -> str:
    """Every skill that Jeito loads must be served, and the log must explain each that the extension lacks."""
    rows = json.loads(scene.run(["jeito", "list", "--json", "--host", "jeito", "--skills", folder]))["skills"]
    loaded = [row for row in rows if row["state"] not in ("skipped", "shadowed")]
    names = Counter(row["name"] for row in loaded)
    paths = {
        row["name"] if names[row["name"]] == 1 else f"./{Path(row['path']).parent.relative_to(folder)}": row[
            "path"
        ]
        for row in loaded
        if row["reason"] != "user-only"
    }
    with serving(folder) as url:
        entries, prompts = list(listed(url, "skills")), list(listed(url, "prompts"))
        files = [file for entry in entries for file in entry["resources"]]
        for file in files:
            check_file(url, file)
        for name in paths:
            ask(url, "tools/call", {"name": "load_skill", "arguments": {"skill": name}})
        for prompt in prompts:
            ask(url, "prompts/get", {"name": prompt["name"]})
        expect(verify(scene, [url], "modern") == len(entries), "the Inspector saw other skills")
    carried = {unquote(entry["uri"].split("/")[2]) for entry in entries}
    expect(carried <= paths.keys(), f"closed skills are listed: {carried - paths.keys()}")
    remarks = map(json.loads, Path("server.log").read_text().splitlines())
    reasons = {
        remark["path"]: remark["rule"] for remark in remarks if "Skills extension" in remark["message"]
    }
    left = Counter(reasons.get(path) for name, path in paths.items() if name not in carried)
    expect(None not in left, "the log does not explain every skill that the extension lacks")
    return (
        f"{len(rows)} found, {len(loaded)} loaded, {len(paths)} load by tool, {len(prompts)} as prompts, "
        f"{len(entries)} in the extension with {len(files)} files verified; tools only: {dict(left)}"
    )
