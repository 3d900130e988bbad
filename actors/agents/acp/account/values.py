"""Takes values out of an agent's messages, and cuts them to size."""

import json
from typing import cast

from ....protocol.acp import AgentError
from ...hook_events import as_table, as_text
from ...rows import without_controls

LINE_CHARS_MAX = 2_000
_NUMBER_MAX = 10**15


def as_list(value: object) -> list[object]:
    return cast("list[object]", value) if isinstance(value, list) else []


def head(text: str, chars_max: int = LINE_CHARS_MAX) -> str:
    """Cut between words, since half of a secret would not be masked."""
    if len(text) <= chars_max:
        return text
    return text[: max(text.rfind(" ", 0, chars_max), text.rfind("\n", 0, chars_max), 0)] + "…"


def tail(text: str, chars_max: int) -> str:
    """Cut between lines, for the same reason."""
    return text if len(text) <= chars_max else text[-chars_max:].partition("\n")[2]


def label(value: object) -> str:
    return " ".join(without_controls(head(as_text(value) or "")).split())


def words_of(content: object) -> str:
    """Of one content block, or of a list of them."""
    blocks = as_list(content) or [content]
    return "".join(as_text(block) or as_text(as_table(block).get("text")) or "" for block in blocks)


def agent_error(code: object, message: object, data: object) -> AgentError:
    details = as_text(data) or (json.dumps(data) if data else "")
    number = code if isinstance(code, int) and abs(code) < _NUMBER_MAX else 0
    return AgentError(number, label(f"{message} {details}"))
