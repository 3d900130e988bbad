"""What a dialog asks.

A request is whole only when the screen proves it: both of its ends are in view and it takes up one
row. A second row may follow a wrap or a newline, and to a shell these differ. The model writes
the request, so the dialog's landmarks are sought where the request's own text cannot imitate them.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from ...policy.secrets import MASK
from ...protocol.reports import State
from ..reading import NOT_COMMANDS, Dialog
from ..rows import Wrap, width

NAMES_KEYS = re.compile(
    r"(?:^|[·•|(] ?|  |\bpress |\bor )(?:enter|return|esc|escape|any key)(?: or \S+)?"
    r"(?: to (?!i)\w| (?:confirm|cancel|continue|select|submit|skip|back|close|dismiss)\b)(?![^(]*\d[sm]\))",
    re.IGNORECASE,
)
"""Finds the keys in a dialog's last row."""
ANY_REMEDY = "If it keeps coming back, run the program yourself on that host and settle it there."
_RULES_REMEDY = "Add an allow or a deny rule to the plan's [permissions]."
_SCREEN_ROWS_MAX = 60


class KnownDialog(NamedTuple):
    """One that segue never answers."""

    words: str
    remedy: str
    """How a person settles it for good."""
    state: State = "dialog"


class Asked(NamedTuple):
    state: State
    dialog: Dialog
    text: str
    """All that the dialog says above its options."""


@dataclass(frozen=True, slots=True)
class Request:
    """The subject of a permission prompt, as far as the screen shows it."""

    title: str
    text: str | None = None
    whole: bool = False
    cut: bool = False


def permission_dialog(request: Request, keys: tuple[str, ...], enter_accepts: bool) -> Dialog:
    text = request.text or None
    whole = request.whole and text is not None and not any(sign in text for sign in (MASK, "…"))
    return Dialog(request.title, keys, ("Escape",), enter_accepts, text, whole, _RULES_REMEDY, request.cut)


def shown_command(title: str, rows: list[str], wrap: Wrap, margin_cols: int, cut: bool) -> Request:
    text = wrap.unwrap(rows, margin_cols).strip()
    return Request(title, text, len(rows) == 1 and not cut and not text.startswith(NOT_COMMANDS), cut)


def shown_edit(title: str, pieces: list[str]) -> Request:
    path = "".join(piece.strip() for piece in pieces)
    return Request(title, path and f"edit {path}", len(pieces) == 1 and "..." not in path)


def trimmed(rows: list[str]) -> list[str]:
    filled = [at for at, row in enumerate(rows) if row.strip()]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def screen_cols(rows: list[str]) -> int:
    return max(map(width, rows[-_SCREEN_ROWS_MAX:]))
