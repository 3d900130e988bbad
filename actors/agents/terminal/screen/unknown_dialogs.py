"""Recognises a dialog that segue has never seen, by what all dialogs share.

A dialog takes the place of the input box, and either ends in a row that names its keys or hangs from
a rule. It gets no keys here, since nothing says what they would do.
"""

from ...program import Program
from ...reading import Dialog
from ...rows import flat
from ...screen_layout import shell
from ...screen_layout.dialogs import ANY_REMEDY, NAMES_KEYS, Asked
from .dialogs import known_dialog
from .notices import says_limit

_BORDERS = " │┃╭╮╰╯─╌"
_HINT_ROWS = 2
_DIALOG_ROWS_MAX = 50
_FOOTER_ROWS_MAX = 3
_TITLE_CHARS_MAX = 120


def find_unknown_dialog(rows: list[str], program: Program | None) -> Asked | None:
    """`program` is the built-in one that is expected, or that has left its mark."""
    layout = program and program.screen
    rows = rows[-_DIALOG_ROWS_MAX:]
    edge = next((at for at in range(len(rows) - 1, -1, -1) if not _is_inside(rows[at])), -1)
    ruled = edge >= 0 and rows[edge].startswith("───")
    if not (ruled or layout) or shell.ends_in_prompt(rows):
        return None
    if shell.overdraws(rows, layout.prompt_footers if layout else {}):
        return None
    own = layout.without_footer(rows[edge + 1 :]) if layout and ruled else rows[edge + 1 :]
    lines = [line for row in own if (line := row.strip(_BORDERS))]
    names_keys = any(NAMES_KEYS.search(line) for line in lines[-_HINT_ROWS:])
    hangs = ruled and len(lines) > _FOOTER_ROWS_MAX
    shown = (names_keys or (hangs and not layout.dialogs_name_keys)) if layout else names_keys and hangs
    text = flat(lines)
    if not shown or "esc to i" in flat(lines[-_FOOTER_ROWS_MAX:]) or "SUPERSET_WORKER_" in text:
        return None
    if says_limit(text):
        return Asked("limit", Dialog(lines[0][:_TITLE_CHARS_MAX]), text)
    known = known_dialog(text)
    return Asked(
        "dialog", Dialog(lines[0][:_TITLE_CHARS_MAX], remedy=known.remedy if known else ANY_REMEDY), text
    )


def _is_inside(row: str) -> bool:
    return row[:1] in ("", *" │╰╌") and not row.startswith(" ╭")
