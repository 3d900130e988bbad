"""A model on loopback for the real Claude Code, Codex, Gemini CLI and OpenCode.

This file speaks the three wire formats; mock_script.py decides what is said. Requests that offer no
shell tool are the programs' side requests (titles, routing) and get a fixed answer.

    python -m live.mock_model PORT
"""

import json
import re
import sys
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .mock_script import FOR_HELPER, Call, ContextFull, next_move
from .mock_usage import anthropic_usage, gemini_usage, openai_usage

COMPACTION = re.compile(r"(?:detailed|anchored) summary|summary of the conversation", re.IGNORECASE)
"""Only a full context leads a program to ask for one, and it is to stay full."""
HOLD = "mock-hold"
"""While this file is in HOME, a task that says `SAY: late` gets no reply."""
TITLE = json.dumps({"title": "Scripted work"})
ROUTE = json.dumps(
    {"complexity_reasoning": "-", "complexity_score": 1, "reasoning": "-", "next_speaker": "user"}
)


def anthropic_events(request):
    history = []
    for message in request["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                history.append(Call())
            elif block["type"] == "text" and message["role"] == "user":
                history.append(block["text"])
    shell = next((tool["name"] for tool in request.get("tools", []) if tool["name"].lower() == "bash"), None)
    if COMPACTION.search(str(history[-1:])):
        raise ContextFull
    move = next_move(history) if shell else "Scripted work"
    if isinstance(move, Call):
        tool, given = shell, {"command": move.command}
        if move.place == "HELPER":
            tool, given = "Agent", {"prompt": FOR_HELPER + move.command, "subagent_type": "general-purpose"}
        given |= {"run_in_background": True} if move.place != "RUN" else {}
        arguments = json.dumps({**given, "description": "Run the next step"})
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": arguments}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}, "end_turn"
    usage = anthropic_usage(request["model"], not shell)
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {
            "type": "message_start",
            "message": {**message, "content": [], "usage": usage | {"output_tokens": 1}},
        },
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(request):
    history = []
    for item in request["input"]:
        if item.get("type") in ("custom_tool_call", "function_call"):
            history.append(Call())
        elif item.get("type") == "agent_message":
            history.append("".join(part.get("text") or part["encrypted_content"] for part in item["content"]))
        elif item.get("role") == "user":
            history += [part.get("text", "") for part in item["content"]]
    move = TITLE if (request.get("text") or {}).get("format") else next_move(history)
    if isinstance(move, Call) and move.place == "HELPER":
        given = {"task_name": "helper", "message": FOR_HELPER + move.command, "fork_turns": "none"}
        tool = {"namespace": "collaboration", "name": "spawn_agent", "arguments": json.dumps(given)}
        item = {"type": "function_call", "call_id": _new_id("call"), **tool}
    elif isinstance(move, Call):
        arguments = {"cmd": move.command, **({"yield_time_ms": 500} if move.place == "START" else {})}
        if move.escalated:
            arguments |= {"sandbox_permissions": "require_escalated", "justification": "Run the next step?"}
        script = f"text(await tools.exec_command({json.dumps(arguments)}))"
        item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": "exec", "input": script}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move}]}
    response = {"id": _new_id("resp"), "usage": openai_usage(request["model"], move is TITLE)}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": {"id": _new_id("item"), **item}},
        {"type": "response.completed", "response": response},
    ]


def gemini_reply(request):
    history = []
    for message in request["contents"]:
        for part in message["parts"]:
            if "functionCall" in part:
                history.append(Call())
            elif "text" in part and message["role"] == "user":
                history.append(part["text"])
    move = next_move(history) if request.get("tools") else ROUTE
    if isinstance(move, Call):
        given = {"command": move.command, **({"is_background": True} if move.place == "START" else {})}
        part = {"functionCall": {"name": "run_shell_command", "args": given}}
    else:
        part = {"text": move}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": gemini_usage("gemini", move is ROUTE),
    }


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        while "SAY: late" in str(request) and (Path.home() / HOLD).exists():
            time.sleep(0.2)
        try:
            self._answer(path, request)
        except ContextFull:
            self._refuse(path)

    def _refuse(self, path):
        """In each provider's words for a prompt that is too long."""
        if path == "/v1/responses":
            error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window."}
            self._stream([{"type": "response.failed", "response": {"id": _new_id("resp"), "error": error}}])
            return
        if path == "/v1/messages":
            words = "prompt is too long: 1200000 tokens > 1000000 maximum"
            error = {"type": "invalid_request_error", "message": words}
        else:
            words = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
            error = {"code": 400, "status": "INVALID_ARGUMENT", "message": words}
        self._reply("application/json", json.dumps({"type": "error", "error": error}), 400)

    def _answer(self, path, request):
        if path == "/v1/messages":
            self._stream(anthropic_events(request))
        elif path == "/v1/responses":
            self._stream(openai_events(request))
        elif path.endswith(":streamGenerateContent"):
            self._stream([gemini_reply(request)])
        elif path.endswith(":generateContent"):
            self._reply("application/json", json.dumps(gemini_reply(request)))
        else:
            self.send_error(404)

    def _stream(self, events):
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
        self._reply("text/event-stream", "".join(lines))

    def _reply(self, content_type, text, status=200):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve(port):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    print("listening", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
