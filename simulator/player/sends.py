"""What a `terminals send` does to an agent: a message, keys, or an answer to the dialog that is open."""

import re
from typing import Literal, NamedTuple

from ...actors.agents.reading import Dialog
from .calls import Words

Intent = Literal["message", "approve", "deny", "keys"]

_REAL_KEY = re.compile(r"\x1b\[201~(.+)\x1b\[200~", re.S)
"""On 1.24 this leaves the paste, so the key arrives as a key."""
_KEYS = {
    **dict.fromkeys(("enter", "return", "\r"), "Enter"),
    **dict.fromkeys(("esc", "escape", "\x1b"), "Escape"),
    **dict.fromkeys(("down", "\x1b[b"), "Down"),
    **dict.fromkeys(("up", "\x1b[a"), "Up"),
}
_WRAPPED = re.compile(
    r"Coordinator: '(?:\[turn \d+\] )?(?:A person \w+: )?(.*?)(?: Then end your reply .*)?'", re.S
)


class Typed(NamedTuple):
    text: str = ""
    keys: tuple[str, ...] = ()
    """With neither, a pasted control character, on which no dialog acts."""


def typed_by(words: Words) -> Typed:
    if "keys" in words.flags:
        return Typed(keys=tuple(_key(name) for name in words.flag("keys").split(",")))
    text, enter = words.flag("text"), () if "no-submit" in words.flags else ("Enter",)
    if real := _REAL_KEY.fullmatch(text):
        return Typed(keys=(_key(real[1]), *enter))
    if text == " " and not enter:
        return Typed(keys=("space",))
    if text and (text[0].isprintable() or text[0].isspace()):
        return Typed(text)
    return Typed(keys=enter)


def _key(name: str) -> str:
    return _KEYS.get(name.lower(), name)


def intent_of(typed: Typed, dialog: Dialog | None) -> Intent:
    """Only what provably approves once is an approval. Text is none, even if its Enter had that effect."""
    if typed.text and dialog is None:
        return "message"
    if dialog is None or not typed.keys:
        return "keys"
    keys = typed.keys
    if dialog.accept_keys and keys in (dialog.accept_keys, (*dialog.accept_keys, "Enter")):
        return "approve"
    if dialog.enter_accepts and keys in (("Enter",), ("1",), ("1", "Enter")):
        return "approve"
    return "deny" if keys == dialog.refuse_keys or keys[0] in ("Escape", "n") else "keys"


def said_in(text: str) -> str:
    """Without the wrapping that makes a message safe for a shell."""
    found = _WRAPPED.fullmatch(text)
    return found[1].strip() if found else text
