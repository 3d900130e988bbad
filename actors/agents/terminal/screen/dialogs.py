"""Reads an open dialog: what it asks, and which keys answer it.

A request is whole only when the screen proves it: both of its ends are in view and it takes up one
row. A second row may follow a wrap or a newline, and to a shell these differ. The model writes
the request, so the dialog's landmarks are sought where the request's own text cannot imitate them.
"""

import re
from dataclasses import dataclass

from ....policy.secrets import MASK
from ....protocol.reports import State
from ...programs import PROGRAMS
from ...reading import Dialog
from ...rows import Wrap, clip, flat, width
from ...screen_layout import shell
from ...screen_layout.menus import Menu, find_menu
from .notices import named_trouble

_ONCE = re.compile(r"(?:Yes|Yes, proceed(?: \(y\))?|(?:Yes, a|A)llow once)$")
_TRUST = re.compile(r"Yes, I trust this (?:folder|repository)|Trust and continue|Trust folder\b")
_TRUST_QUESTION = re.compile(
    r"trust (?:this|the files in this) (?:folder|repository)|you trust", re.IGNORECASE
)
_LOGIN = re.compile(r"use this API key|login method|Sign in with|Login with|you like to authenticate")
_CODEX_TITLE = re.compile(r"  (?:Would you like to (?:run|make|grant)|Do you want to (?:approve|allow))")
_CODEX_EDIT = re.compile(r"• (?:Added|Edited|Deleted) (\S.*) \(\+\d+ -\d+\)$")
_GEMINI_EDIT = re.compile(r"\? (?:Edit +(.+?): |WriteFile +(?:Writing to )?(.+)$)")
_GEMINI_HIDDEN = re.compile(r"\.\.\. .*hidden.*")
_SCREEN_ROWS_MAX = 60
_OPENCODE_ROWS_SHOWN = 5
"""From this height on, OpenCode may drop the end of a command without saying so."""
_ANY_REMEDY = "If it keeps coming back, run the program yourself on that host and settle it there."
_RULES_REMEDY = "Add an allow or a deny rule to the plan's [permissions]."
_REMEDIES = (
    (
        "Bypass Permissions mode",
        "Run `claude --dangerously-skip-permissions` yourself once on that host and accept the warning, "
        "or use an agent that asks for permission.",
    ),
    (
        "Auto mode can't check",
        "Add [permissions] to the plan, or choose another permission mode in Claude Code's settings.",
    ),
    (
        "Hooks need review",
        "Run `codex` yourself once in this repository on that host, and review the hooks.",
    ),
)


@dataclass(frozen=True, slots=True)
class Asked:
    program: str | None
    state: State
    dialog: Dialog
    text: str
    """All that the dialog says above its options."""


@dataclass(frozen=True, slots=True)
class _Request:
    title: str
    text: str | None = None
    whole: bool = False
    cut: bool = False


def find_dialog(rows: list[str], cols: int | None) -> Asked | None:
    menu = find_menu(rows)
    if menu is None:
        return _opencode(rows)
    own = _own_rows(menu)
    text = flat([row.strip(" │╭╮╰╯─╌") for row in own])
    cols = cols or max(map(width, rows[-_SCREEN_ROWS_MAX:]))
    request = {"claude": _claude, "codex": _codex, "gemini": _gemini}[menu.program](menu, own, cols)
    if request is None:
        return _other(menu, own, text)
    once = menu.find(_ONCE) if menu.numbered else None
    keys = () if once is None else ("y",) if menu.labels[once].endswith("(y)") else (str(once + 1),)
    return Asked(menu.program, "permission", _permission(request, keys, once == menu.selected), text)


def remedy_for(text: str) -> str:
    """How a person settles, for good, the dialog that says this."""
    return next((remedy for words, remedy in _REMEDIES if words in text), _ANY_REMEDY)


def _permission(request: _Request, keys: tuple[str, ...], enter_accepts: bool) -> Dialog:
    text = request.text or None
    whole = request.whole and text is not None and not any(sign in text for sign in (MASK, "…"))
    return Dialog(request.title, keys, ("Escape",), enter_accepts, text, whole, _RULES_REMEDY, request.cut)


def _own_rows(menu: Menu) -> list[str]:
    """The dialog's rows, from its top edge (where that is in view) down to its options."""
    for at in range(len(menu.above) - 1, -1, -1):
        row = menu.above[at]
        if menu.program == "codex":
            if row[:1] not in ("", " "):
                rows = menu.above[at + 1 :]
                # At start-up, an input box and its footer are left above the dialog.
                boxed = row.startswith("───") and at > 0 and menu.above[at - 1].startswith("›")
                return rows[rows.index("") :] if boxed and "" in rows else rows
        elif row.startswith(("───", "╭", " ╭")):
            return menu.above[at:]
    return menu.above


def _other(menu: Menu, own: list[str], text: str) -> Asked:
    program = PROGRAMS[menu.program]
    lines = [line for row in own if (line := row.strip(" │╭╮╰╯─╌"))]
    title = lines[0] if lines else "A menu"
    trust = menu.find(_TRUST)
    if trust is not None and _TRUST_QUESTION.search(text):
        remedy = f"Run `{program.executable}` yourself once in this repository on that host, and trust it."
        keys = menu.keys_to(trust) if program.trust_takes_keys else ()
        dialog = Dialog(title, keys, enter_accepts=keys == ("Enter",), remedy=remedy)
        return Asked(menu.program, "trust", dialog, text)
    for words, remedy in _REMEDIES:
        if words in text:
            # Hooks are a matter of trust too, but never one that segue answers.
            state = "trust" if words.startswith("Hooks") else "dialog"
            return Asked(menu.program, state, Dialog(title, remedy=remedy), text)
    questions_the_user = any(label.startswith(("Type something", "Enter a custom")) for label in menu.labels)
    if not questions_the_user:
        if _LOGIN.search(flat([text, *menu.labels])):
            return Asked(menu.program, "auth", Dialog(title, remedy=f"To log in, {program.login}."), text)
        waits = any(label.startswith(("Keep trying", "Stop")) for label in menu.labels)
        if waits and named_trouble(text) == "limit":
            return Asked(menu.program, "limit", Dialog(title, refuse_keys=("Escape",)), text)
    question = next((line for line in reversed(lines) if line.endswith("?")), title)
    return Asked(menu.program, "dialog", Dialog(question, remedy=_ANY_REMEDY), text)


def _command(title: str, rows: list[str], wrap: Wrap, margin_cols: int, cut: bool) -> _Request:
    text = wrap.unwrap(rows, margin_cols).strip()
    # A program named `edit` must not pass for an edit.
    return _Request(title, text, len(rows) == 1 and not cut and not text.startswith("edit "), cut)


def _edit(title: str, pieces: list[str]) -> _Request:
    path = "".join(piece.strip() for piece in pieces)
    return _Request(title, path and f"edit {path}", len(pieces) == 1 and "..." not in path)


def _trimmed(rows: list[str]) -> list[str]:
    filled = [at for at, row in enumerate(rows) if row.strip()]
    return rows[filled[0] : filled[-1] + 1] if filled else []


def _claude(menu: Menu, own: list[str], cols: int) -> _Request | None:
    rules = [at for at, row in enumerate(own) if row.startswith("╌╌╌")]
    question = flat(own[rules[-1] + 1 :] if rules else own[-4:])
    if "Do you want to" not in question or menu.find(_ONCE) is None or "Type something." in menu.labels:
        return None
    topped = own[0].startswith("───")
    title = own[1].strip() if topped and len(own) > 1 else "Permission"
    if not rules or not menu.numbered:
        return _Request(title) if menu.numbered else None
    if topped and title.startswith(("Edit file", "Create file", "Overwrite file", "Write file")):
        return _edit(title, _trimmed(own[2 : rules[0]]))
    if not (title.startswith("Bash command") if topped else "proceed" in question):
        return _Request(title)
    rows = own[rules[0] + 1 if len(rules) > 1 else 0 : rules[-1]]
    gutter = all(row.startswith(" │") for row in rows)
    rows = [("  " + row[2:]).rstrip() for row in rows] if gutter else rows
    return _command(title, rows, Wrap(len(own[rules[-1]]) - 1), 3 if gutter else 1, len(rules) < 2)


def _codex(menu: Menu, own: list[str], cols: int) -> _Request | None:
    top = next((at for at, row in enumerate(own) if _CODEX_TITLE.match(row)), None)
    if top is None:
        return None
    rows = _trimmed(own[top:])
    title = flat(rows[: rows.index("") if "" in rows else 1])
    if "edits" in title:
        marks = [at for at, row in enumerate(rows) if row.startswith("  Destination:")]
        if len(marks) != 1:
            return _Request(title)
        pieces = _trimmed([rows[marks[0]].removeprefix("  Destination:"), *rows[marks[0] + 1 :]])
        # The destination is absolute. The diff just above names it from the workspace.
        diff = _CODEX_EDIT.match(menu.above[-len(own) - 1]) if len(own) < len(menu.above) else None
        if diff and "".join(piece.strip() for piece in pieces).endswith("/" + diff[1]):
            pieces = [diff[1]]
        return _edit(title, pieces)
    start = next((at for at, row in enumerate(rows) if row.startswith("  $ ")), None)
    if start is None:
        return _Request(title)
    rows = rows[start:]
    cut = rows[-1].startswith("  [… ")
    rows = rows[:-1] if cut else rows
    wrap = Wrap(max(cols - 2, *map(width, rows)))
    request = _command(title, rows, wrap, 2, cut)
    text = (request.text or "").removeprefix("$ ")
    return _Request(title, text, request.whole and not text.startswith("edit "), cut)


def _gemini(menu: Menu, own: list[str], cols: int) -> _Request | None:
    if menu.find(_ONCE) is None or not any("ession" in label or "suggest" in label for label in menu.labels):
        return None
    heading = own[1].strip(" │") if len(own) > 1 and own[0].startswith("╭") else ""
    title = next((row.strip(" │") for row in reversed(own) if row.rstrip(" │").endswith("?")), "Permission")
    if edit := _GEMINI_EDIT.match(heading):
        return _edit(title, [edit[1] or edit[2]])
    boxed = [row for row in own if row.startswith("│ │")]
    if not boxed or not (heading.startswith("? Shell") or "Allow execution" in title):
        return _Request(title)
    rows = [row[4:].removesuffix("│ │").rstrip() for row in boxed]
    shown = [row for row in rows if not _GEMINI_HIDDEN.fullmatch(row)]
    cut = len(shown) < len(rows) or not any(row.startswith("│ ╭") for row in own)
    return _command(title, shown, Wrap(width(boxed[0]) - 10), 0, cut)


def _opencode(rows: list[str]) -> Asked | None:
    tail = range(len(rows) - 1, max(len(rows) - 9, -1), -1)
    at = next((at for at in tail if "Allow once  " in rows[at] or "esc dismiss" in rows[at]), None)
    if at is None or any(shell.PROMPT.match(row) for row in rows[at:]):
        return None
    if "enter confirm" in rows[at]:
        rows = [clip(row, rows[at].index("enter confirm") + 16) for row in rows]  # Without the sidebar.
    top = at
    while top > 0 and rows[top - 1].startswith("  ┃"):
        top -= 1
    own = [("   " + row[3:]).rstrip() for row in rows[top:at]]
    text = flat(own)
    if "Allow once" not in rows[at]:
        title = next((row.strip() for row in own if row), "A question")
        return Asked("opencode", "dialog", Dialog(title, remedy=_ANY_REMEDY), text)
    if top > 0 and shell.PROMPT.match(rows[top - 1]):
        return None
    if not text.startswith("△ Permission required") and "Reject" not in rows[at]:
        return None
    request = _opencode_request(own, max(map(width, rows[-_SCREEN_ROWS_MAX:])))
    # The selection shows only as a colour. It opens on "Allow once".
    return Asked("opencode", "permission", _permission(request, ("Enter",), True), text)


def _opencode_request(own: list[str], cols: int) -> _Request:
    rows = _trimmed(own)
    if len(rows) < 2 or "△ Permission required" not in rows[0]:
        return _Request("Permission required")
    gap = rows.index("") if "" in rows else len(rows)
    title = flat(rows[1:gap]).lstrip("#→← ")
    if rows[1].lstrip().startswith("→ Edit "):
        return _edit("Edit", [rows[1].lstrip().removeprefix("→ Edit "), *rows[2:gap]])
    body = rows[gap + 1 :]
    if not body or not body[0].startswith("     $ ") or not rows[1].lstrip().startswith("# "):
        return _Request(title)
    height = len(own) - own.index(body[0]) - 2
    wrap = Wrap(max(cols - 3, *map(width, body)), PROGRAMS["opencode"].breaks_after, slack_cols=4)
    text = wrap.unwrap(body, 5)[2:]
    whole = len(body) == 1 and height <= 1 and not text.startswith("edit ")
    return _Request(title, text, whole, cut=height >= _OPENCODE_ROWS_SHOWN)
