"""Reads the log that a program's hooks append to, for exact words where a screen is lossy.

Each line is one JSON event. The last one that matters wins: the end of a turn gives the agent's
words, a permission request gives its subject, and any sign of later work voids both. Codex logs
only the ends of turns, so its words stay in the log while the next turn runs.
"""

import json
import re
from typing import cast

from msgspec.structs import replace

from ...policy.secrets import MASK
from ..reading import Dialog, Hooked

_Json = dict[str, object]

_NOTHING = Hooked()
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def read_hooks(program: str, log: str) -> Hooked:
    """`log` is the file's tail. A line that is cut or damaged is skipped."""
    hooked, words = _NOTHING, None
    for line in log.split("\n"):
        event = _parsed(line)
        if program == "opencode":
            news, words = _opencode(event, words)
        else:
            news = _codex_notify(event) if "type" in event else _named_event(event)
        if news is not None:
            rival = hooked.contested or hooked.request not in (None, news.request)
            hooked = replace(news, contested=True) if news.request is not None and rival else news
    return hooked


def exact_request(dialog: Dialog, hooked: Hooked) -> Dialog:
    """The dialog with the hook's request, if that is the one on the screen."""
    if dialog.whole or dialog.request is None or hooked.request is None or MASK in hooked.request:
        return dialog
    shown, exact = "".join(dialog.request.split()), "".join(hooked.request.split())
    if dialog.cut:
        # Two open requests can look alike in the part that shows.
        same = bool(shown) and not hooked.contested and (exact.startswith(shown) or exact.endswith(shown))
    else:
        same = shown == exact
    return replace(dialog, request=hooked.request, whole=True, cut=False) if same else dialog


def _parsed(line: str) -> _Json:
    if not line.startswith("{"):
        return {}
    try:
        return _table(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def _table(value: object) -> _Json:
    return cast(_Json, value) if isinstance(value, dict) else {}


def _text(value: object) -> str | None:
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else None


def _command(value: object) -> str | None:
    command = _text(value)
    # A program named `edit` must not pass for an edit.
    return None if not command or command.startswith("edit ") else command


def _edit(value: object, folder: object) -> str | None:
    path, cwd = _text(value), _text(folder)
    if not path:
        return None
    return "edit " + (path.removeprefix(cwd.rstrip("/") + "/") if cwd else path)


def _named_event(event: _Json) -> Hooked | None:
    """Claude Code's shape, which the hooks of Codex and Gemini CLI share."""
    name = event.get("hook_event_name")
    if name == "Stop":
        return Hooked(said=_text(event.get("last_assistant_message")))
    if name == "AfterAgent":
        return Hooked(said=_text(event.get("prompt_response")))
    if name == "PermissionRequest":
        return Hooked(request=_tool_request(event))
    if name == "Notification":
        if event.get("notification_type") != "ToolPermission":
            return None
        details = _table(event.get("details"))
        return Hooked(
            request=_command(details.get("command")) or _edit(details.get("filePath"), event.get("cwd"))
        )
    return None if name in (None, "SubagentStop", "SessionEnd") else _NOTHING


def _tool_request(event: _Json) -> str | None:
    tool, given = event.get("tool_name"), _table(event.get("tool_input"))
    if tool == "Bash":
        return _command(given.get("command"))
    if tool == "apply_patch":
        paths = _PATCHED_FILE.findall(_text(given.get("command")) or "")
        return _edit(paths[0], event.get("cwd")) if len(paths) == 1 else None
    if tool in _EDIT_TOOLS:
        return _edit(given.get("file_path") or given.get("notebook_path"), event.get("cwd"))
    return None


def _codex_notify(event: _Json) -> Hooked | None:
    if event["type"] != "agent-turn-complete":
        return None
    said = _text(event.get("last-assistant-message"))
    names_the_session = "title" in _parsed((said or "").strip())
    return None if names_the_session else Hooked(said=said)


def _opencode(event: _Json, words: str | None) -> tuple[Hooked | None, str | None]:
    """Also carries the latest finished text, since the end of a turn does not repeat it."""
    kind, properties = event.get("type"), _table(event.get("properties"))
    if kind == "session.idle":
        return Hooked(said=words), words
    if kind == "permission.asked":
        metadata, permission = _table(properties.get("metadata")), properties.get("permission")
        if permission == "edit":
            return Hooked(request=_edit(metadata.get("filepath"), event.get("cwd"))), None
        return Hooked(request=_command(metadata.get("command")) if permission == "bash" else None), None
    if kind == "message.part.updated":
        part = _table(properties.get("part"))
        if part.get("type") != "text":
            return None, None if part.get("type") == "tool" else words
        # The echo of a prompt is a text part too, but has no time.
        return _NOTHING, _text(part.get("text")) if "end" in _table(part.get("time")) else None
    if kind in ("permission.replied", "question.asked", "session.error"):
        return _NOTHING, None
    return None, words
