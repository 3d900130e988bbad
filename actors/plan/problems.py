"""What is wrong with a plan: collected as it is read, and reported all at once."""

import difflib
from collections.abc import Callable, Iterable, Sequence

from ..errors import SegueError
from ..record import Record
from ..text import first_few
from .limits import PROBLEMS_MAX

Where = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

_GUESSES_MAX = 25
_LISTED_MAX = 5


class Problem(Record, frozen=True):
    file: str
    line: int | None
    key: str
    message: str
    suggestion: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        head = ": ".join(part for part in (place, self.key, self.message) if part)
        return f"{printable(head)}\n  {printable(self.suggestion)}"


class PlanError(SegueError):
    def __init__(self, problems: Sequence[Problem], *, cut: bool = False) -> None:
        self.problems = tuple(problems)
        more = f"There are more problems than these {len(problems)}." if cut else ""
        super().__init__("\n".join(map(str, problems)), more)


class InvalidError(Exception):
    """One bad value, raised by code that does not know where the value stands."""

    def __init__(self, message: str, suggestion: str) -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion


class Problems:
    """The collector. Lines are looked up only when there is something to report."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.lines: Callable[[], dict[Where, int]] = dict
        self._found: dict[tuple[Where, str], tuple[str, int | None]] = {}
        self._guesses = 0

    def add(self, where: Where, message: str, suggestion: str, line: int | None = None) -> None:
        if len(self._found) == PROBLEMS_MAX and (where, message) not in self._found:
            raise self._error(cut=True)
        self._found.setdefault((where, message), (suggestion, line))

    def fatal(self, where: Where, message: str, suggestion: str, line: int | None = None) -> PlanError:
        """The error to raise when reading cannot go on."""
        self.add(where, message, suggestion, line)
        return self._error()

    def raise_any(self) -> None:
        if self._found:
            raise self._error()

    def guess(self, word: str, choices: Iterable[str], otherwise: str) -> str:
        """A "Did you mean" for `word`. Each one searches all choices, so only the first few are made."""
        self._guesses += 1
        return did_you_mean(word, choices, otherwise) if self._guesses <= _GUESSES_MAX else otherwise

    def _error(self, cut: bool = False) -> PlanError:
        lines = self.lines()
        problems = [
            Problem(self.file, line or _nearest_line(lines, where), _spell(where), message, suggestion)
            for (where, message), (suggestion, line) in self._found.items()
        ]
        return PlanError(sorted(problems, key=lambda problem: problem.line or 0), cut=cut)


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word[:80].casefold(), folded, n=1)
    return f"Did you mean {quoted(folded[close[0]])}?" if close else otherwise


def quoted(text: str) -> str:
    return f'"{printable(text[:77] + "..." if len(text) > 80 else text)}"'


def listed(texts: Sequence[str]) -> str:
    return first_few([quoted(text) for text in texts], _LISTED_MAX)


def printable(text: str) -> str:
    """A plan's text cannot steer the terminal that shows an error, nor hide in it."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _nearest_line(lines: dict[Where, int], where: Where) -> int | None:
    return next((lines[where[:end]] for end in range(len(where), -1, -1) if where[:end] in lines), None)


def _spell(where: Where) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in where)[1:]
