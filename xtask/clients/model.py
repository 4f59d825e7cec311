"""A model on loopback that makes the tool calls it is given, and keeps what it was sent."""

import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = Any


@dataclass
class Call:
    tool: str
    arguments: dict[str, Json]
    namespace: str | None = None


def strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in ("type", "cache_control"):
                yield from strings(item)


def _anthropic(call: Call | None, call_id: str) -> list[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m_{call_id}", "role": "assistant", "model": "mock", "content": []}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call: Call | None, call_id: str) -> list[Json]:
    text = [{"type": "output_text", "text": "done"}]
    item: Json = {"type": "message", "role": "assistant", "content": text}
    if call:
        item = {"type": "function_call", "call_id": call_id, "name": call.tool}
        item |= {"arguments": json.dumps(call.arguments), "namespace": call.namespace}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
    ]


def _gemini(call: Call | None, call_id: str) -> list[Json]:
    part: Json = {"text": "done"}
    if call:
        part = {"functionCall": {"id": call_id, "name": call.tool, "args": call.arguments}}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


def _chat(call: Call | None, call_id: str) -> list[Json]:
    delta: Json = {"role": "assistant", "content": "done"}
    if call:
        function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
        made = {"index": 0, "id": call_id, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [made]}
    head = {"id": call_id, "object": "chat.completion.chunk", "model": "mock", "created": 1}
    stop = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    return [{**head, "choices": [{"index": 0, "delta": delta}]}, {**head, "choices": [stop]}]


APIS: dict[str, Callable[[Call | None, str], list[Json]]] = {
    "/v1/messages": _anthropic,
    "/v1/responses": _responses,
    ":streamGenerateContent": _gemini,
    "/v1/chat/completions": _chat,
}


def _results(value: Json) -> Iterator[str]:
    """The text of each tool result in a request, oldest first."""
    if isinstance(value, list):
        for item in value:
            yield from _results(item)
    elif isinstance(value, dict):
        if value.get("type") == "tool_result" or value.get("role") == "tool":
            yield "\n".join(strings(value["content"]))
        elif value.get("type") == "function_call_output":
            yield "\n".join(strings(value["output"]))
        elif "functionResponse" in value:
            yield "\n".join(strings(value["functionResponse"]["response"]))
        else:
            for key in ("messages", "input", "contents", "content", "parts"):
                yield from _results(value.get(key))


@dataclass
class Model:
    """`next_call` gets the last call's result, and gives the next call or ends the turn."""

    next_call: Callable[[str], Call | None]
    requests: list[Json] = field(default_factory=list)

    def __enter__(self) -> str:
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                reply = model.answer(self.path.partition("?")[0], json.loads(body))
                self.send_response(200 if reply else 404)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, format: str, *args: object) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{self.server.server_port}"

    def __exit__(self, *_: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def answer(self, path: str, request: Json) -> bytes:
        api = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if api is None:
            return b""
        call = None
        # Clients also ask for titles and summaries, and offer no tools then.
        if request.get("tools"):
            self.requests.append(request)
            call = self.next_call(["", *_results(request)][-1])
        reply = ""
        for event in api(call, f"call_{len(self.requests)}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            reply += f"{name}data: {json.dumps(event)}\n\n"
        return (reply + ("data: [DONE]\n\n" if api is _chat else "")).encode()
