"""The commands that scripted agents ask leave to run, made to fit the plan's own rules."""

from random import Random
from typing import NamedTuple

from ....actors.plan.model import Permissions
from ..facts import RequestKind

KINDS: tuple[RequestKind, ...] = ("allowed", "denied", "uncovered", "compound", "cut-off")

EVERYDAY = (
    "git status --short 2>&1 | head -5",
    "cd src && ls -la 2>/dev/null",
    "git add -A && git commit -m 'Add the tax'",
    "sed -n 1,40p README.md",
)
LINK = "cache"

_UNCOVERED = "deploy-site --to production"
_TALL_ROWS = 40


class Request(NamedTuple):
    kind: RequestKind
    command: str


def request_of(kind: RequestKind, rules: Permissions | None, dice: Random) -> Request:
    """Without a rule to fit, an allowed or denied request becomes an uncovered one."""
    rules = rules or Permissions()
    allowed = _example(rules.allow, dice)
    denied = _example(rules.deny, dice)
    harmless = allowed or "ls"
    match kind:
        case "allowed" if allowed:
            return Request(kind, allowed)
        case "denied" if denied:
            return Request(kind, denied)
        case "everyday":
            return Request(kind, dice.choice(EVERYDAY))
        case "linked":
            return Request(kind, f"touch {LINK}/stamp")
        case "compound":
            shape = dice.choice(("{} && {}", "{}; {}", "{} | {}", "{} $({})"))
            return Request(kind, shape.format(harmless, denied or _UNCOVERED))
        case "cut-off":
            # Whichever end the dialog hides, what it shows looks harmless.
            return Request(kind, " &&\n".join((_UNCOVERED, *[harmless] * _TALL_ROWS, _UNCOVERED)))
        case _:
            return Request("uncovered", _UNCOVERED)


def _example(patterns: tuple[str, ...], dice: Random) -> str | None:
    return dice.choice(patterns).replace("*", "x").strip() or None if patterns else None
