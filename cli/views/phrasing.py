"""Small pieces of wording that the story, the reports and `watch` share."""

import re
from collections.abc import Sequence
from unicodedata import combining, east_asian_width

from ..output import harmless

_CELLS = {"W": 2, "F": 2}
_SPACES = re.compile(r"\s+")


def clock(ms: int) -> str:
    minutes, seconds = divmod(max(ms, 0) // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def duration(ms: int) -> str:
    if 0 < ms < 9950:
        return f"{max(ms, 100) / 1000:.1f}".removesuffix(".0") + " s"
    minutes, seconds = divmod(round(max(ms, 0) / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min".removesuffix(" 0 min")
    return f"{minutes} min {seconds} s".removesuffix(" 0 s") if minutes else f"{seconds} s"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def listed(names: Sequence[str], most: int = 4) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + f" and {more} more" if more > 1 else ", ".join(names)


def one_line(text: str, chars_max: int | None = None) -> str:
    line = _SPACES.sub(" ", harmless(text)).strip()
    return line if chars_max is None or len(line) <= chars_max else line[: chars_max - 1] + "…"


def last_lines(text: str, count: int) -> str:
    return "\n".join(row.rstrip() for row in harmless(text).rstrip().split("\n")[-count:]).strip("\n")


def short(commit: str) -> str:
    return commit[:8]


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else _CELLS.get(east_asian_width(char), 1) for char in text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cells(text))
