"""What agents use up: tokens, and money where it is known. None is unknown, which is not zero."""

from collections.abc import Iterable
from math import floor, log10
from typing import TypeVar

from ..record import Record

_Number = TypeVar("_Number", int, float)
_COST_DIGITS = 9


class Usage(Record, frozen=True):
    """The three counts do not overlap."""

    input_tokens: int | None = None
    """Those that were not read from a cache. Writes to a cache are among them."""
    output_tokens: int | None = None
    """With reasoning."""
    cached_tokens: int | None = None
    """Input that was read from a cache."""
    cost_usd: float | None = None
    estimated: bool = False
    """Some of the cost comes from a price list, not from the program."""
    unpriced: bool = False
    """Some tokens have no known price. `cost_usd` leaves them out."""

    @property
    def tokens(self) -> int | None:
        return _sum((self.input_tokens, self.output_tokens, self.cached_tokens))

    @property
    def lacks_price(self) -> bool:
        return self.unpriced or (self.cost_usd is None and bool(self.tokens))

    def since(self, earlier: "Usage") -> "Usage":
        """For two totals of one meter."""
        cost = _less(self.cost_usd, earlier.cost_usd)
        return Usage(
            _less(self.input_tokens, earlier.input_tokens),
            _less(self.output_tokens, earlier.output_tokens),
            _less(self.cached_tokens, earlier.cached_tokens),
            cost and round(cost, _COST_DIGITS),
            self.estimated,
            self.unpriced,
        )


class Reading(Record, frozen=True):
    """A meter's running total, from a program's own records."""

    meter: str
    total: Usage
    is_behind: bool = False
    """The record lacks the end of the latest turn."""


class Metering(Record, frozen=True):
    """Where to find the records of a job's agent, on this machine."""

    program: str | None
    """None for one that reports its usage itself."""
    token: str
    session: str | None
    workspace: str
    is_alone: bool
    """Only segue's agents work in that workspace."""
    env: dict[str, str]


def total(parts: Iterable[Usage]) -> Usage:
    """Of what is known."""
    parts = list(parts)
    cost = _sum(part.cost_usd for part in parts)
    return Usage(
        _sum(part.input_tokens for part in parts),
        _sum(part.output_tokens for part in parts),
        _sum(part.cached_tokens for part in parts),
        cost and round(cost, _COST_DIGITS),
        any(part.estimated for part in parts),
        any(part.unpriced or (cost is not None and part.lacks_price) for part in parts),
    )


def dollars(amount: float) -> str:
    """Small amounts keep two figures, so that none reads as nothing."""
    digits = 2 if amount >= 0.1 or amount <= 0 else 1 - floor(log10(amount))
    whole, _, fraction = f"{amount:,.{digits}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def _sum(numbers: Iterable[_Number | None]) -> _Number | None:
    known = [number for number in numbers if number is not None]
    return sum(known[1:], known[0]) if known else None


def _less(number: _Number | None, other: _Number | None) -> _Number | None:
    return number if number is None or other is None else number - min(number, other)
