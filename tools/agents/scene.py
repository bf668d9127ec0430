"""What every host's observer needs: the case, a way to run the program, and a mock API."""

from __future__ import annotations

import json
import os
import platform
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

JsonObject = dict[str, Any]

PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"


class Scene:
    """An unpacked case, seen from inside the sandbox."""

    def __init__(self, case: JsonObject, packages: Path) -> None:
        if Path.home() != Path.cwd() / "home":
            raise SystemExit("run this through tools/isolate")
        self.case = case
        self.packages = packages
        self.root = Path.cwd()
        self.cwd = self.root / case.get("cwd", "project")
        self.cwd.mkdir(parents=True, exist_ok=True)

    def environment(self, more: Mapping[str, str] | None = None) -> dict[str, str]:
        return {**os.environ, **(more or {}), **self.case.get("env", {})}

    def run(
        self, command: Sequence[str | Path], env: Mapping[str, str] | None = None, seconds: int = 240
    ) -> str:
        """The program's stdout. It goes through a file, as some exit before a pipe has drained."""
        with tempfile.TemporaryFile() as stdout:
            done = subprocess.run(
                command,
                cwd=self.cwd,
                env=self.environment(env),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                timeout=seconds,
                check=False,
            )
            if done.returncode != 0:
                raise SystemExit(f"{command} failed: {done.stderr.decode(errors='replace')[-2000:]}")
            stdout.seek(0)
            return stdout.read().decode(errors="replace")


@contextmanager
def mock_api(answer: Callable[[str, JsonObject], str]) -> Iterator[str]:
    """Serves on loopback, and gives its address. `answer` turns a request's path and body into a reply."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

        def do_POST(self) -> None:
            reply = answer(self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            is_json = reply.startswith("{")
            self.send_header("content-type", "application/json" if is_json else "text/event-stream")
            self.end_headers()
            self.wfile.write(reply.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def events(*payloads: JsonObject) -> str:
    """Server-sent events."""
    return "".join(f"data: {json.dumps(payload)}\n\n" for payload in payloads)


def chat_reply(tool: str | None = None, arguments: JsonObject | None = None) -> str:
    """A streamed reply of the Chat Completions API: one call of `tool`, or else the word "ok"."""
    delta: JsonObject = {"role": "assistant", "content": "ok"}
    if tool:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    chunk = {"id": "chat_1", "object": "chat.completion.chunk", "created": 0, "model": "m"}
    first = {"index": 0, "delta": delta, "finish_reason": None}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool else "stop"}
    return events({**chunk, "choices": [first]}, {**chunk, "choices": [last]}) + "data: [DONE]\n\n"
