"""What an installed CLI can do, from its `schema` or its help texts. A version number is never evidence."""

import re
from collections.abc import Collection, Iterator

import msgspec

from ...protocol.sessions import Feature

HELP_TOPICS: tuple[tuple[str, ...], ...] = ((), ("terminals",), ("agents",), ("agents", "create"))
"""`schema` is older than every feature that these texts could miss."""

_NEEDS: dict[Feature, tuple[str, ...]] = {
    "workspaces": ("workspaces",),
    "terminals": ("terminals list", "terminals read", "terminals send", "terminals close"),
    # The lock on token refreshes shows nowhere, but is as old as this command.
    "parallel": ("agents wait",),
    "keys": ("terminals send --keys",),
    "model": ("agents create --model",),
    "hints": ("snapshot",),
    "agent_wait": ("agents wait",),
    "send_wait": ("terminals send --wait", "terminals send --until"),
    "transcript": ("agents read",),
    "explain": ("agents explain",),
    "terminal_wait": ("terminals wait",),
    "notifications": ("notifications",),
    "panes": ("panes",),
    "pages": ("pages",),
    "hosts_add": ("hosts add",),
    "attach": ("terminals attach",),
}

_HELP_ENTRY = re.compile(r"^ {2,4}(?:-\w, )?((?:--)?[a-z][a-z-]*)(?: \([a-z, ]+\)| <[^>]+>|, -\w)?  ", re.M)


class _Option(msgspec.Struct):
    name: str


class _Command(msgspec.Struct):
    path: tuple[str, ...]
    options: tuple[_Option, ...] = ()
    commands: "tuple[_Command, ...]" = ()


class Schema(msgspec.Struct):
    commands: tuple[_Command, ...]


def features_in_schema(schema: Schema) -> tuple[Feature, ...]:
    return _features(frozenset(_spellings(schema.commands)))


def features_in_help(topic: tuple[str, ...], text: str) -> tuple[Feature, ...]:
    return _features([" ".join((*topic, entry)) for entry in _HELP_ENTRY.findall(text)])


def _spellings(commands: tuple[_Command, ...]) -> Iterator[str]:
    for command in commands:
        path = " ".join(command.path)
        yield path
        yield from (f"{path} --{option.name}" for option in command.options)
        yield from _spellings(command.commands)


def _features(offered: Collection[str]) -> tuple[Feature, ...]:
    return tuple(feature for feature, needs in _NEEDS.items() if all(need in offered for need in needs))
