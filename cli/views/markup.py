"""Others' text as Markdown that stays text."""

import re
from collections.abc import Iterable

from .text import one_line

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/(?=/)|(?<=www)\.")
_OPENS_BLOCK = re.compile(r"^(\d*)([-+=.)])")
_BACKTICKS = re.compile(r"`+")


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def escaped(text: str) -> str:
    return _OPENS_BLOCK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def _longest_ticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)


def code(text: str) -> str:
    line = one_line(text)
    ticks, space = "`" * (_longest_ticks(line) + 1), " " * ("`" in line)
    return f"{ticks}{space}{line}{space}{ticks}" if line else ""


def fenced(text: str) -> str:
    fence, ending = "`" * max(_longest_ticks(text) + 1, 3), "" if text.endswith("\n") else "\n"
    return f"{fence}text\n{text}{ending}{fence}"
