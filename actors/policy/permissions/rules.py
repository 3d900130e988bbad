"""How a rule is matched: `*` is any text, and a final ` *` may also be nothing."""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from .syntax import plain_commands

Kind = Literal["command", "edit", "read", "mcp"]
INNER_SPACE = "\0"
"""Stands for a space inside a quoted word, so that one word never matches as two."""
_MCP_NAME = re.compile(r"mcp__([^\s]+?)(?:__(\S+))?")


def split(request: str) -> tuple[Kind, str]:
    """Of a request or a rule: its kind, and its command, its path, or its server and tool."""
    word, space, rest = request.partition(" ")
    return (word, rest) if space and word in ("edit", "read", "mcp") else ("command", request)


def spelled(words: Iterable[str]) -> str:
    return " ".join(word.replace(" ", INNER_SPACE) for word in words)


@lru_cache(maxsize=1024)
def pattern_of(rule: str) -> tuple[Kind, str]:
    if named := _MCP_NAME.fullmatch(rule):  # As Claude Code's settings spell it.
        return "mcp", f"{named[1]} {named[2] or '*'}"
    kind, text = split(rule)
    if kind in ("edit", "read"):
        return kind, posixpath.normpath(text.strip()).rstrip("/") + ("/*" if rule.endswith("/") else "")
    commands = plain_commands(text) or []
    is_simple = len(commands) == 1 and not commands[0].outputs
    return kind, spelled(commands[0].texts) if is_simple else " ".join(text.split())


def matches(rule: str, kind: Kind, subject: str) -> bool:
    """A rule that begins with `*` is for every kind."""
    rule_kind, pattern = pattern_of(rule)
    if rule_kind != kind:
        if rule_kind != "command" or not pattern.startswith("*"):
            return False
        subject = f"{kind} {subject}"
    return _glob(pattern, subject) or (pattern.endswith(" *") and _glob(pattern[:-2], subject))


def _glob(pattern: str, text: str) -> bool:
    first, *others = pattern.split("*")
    if not others or not text.startswith(first):
        return text == pattern
    at = len(first)
    for piece in others[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text[at:].endswith(others[-1])
