"""What an agent's tool calls would do. An update, and a request too, may give only what has changed."""

import json
import shlex
from typing import cast

from msgspec.structs import replace

from ....protocol.acp import HolderSetup, ToolRequest
from ...hook_events import Json, as_table, as_text
from .values import LINE_CHARS_MAX, as_list, head, label, words_of

_COMMAND_CHARS_MAX = 20_000
_CALLS_MAX = 100
_TARGETS_MAX = 100
_PATH_KEYS = ("file_path", "filePath", "filepath", "path", "move_path", "destination")
_SHELLS = ("sh", "bash", "zsh", "dash")


class ToolCalls:
    def __init__(self, setup: HolderSetup) -> None:
        self.subagents: set[str] = set()
        """Those that are at work."""
        self._workspace, self._signs = setup.cwd.rstrip("/"), setup.subagent_signs
        self._latest: dict[str, ToolRequest] = {}

    def get(self, update: Json) -> ToolRequest | None:
        return self._latest.get(label(update.get("toolCallId")))

    def merge(self, update: Json) -> ToolRequest:
        id, call = label(update.get("toolCallId")), self._read(update)
        earlier = self._latest.pop(id, None)
        if id and earlier is not None and update.get("sessionUpdate") != "tool_call":
            given = call if update.get("rawInput") is not None else earlier
            call = replace(
                given,
                title=call.title or earlier.title,
                tool_kind=call.tool_kind or earlier.tool_kind,
                tool_name=call.tool_name or earlier.tool_name,
                folder=call.folder or earlier.folder,
                mcp=call.mcp or earlier.mcp,
                details=given.details or call.details,
                targets=tuple(dict.fromkeys((*given.targets, *call.targets))),
                cut=call.cut or earlier.cut,
            )
        if len(call.targets) > _TARGETS_MAX:
            call = replace(call, targets=call.targets[:_TARGETS_MAX], cut=True)
        self._latest[id] = call
        if len(self._latest) > _CALLS_MAX:
            del self._latest[next(iter(self._latest))]
        return call

    def follow_subagents(self, update: Json) -> None:
        if signs := self._signs:
            raw = as_table(update.get("rawInput"))
            id, news = label(raw.get(signs.id_key)), raw.get(signs.news_key)
            if news == signs.started and len(self.subagents) < _CALLS_MAX:
                self.subagents.add(id)
            elif news in signs.ended:
                self.subagents.discard(id)

    def _read(self, call: Json) -> ToolRequest:
        raw = as_table(call.get("rawInput"))
        command, title = _command(raw), as_text(call.get("title")) or ""
        folder = self._relative(as_text(raw.get("workdir") or raw.get("cwd")) or "")
        targets = list(dict.fromkeys(map(self._relative, _paths(call))))
        is_long = any(len(path) > LINE_CHARS_MAX for path in (folder, *targets))
        return ToolRequest(
            title=head(title, _COMMAND_CHARS_MAX),
            tool_kind=label(call.get("kind")),
            tool_name=label(call.get("name")),
            command=command and head(command, _COMMAND_CHARS_MAX),
            folder=head(folder),
            targets=tuple(map(head, targets)),
            mcp=_mcp_tool(call),
            details=label(json.dumps(raw, ensure_ascii=False) if raw else text_of(call)),
            cut=is_long or len(command or title) > _COMMAND_CHARS_MAX,
        )

    def _relative(self, path: str) -> str:
        inside = f"{path}/".removeprefix(f"{self._workspace}/")
        return path if inside == f"{path}/" else inside.strip("/") or "."


def text_of(call: Json) -> str:
    """What the agent says of it, or its output."""
    return "\n".join(words_of(as_table(part).get("content")) for part in as_list(call.get("content")))


def _mcp_tool(call: Json) -> str:
    """The protocol has no field for it, so each program has a part of its own in `_meta`."""
    for own in map(as_table, as_table(call.get("_meta")).values()):
        if names := as_table(own.get("mcp")):
            return f"{label(names.get('server_name'))} {label(names.get('tool_name'))}"
        if (name := label(own.get("toolName"))).startswith("mcp__"):
            return " ".join(name.split("__", 2)[1:])
    return ""


def _command(raw: Json) -> str | None:
    given = raw.get("command", raw.get("cmd"))
    words = [as_text(word) for word in (*as_list(given), *as_list(raw.get("args")))]
    if None in words:
        return None
    argv = cast("list[str]", words)
    if (line := as_text(given)) is not None:
        return f"{line} {shlex.join(argv)}" if argv else line
    folder, _, program = argv[0].rpartition("/") if argv else ("", "", "")
    is_shell = program in _SHELLS and folder in ("", "/bin", "/usr/bin")
    if is_shell and len(argv) == 3 and argv[1] in ("-c", "-lc"):
        return argv[2]
    return shlex.join(argv) if as_list(given) else None


def _paths(call: Json) -> list[str]:
    raw = as_table(call.get("rawInput"))
    places = map(as_table, (*as_list(call.get("locations")), *as_list(call.get("content"))))
    files = map(as_table, as_list(raw.get("files")))  # A patch's.
    named = (
        *(place.get("path") for place in places),
        *(raw.get(key) for key in _PATH_KEYS),
        *(file.get(key) for file in files for key in ("filePath", "movePath")),
        *as_table(raw.get("changes")),
    )
    return [path for path in map(as_text, named) if path]
