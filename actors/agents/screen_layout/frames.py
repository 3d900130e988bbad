"""Finds a running program's input box, and so divides a screen into transcript, draft and status.

A frame counts only when it is intact. A shell that takes over from a dead program writes from the
first column, where a live program's box and footer have nothing but their own edge.
"""

import re
from dataclasses import dataclass

from ..programs import PROGRAMS, Program
from ..rows import clip, flat, indent

_FRAME_ROWS_MAX = 60
_GEMINI_INPUT = re.compile(r" [>*!](?: |$)")
_MINI_FOOTER = re.compile(r" [A-Z]{3,}\b.*(?:ctrl\+p c|esc interrupt|[■⬝]{4})")


@dataclass(frozen=True, slots=True)
class Frame:
    program: Program
    body: list[str]
    typed: str
    """The input box's text, which may be a placeholder."""
    status: str
    cols: int
    minimal: bool = False
    """OpenCode's `--mini` layout."""

    @property
    def draft(self) -> str:
        return "" if self.program.placeholder.fullmatch(self.typed) else self.typed


def find_frame(rows: list[str]) -> Frame | None:
    """`rows` have no trailing spaces, and the last is not blank."""
    for at in range(len(rows) - 1, max(len(rows) - _FRAME_ROWS_MAX, 0) - 1, -1):
        row = rows[at]
        if row.startswith("───"):
            return _gemini(rows, at) or _ruled(rows, at)
        if row[:1] not in ("", " "):
            return _bare_codex(rows, at)
        if "╹▀" in row:
            return _opencode(rows, at)
        if at >= len(rows) - 2 and _MINI_FOOTER.match(row):
            return Frame(PROGRAMS["opencode"], rows[:at], "", flat(rows[at:]), len(row), minimal=True)
    return None


def _ruled(rows: list[str], bottom: int) -> Frame | None:
    """Claude Code and Codex: a prompt between two rules."""
    at = bottom - 1
    while at > 0 and rows[at][:1] in ("", " "):
        at -= 1
    name = {"❯": "claude", "!": "claude", "›": "codex"}.get(rows[at][:1]) if at > 0 else None
    if name is None or not rows[at - 1].startswith("──"):
        return None
    typed = flat([rows[at].lstrip("❯›"), *rows[at + 1 : bottom]])
    return Frame(PROGRAMS[name], rows[: at - 1], typed, flat(rows[bottom + 1 :]), len(rows[bottom]))


def _bare_codex(rows: list[str], at: int) -> Frame | None:
    """Codex, where it shades its box instead of ruling it."""
    if not rows[at].startswith("›") or "" not in rows[at:]:
        return None
    gap = rows.index("", at)
    status = flat(rows[gap:])
    if not any(hint in status for hint in ("for shortcuts", "context left", "for agents")):
        return None
    typed = flat([rows[at][1:], *rows[at + 1 : gap]])
    return Frame(PROGRAMS["codex"], rows[:at], typed, status, max(map(len, rows)))


def _gemini(rows: list[str], rule: int) -> Frame | None:
    below = rows[rule + 1 :]
    box = next((at for at, row in enumerate(below[:5]) if _GEMINI_INPUT.match(row)), None)
    if box is None or not any("Type your m" in row or "sandbox" in row or "(/dir" in row for row in below):
        return None
    end = box + 1
    while end < len(below) and (not below[end] or indent(below[end]) >= 3):
        end += 1
    # The status rows hang from the rule, and start further left than any transcript text.
    top = rule
    for at in range(rule - 1, max(rule - 5, -1), -1):
        if not rows[at] or rows[at][0] not in " ?" or rows[at].startswith(" > "):
            break
        if indent(rows[at]) < 2 or (at == rule - 1 and rows[at].endswith("for shortcuts")):
            top = at
    typed = flat([below[box][2:], *below[box + 1 : end]])
    return Frame(PROGRAMS["gemini"], rows[:top], typed, "\n".join(rows[top:rule]), len(rows[rule]))


def _opencode(rows: list[str], edge: int) -> Frame | None:
    cols = rows[edge].rfind("▀") + 1
    if cols > 76 and any(len(row) > cols + 2 for row in rows):
        rows = [clip(row, cols) for row in rows]  # The sidebar shares rows with the transcript.
    top = edge
    while top > 0 and rows[top - 1].lstrip().startswith("┃"):
        top -= 1
    box = [row.lstrip()[1:].strip() for row in rows[top:edge]]
    if len(box) < 3 or "" not in box:
        return None
    above_the_model_name = box[: len(box) - box[::-1].index("")]
    return Frame(PROGRAMS["opencode"], rows[:top], flat(above_the_model_name), flat(rows[edge + 1 :]), cols)
