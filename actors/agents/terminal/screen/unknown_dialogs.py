"""Recognises a dialog that segue has never seen, by what all dialogs share.

A dialog takes the place of the input box, and either ends in a row that names its keys or hangs from
a rule. It gets no keys here, since nothing says what they would do.
"""

import re

from ...reading import Dialog
from ...rows import flat
from ...screen_layout import shell
from ...screen_layout.frames import Frame
from .dialogs import Asked, remedy_for

_KEYS = re.compile(
    r"(?:^|[·•|(] ?|  |\bpress |\bor )(?:enter|return|esc|escape|any key)(?: or \S+)?"
    r"(?: to (?!i)\w| (?:confirm|cancel|continue|select|submit|skip|back|close|dismiss)\b)(?![^(]*\d[sm]\))",
    re.IGNORECASE,
)
_BORDERS = " │┃╭╮╰╯─╌"
_HINT_ROWS = 2
_DIALOG_ROWS_MAX = 50
_FOOTER_ROWS_MAX = 3
_TITLE_CHARS_MAX = 120


def lies_under(rows: list[str], frame: Frame) -> bool:
    """Whether a dialog lies under this input box, as Codex draws those that it opens at start-up."""
    if frame.program.name != "codex" or not _KEYS.search(rows[-1].strip()):
        return False
    return "" in rows[len(frame.body) : -1] and not frame.draft and "for shortcuts" not in rows[-1]


def find_unknown_dialog(rows: list[str], program: str | None) -> Asked | None:
    """`program` is the built-in one that is expected, or that has left its mark."""
    rows = rows[-_DIALOG_ROWS_MAX:]
    edge = next((at for at in range(len(rows) - 1, -1, -1) if not _is_inside(rows[at])), -1)
    ruled = edge >= 0 and rows[edge].startswith("───")
    if not (ruled or program) or shell.ends_in_prompt(rows) or shell.overdraws(rows, program == "claude"):
        return None
    own = rows[edge + 1 :]
    if program == "codex" and ruled and own and own[0] and "" in own:
        own = own[own.index("") :]  # Without the footer of an input box.
    lines = [line for row in own if (line := row.strip(_BORDERS))]
    names_keys = any(_KEYS.search(line) for line in lines[-_HINT_ROWS:])
    hangs = ruled and len(lines) > _FOOTER_ROWS_MAX
    shown = (names_keys or (hangs and program == "claude")) if program else names_keys and hangs
    if not shown or "esc to i" in flat(lines[-_FOOTER_ROWS_MAX:]) or "SUPERSET_WORKER_" in flat(lines):
        return None
    dialog = Dialog(lines[0][:_TITLE_CHARS_MAX], remedy=remedy_for(flat(lines)))
    return Asked(program, "dialog", dialog, flat(lines))


def _is_inside(row: str) -> bool:
    return row[:1] in ("", *" │╰╌") and not row.startswith(" ╭")
