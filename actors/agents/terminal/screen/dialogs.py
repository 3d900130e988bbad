"""Reads the open dialog of a built-in program: what it asks, and which keys answer it."""

import re

from ...program import Program
from ...programs import PROGRAMS
from ...reading import Dialog
from ...rows import flat
from ...screen_layout import shell
from ...screen_layout.dialogs import ANY_REMEDY, Asked, KnownDialog, permission_dialog, screen_cols
from ...screen_layout.menus import Menu
from .notices import named_trouble, says_limit

_TRUST_QUESTION = re.compile(
    r"trust (?:this|the files in this) (?:folder|repository)|you trust", re.IGNORECASE
)
_LOGIN = re.compile(r"use this API key|login method|Sign in with|Login with|you like to authenticate")
_BORDERS = " │╭╮╰╯─╌"
_MENU_ROWS_MAX = 40
_KNOWN_DIALOGS = [known for program in PROGRAMS.values() for known in program.screen.known_dialogs]


def find_dialog(rows: list[str], cols: int | None) -> tuple[Program, Asked] | None:
    if found := _find_menu(rows):
        return found[0], _read_menu(*found, cols or screen_cols(rows))
    for program in PROGRAMS.values():
        if asked := program.screen.dialog_without_menu(rows):
            return program, asked
    return None


def known_dialog(text: str) -> KnownDialog | None:
    return next((known for known in _KNOWN_DIALOGS if known.words in text), None)


def _find_menu(rows: list[str]) -> tuple[Program, Menu] | None:
    for at in range(len(rows) - 1, max(len(rows) - _MENU_ROWS_MAX, 0) - 1, -1):
        for program in PROGRAMS.values():
            layout = program.screen
            if layout.menu_cursor and (cursor := layout.menu_cursor.match(rows[at])):
                menu = layout.menu_at(rows, at, cursor.end())
                return menu and (program, menu)
        if shell.PROMPT.match(rows[at]):
            return None
    return None


def _read_menu(program: Program, menu: Menu, cols: int) -> Asked:
    own = program.screen.dialog_rows(menu)
    text = flat([row.strip(_BORDERS) for row in own])
    request = program.screen.read_request(menu, own, cols)
    if request is None:
        return _read_other_menu(program, menu, own, text)
    once = menu.find(program.screen.approve_once)
    keys = () if once is None else menu.keys_for(once)
    return Asked("permission", permission_dialog(request, keys, once == menu.selected), text)


def _read_other_menu(program: Program, menu: Menu, own: list[str], text: str) -> Asked:
    lines = [line for row in own if (line := row.strip(_BORDERS))]
    title = lines[0] if lines else "A menu"
    trust = menu.find(program.screen.trust_option)
    if trust is not None and _TRUST_QUESTION.search(text):
        remedy = f"Run `{program.executable}` yourself once in this repository on that host, and trust it."
        keys = menu.keys_to(trust) if program.screen.trust_takes_keys else ()
        dialog = Dialog(title, keys, enter_accepts=keys == ("Enter",), remedy=remedy)
        return Asked("trust", dialog, text)
    if known := known_dialog(text):
        return Asked(known.state, Dialog(title, remedy=known.remedy), text)
    questions_the_user = any(label.startswith(("Type something", "Enter a custom")) for label in menu.labels)
    if not questions_the_user:
        if _LOGIN.search(flat([text, *menu.labels])):
            return Asked("auth", Dialog(title, remedy=f"To log in, {program.login}."), text)
        waits = any(label.startswith(("Keep trying", "Stop")) for label in menu.labels)
        if (waits and named_trouble(text) == "limit") or says_limit(flat([text, *menu.labels])):
            # The time of the reset may be in the notice above the menu.
            above = flat([row for row in menu.above[: len(menu.above) - len(own)] if row][-2:])
            above = above if named_trouble(above) == "limit" else ""
            return Asked("limit", Dialog(title, refuse_keys=("Escape",)), flat([above, text]))
    question = next((line for line in reversed(lines) if line.endswith("?")), title)
    return Asked("dialog", Dialog(question, remedy=ANY_REMEDY), text)
