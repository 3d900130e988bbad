"""Takes values out of a hook's event, which may have any shape."""

import json
from typing import cast

from ..text import without_surrogates
from .reading import NOT_COMMANDS

Json = dict[str, object]


def parse_event(line: str) -> Json:
    """Empty for a line that is cut or damaged."""
    if not line.startswith("{"):
        return {}
    try:
        return as_table(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def as_table(value: object) -> Json:
    return cast(Json, value) if isinstance(value, dict) else {}


def as_text(value: object) -> str | None:
    return without_surrogates(value) if isinstance(value, str) else None


def command_request(value: object) -> str | None:
    command = as_text(value)
    return None if not command or command.startswith(NOT_COMMANDS) else command


def edit_request(value: object, folder: object) -> str | None:
    path, cwd = as_text(value), as_text(folder)
    if not path:
        return None
    return "edit " + (path.removeprefix(cwd.rstrip("/") + "/") if cwd else path)


def read_request(value: object) -> str | None:
    path = as_text(value)
    return f"read {path}" if path else None
