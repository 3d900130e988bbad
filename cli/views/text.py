"""Text that fits a terminal's cells, whatever it holds."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from ...actors.agents.rows import clip, width
from ..output import harmless

_PIPED_COLS = 200


def columns_of(stream: TextIO | None = None) -> int:
    if (given := os.environ.get("COLUMNS", "")).isdecimal() and int(given):
        return int(given)
    try:
        return os.get_terminal_size((stream or sys.stdout).fileno()).columns or 80
    except (OSError, ValueError):
        return _PIPED_COLS


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


def fit(line: str, cols: int) -> str:
    return line if width(line) <= cols else clip(line, max(cols - 1, 0)) + "…"


def fit_middle(name: str, cols: int) -> str:
    """Names made from one template differ at their ends."""
    if width(name) <= cols:
        return name
    end = clip(name[::-1], cols * 2 // 3)[::-1]
    return f"{clip(name, cols - width(end) - 1)}…{end}"


def pad(cell: str, cols: int) -> str:
    return cell + " " * (cols - width(cell))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(pad, row, widths)).rstrip() for row in rows]


def quoted_lines(text: str, margin: str = "  │ ") -> list[str]:
    """Another's words, marked so that none of their lines can pass for one of segue's."""
    return [(margin + line).rstrip() for line in harmless(text).strip("\n").split("\n")] if text else []


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(length_ms: int) -> str:
    minutes, seconds = divmod(max(length_ms, 0) // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d{hours % 24:02}h"
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"
