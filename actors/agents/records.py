"""What a program's own records say of the tokens that it has used. `actors/metering` finds and reads them.

A record is a list of JSON entries that only grows. Each reply of the model has an id there, so one that is
written twice, or again by a resumed session, is counted once. A session is known as a job's by its first
words, since every prompt opens with its launch's token.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from ..protocol.usage import Usage
from .hook_events import Json, as_table, as_text

USAGE_FILE, PRICE_FILE = "usage", "price"
"""In a launch's own folder: for a program that keeps no such record, and for one that has no price in it."""
_OPENING = re.compile(r"\s*\[segue (\S+)\]")
_COUNT_MAX = 10**15


class Reply(NamedTuple):
    """The counts are those of `Usage`."""

    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cache_writes: int = 0
    """Of the input."""
    hour_cache_writes: int = 0
    """Of those: kept for an hour, at a higher price."""
    cost_usd: float | None = None
    """By the program."""

    @property
    def usage(self) -> Usage:
        return Usage(self.input_tokens, self.output_tokens, self.cached_tokens, self.cost_usd)


@dataclass(slots=True)
class Session:
    """What one file holds. A subagent's bears the id of the session that it serves."""

    id: str = ""
    place: str | None = None
    """Its folder, as `Records.place` spells one. None while the record has not said."""
    launches: dict[str, float] = field(default_factory=dict[str, float])
    """By token: the program's running cost when that launch took the session up."""
    replies: dict[str, Reply] = field(default_factory=dict[str, Reply])
    is_mid_turn: bool = False
    notes: Json = field(default_factory=Json)
    """What the program's reader must remember between entries."""

    def heard(self, content: object, cost_so_far: float = 0.0) -> None:
        """A user's message: a text, or parts that have one."""
        self.is_mid_turn = True
        for part in cast(list[object], content) if isinstance(content, list) else ({"text": content},):
            if opening := _OPENING.match(as_text(as_table(part).get("text")) or ""):
                self.launches.setdefault(opening[1], cost_so_far)


class OwnPrice(NamedTuple):
    cost_usd: float
    is_behind: bool


class Search(NamedTuple):
    env: Mapping[str, str]
    """Escaped for a glob."""
    workspace: str
    days: Iterable[str]
    """Since the run began, as 2030/12/31."""
    named: tuple[str, ...]
    """The session's id, if it is known. Escaped too."""

    def folder(self, variable: str, in_home: str) -> str:
        return self.env.get(variable) or f"{self.env.get('HOME', '')}/{in_home}"


class Records(ABC):
    query: str | None = None
    """For an SQLite file: gives `session, entry, updated` for `:place`, of all that is updated `:since`."""

    @abstractmethod
    def patterns(self, search: Search) -> Iterable[str]:
        """Globs for the files that may hold a session in the workspace."""

    @abstractmethod
    def read(self, session: Session, entry: Json) -> None: ...

    def place(self, workspace: str) -> str:
        return workspace

    def needs_listing(self, model: str) -> bool:
        """Whether replies will bear this very name, and no price of the program's own."""
        return False

    def own_price(self, session: Session, told: Callable[[str], Json]) -> OwnPrice | None:
        """For a program that prices only a whole session. `told` gives a launch's `PRICE_FILE`."""
        return None


def as_amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < _COUNT_MAX else None


def as_count(value: object) -> int | None:
    return None if (amount := as_amount(value)) is None else int(amount)


def counts(table: object, *names: str) -> list[int]:
    """Programs leave out what is zero."""
    return [as_count(as_table(table).get(name)) or 0 for name in names]
