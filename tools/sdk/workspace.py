"""A workspace's /v1/skills on loopback. It keeps each request, and fails where it is told to."""

from __future__ import annotations

import io
import json
import re
import threading
import zipfile
from dataclasses import dataclass, field
from email.parser import BytesParser
from email.policy import HTTP
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

PAGE = 2
CURSOR = "page+/= &"
# These describe the client. Jeito adds x-api-key for any server but Anthropic's, as gateways need it.
INCIDENTAL = re.compile("user-agent|x-stainless-.*|accept-encoding|connection|x-api-key")

Files = dict[str, bytes]


@dataclass(frozen=True)
class Request:
    """As it arrived, but for the random boundary of a form."""

    line: str
    headers: tuple[tuple[str, str], ...]
    body: bytes


@dataclass
class Workspace:
    # The versions of skill_0, skill_1 and so on.
    skills: list[list[Files]] = field(default_factory=list)
    # For a pattern of request lines, the statuses to answer with first.
    faults: dict[str, list[int]] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)

    def skill(self, index: int) -> dict[str, object]:
        latest = f"version_{len(self.skills[index]) - 1}"
        return {
            "id": f"skill_{index}",
            "type": "skill",
            "display_name": "A label",
            "latest_version_id": latest,
        }

    def version(self, skill: int, index: int) -> dict[str, object]:
        name = next(iter(self.skills[skill][index])).split("/")[0]
        return {"id": f"version_{index}", "type": "skill_version", "skill_id": f"skill_{skill}", "name": name}

    def get(self, target: str) -> object:
        url = urlsplit(target)
        if url.path == "/v1/skills":
            start = int(parse_qs(url.query).get("page", ["0"])[0].removeprefix(CURSOR))
            end = min(start + PAGE, len(self.skills))
            next_page = f"{CURSOR}{end}" if end < len(self.skills) else None
            return {"data": [self.skill(index) for index in range(start, end)], "next_page": next_page}
        skill, version = map(int, re.findall(r"_(\d+)", url.path))
        if not url.path.endswith("/content"):
            return self.version(skill, version)
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as entries:
            for path, content in self.skills[skill][version].items():
                entries.writestr(path, content)
        return archive.getvalue()

    def post(self, target: str, content_type: str, body: bytes) -> object:
        form = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
        parts = ((part.get_filename(), part.get_payload(decode=True)) for part in form.iter_parts())
        files = {name: content for name, content in parts if name and isinstance(content, bytes)}
        if target == "/v1/skills":
            self.skills.append([files])
            return self.skill(len(self.skills) - 1)
        skill = int(re.findall(r"_(\d+)", target)[0])
        self.skills[skill].append(files)
        return self.version(skill, len(self.skills[skill]) - 1)


class Server(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.workspace = Workspace()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        workspace = self.server.workspace
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        boundary = self.headers.get_boundary() or "BOUNDARY"
        headers = sorted(
            (name.lower(), value.replace(boundary, "BOUNDARY"))
            for name, value in self.headers.items()
            if not INCIDENTAL.fullmatch(name.lower())
        )
        line = f"{self.command} {self.path}"
        workspace.requests.append(Request(line, tuple(headers), body.replace(boundary.encode(), b"BOUNDARY")))
        for pattern, statuses in workspace.faults.items():
            if statuses and re.search(pattern, line):
                self.answer(statuses.pop(0), {"type": "error", "error": {"message": "scripted"}})
                return
        if self.command == "GET":
            self.answer(200, workspace.get(self.path))
        else:
            self.answer(200, workspace.post(self.path, self.headers["content-type"], body))

    def do_POST(self) -> None:
        self.do_GET()

    def answer(self, status: int, reply: object) -> None:
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", "application/zip" if body is reply else "application/json")
        self.send_header("content-length", str(len(body)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """The comparison says what went wrong."""
