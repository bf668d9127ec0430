"""A scripted mock of the Messages API."""

from __future__ import annotations

import json
import threading
from collections import deque
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypedDict

from cases import JsonObject, Step, ToolCall

FINAL_ANSWER = "ok"


class Exchange(TypedDict):
    """One request, and the tool call it was answered with, if any."""

    subagent: bool
    body: JsonObject
    call: ToolCall | None
    id: str


class MockApi(ThreadingHTTPServer):
    """Answers with the next scripted tool call, or "ok" when the script has run out."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log: list[Exchange] = []
        self._turns: deque[ToolCall] = deque()
        self._subagent_turns: deque[ToolCall] = deque()
        self._lock = threading.Lock()  # a background subagent asks alongside the main agent

    def start(self) -> None:
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, step: Step) -> None:
        """Replace what is left of the script with the calls of `step`."""
        with self._lock:
            self._turns = deque(step.get("turns", []))
            self._subagent_turns = deque(step.get("subagent_turns", []))

    def answer(self, body: JsonObject, *, subagent: bool) -> list[JsonObject]:
        """Log a request and return the stream events that answer it."""
        with self._lock:
            queue = self._subagent_turns if subagent else self._turns
            call = queue.popleft() if queue else None
            number = len(self.log)
            exchange = Exchange(subagent=subagent, body=body, call=call, id=f"toolu_{number}")
            self.log.append(exchange)
        return _stream_events(exchange, f"msg_{number}")


def _stream_events(exchange: Exchange, message_id: str) -> list[JsonObject]:
    if call := exchange["call"]:
        block = {"type": "tool_use", "id": exchange["id"], "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        stop_reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": FINAL_ANSWER}
        stop_reason = "end_turn"
    message = {
        "id": message_id,
        "type": "message",
        "role": "assistant",
        "model": exchange["body"]["model"],
        "content": [],
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]


class _Handler(BaseHTTPRequestHandler):
    server: MockApi

    def log_message(self, *_: object) -> None:
        """Keep the access log off stderr."""

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not body.get("stream"):  # a token count, which is not a turn of the model
            self._respond("application/json", json.dumps({"input_tokens": 1}))
            return
        events = self.server.answer(body, subagent="x-claude-code-agent-id" in self.headers)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._respond("text/event-stream", stream)

    def _respond(self, content_type: str, text: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())
