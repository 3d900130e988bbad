"""Rows of a terminal: their widths, and how to undo their wrapping.

A screen does not record whether a row ended at a wrap, nor whether the wrap ate a space. Both are
inferred: a row was wrapped if the next word would not have fitted on it, and a word was split if
it is longer than a row, or if it ends where this program is known to split words.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import combining, east_asian_width

_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff]"
)
_LINE_END = re.compile(r"\r+\n?")
_UNSPACED_SCRIPT = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def without_controls(text: str) -> str:
    """Drops escape sequences, and control characters other than newline and tab."""
    text = text.replace("\xa0", " ")
    if text.replace("\n", "").isprintable():
        return text
    return _CONTROLS.sub("", _LINE_END.sub("\n", text))


def width(row: str) -> int:
    if row.isascii():
        return len(row)
    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in row)


def indent(row: str) -> int:
    return len(row) - len(row.lstrip(" "))


def clip(row: str, cols: int) -> str:
    """The part of a row that lies in the first `cols` columns."""
    row = row[:cols]
    while (excess := width(row) - cols) > 0:
        row = row[: -((excess + 1) // 2)]
    return row.rstrip()


def flat(rows: list[str]) -> str:
    return " ".join(" ".join(rows).split())


@dataclass(frozen=True, slots=True)
class Wrap:
    """How a program wraps text."""

    cols: int
    breaks_after: str = ""
    slack_cols: int = 0
    """How much narrower than `cols` the text may really be."""

    def wrapped(self, above: str, below: str) -> bool:
        word = below.lstrip().partition(" ")[0]
        return width(above) + 1 + width(word) > self.cols - self.slack_cols

    def glue(self, above: str, below: str) -> str:
        """What stood between two rows of one line: a space or nothing."""
        tail, head = above.rpartition(" ")[2], below.lstrip().partition(" ")[0]
        if not tail or not head or not self.wrapped(above, below):
            return " "
        full = width(above) + width(head[0]) > self.cols
        if full and width(tail) + width(head) > self.cols - indent(below) and tail[-1] != ",":
            return ""
        if not self.breaks_after:
            return " "
        if tail[-1] in self.breaks_after:
            if tail[-1] in ".?":
                return "" if head[0].islower() or head[0].isdigit() else " "
            stands_alone = tail in ("/", "|", "||") or (tail in ("-", "--") and "(" not in self.breaks_after)
            return " " if stands_alone else ""
        return "" if _UNSPACED_SCRIPT.match(tail[-1]) and _UNSPACED_SCRIPT.match(head) else " "

    def unwrap(self, rows: list[str], margin_cols: int = 0) -> str:
        """The likeliest text behind rows that all start with a margin."""
        parts = [row[margin_cols:] for row in rows[:1]]
        for above, below in pairwise(rows):
            if below and self.wrapped(above, below):
                spaced = indent(below) == margin_cols + 1
                parts += [" " if spaced else self.glue(above, below), below.lstrip()]
            else:
                parts += ["\n", below[margin_cols:]]
        return "".join(parts)
