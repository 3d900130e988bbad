"""An open menu, and the keys that choose an option."""

import re
from dataclasses import dataclass

from ..rows import flat, indent

_NUMBERED = re.compile(r"[ │❯›●>]{1,7}(\d+)\. +(.*)")
KEY_HINT = re.compile(
    r"\b(?:enter|esc) (?:to )?(?:confirm|cancel|continue|select|submit|skip)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Menu:
    above: list[str]
    """The whole screen above the first option."""
    labels: list[str]
    selected: int
    numbered: bool

    def find(self, label: re.Pattern[str]) -> int | None:
        return next((at for at, text in enumerate(self.labels) if label.match(text)), None)

    def keys_for(self, option: int) -> tuple[str, ...]:
        """Its own key, if it has one."""
        if not self.numbered:
            return self.keys_to(option)
        return ("y",) if self.labels[option].endswith("(y)") else (str(option + 1),)

    def keys_to(self, option: int) -> tuple[str, ...]:
        steps = option - self.selected
        return ("Down" if steps > 0 else "Up",) * abs(steps) + ("Enter",)


def read_menu(rows: list[str], cursor: int, label_col: int) -> Menu | None:
    """The menu whose cursor is in this row."""
    numbered = _NUMBERED.match(rows[cursor])
    if numbered is None:
        start, end = cursor, cursor + 1
        while start > 0 and indent(rows[start - 1]) == label_col:
            start -= 1
        while end < len(rows) and indent(rows[end]) == label_col:
            end += 1
        if not KEY_HINT.search(flat(rows[end:])):
            return None
        return Menu(rows[:start], [row[label_col:] for row in rows[start:end]], cursor - start, False)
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
    return Menu(rows[:start], labels, int(numbered[1]) - 1, True)
