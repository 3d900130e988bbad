"""Finds the open menu of a built-in program, and the keys that choose an option."""

import re
from dataclasses import dataclass

from ..rows import flat, indent
from . import shell

_MENU_ROWS_MAX = 40
_CURSORS = (
    ("claude", re.compile(r" {1,4}❯ (?=\S)")),
    ("codex", re.compile(r"› (?=\d+\. )|> (?=\d+\. Sign in with)")),
    ("gemini", re.compile(r" ?│ ● +(?=\d+\. )")),
)
_NUMBERED = re.compile(r"[ │❯›●>]{1,7}(\d+)\. +(.*)")
_KEY_HINT = re.compile(
    r"\b(?:enter|esc) (?:to )?(?:confirm|cancel|continue|select|submit|skip)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Menu:
    program: str
    above: list[str]
    """The whole screen above the first option."""
    labels: list[str]
    selected: int
    numbered: bool

    def find(self, label: re.Pattern[str]) -> int | None:
        return next((at for at, text in enumerate(self.labels) if label.match(text)), None)

    def keys_to(self, option: int) -> tuple[str, ...]:
        steps = option - self.selected
        return ("Down" if steps > 0 else "Up",) * abs(steps) + ("Enter",)


def find_menu(rows: list[str]) -> Menu | None:
    for at in range(len(rows) - 1, max(len(rows) - _MENU_ROWS_MAX, 0) - 1, -1):
        row = rows[at]
        for program, pattern in _CURSORS:
            if cursor := pattern.match(row):
                return _menu(program, rows, at, cursor.end())
        if shell.PROMPT.match(row):
            return None
    return None


def _menu(program: str, rows: list[str], cursor: int, label_col: int) -> Menu | None:
    if program == "codex" and not _KEY_HINT.search(flat(rows[cursor:][-3:])):
        return None
    numbered = _NUMBERED.match(rows[cursor])
    if numbered is None:
        start, end = cursor, cursor + 1
        while start > 0 and indent(rows[start - 1]) == label_col:
            start -= 1
        while end < len(rows) and indent(rows[end]) == label_col:
            end += 1
        if not _KEY_HINT.search(flat(rows[end:])):
            return None
        return Menu(
            program, rows[:start], [row[label_col:] for row in rows[start:end]], cursor - start, False
        )
    start = cursor
    while start > 0 and not ((option := _NUMBERED.match(rows[start])) and option[1] == "1"):
        start -= 1
    labels: list[str] = []
    wraps = False
    for row in rows[start:]:
        text = row.strip(" │")
        if (option := _NUMBERED.match(row)) and option[1] == str(len(labels) + 1):
            labels.append(option[2].strip(" │"))
            wraps = True
        elif wraps := wraps and bool(text) and indent(row.replace("│", " ")) > label_col:
            labels[-1] += " " + text
    return Menu(program, rows[:start], labels, int(numbered[1]) - 1, True)
