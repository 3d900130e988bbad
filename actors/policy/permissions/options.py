"""Reads a program's arguments against a list of its harmless options. Any other option is refused.

A list is a string of entries, so an abbreviation of a long option is unknown, and so is a new one:

    -a  --all      takes no value; `-abc` lists three
    -n=            takes a value that is a number, a keyword or a name
    -e=*           takes any text, such as a pattern or a message
    -f=<           takes a file to read
    --color=?      may have a value, but only attached
    -NUM           a count may be given as in `-20`
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from .places import Use, is_outside, is_secret
from .syntax import Word


class NotEverydayError(Exception):
    """Its text says why, when there is more to say than that no rule matches."""


class Arguments(NamedTuple):
    options: dict[str, list[str]]
    operands: list[Word]
    uses: list[Use]
    """The files that the options name."""

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())


def require(holds: object, why: str = "") -> None:
    if not holds:
        raise NotEverydayError(why)


def read(words: Sequence[Word]) -> list[Use]:
    return [Use(word.text, "read", word.is_glob) for word in words if word.text not in ("-", "/dev/null")]


def listed(words: Sequence[Word]) -> list[Use]:
    return [use._replace(access="list") for use in read(words)]


def written(words: Sequence[Word]) -> list[Use]:
    return [Use(word.text, "write", word.is_glob) for word in words]


def as_text(word: Word) -> list[Use]:
    """A glob that was meant as text can still become several words, and all but the first are files."""
    return read([word]) if word.is_glob else []


@cache
def _table(known: str) -> dict[str, str]:
    table: dict[str, str] = {}
    for entry in known.split():
        name, equals, kind = entry.partition("=")
        is_several = not equals and re.fullmatch(r"-\w\w+", name) and name != "-NUM"
        table |= dict.fromkeys(
            (f"-{letter}" for letter in name[1:]) if is_several else (name,), equals + kind
        )
    return table


def parse(words: Sequence[Word], known: str, *, single_dash: bool = False) -> Arguments:
    """With `single_dash`, `-run` is the same as `--run`, as for Go's tools."""
    table, found, rest = _table(known), Arguments({}, [], []), list(reversed(words))
    while rest:
        word = rest.pop()
        if word.text == "--":
            found.operands.extend(reversed(rest))
            break
        if word.text == "-" or not word.text.startswith("-"):
            found.operands.append(word)
        elif re.fullmatch(r"-\d+", word.text) and "-NUM" in table:
            found.options["-NUM"] = []
        elif word.text.startswith("--") or single_dash:
            name, equals, value = word.text.partition("=")
            name = name if name.startswith("--") else f"-{name}"
            _take(found, table, name, Word(value) if equals else None, rest)
        else:
            _take_letters(found, table, word, rest)
    return found


def _take_letters(found: Arguments, table: dict[str, str], word: Word, rest: list[Word]) -> None:
    require(not word.is_glob)
    for at, letter in enumerate(word.text[1:], 2):
        if table.get(f"-{letter}"):
            value = word.text[at:]
            require(not value.startswith("=") or table[f"-{letter}"] == "=*")  # Some drop the sign.
            _take(found, table, f"-{letter}", Word(value) if value else None, rest)
            return
        _take(found, table, f"-{letter}", None, rest)


def _take(found: Arguments, table: dict[str, str], name: str, value: Word | None, rest: list[Word]) -> None:
    kind = table.get(name)
    require(kind is not None and (kind or value is None), f"`{name}` is not an everyday option")
    values = found.options.setdefault(name, [])
    if value is None and kind not in ("", "=?"):
        require(rest)
        value = rest.pop()
        # Should another version of the program take no value here, this word must do no harm either.
        require(not re.match(r"--?[A-Za-z]", value.text))
    if value is None:
        return
    values.append(value.text)
    found.uses.extend(read([value]) if kind == "=<" else as_text(value))
    if kind in ("=", "=?"):
        for part in re.split(r"[,:={}]", value.text):
            require(not is_outside(part) and not is_secret(part), f"`{value.text}` is no everyday value")
