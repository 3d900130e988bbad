"""Finds what a repair has lost of the work that it was to bring together.

Checks cannot show this for a task that has none, or whose test went the same way as its code. So lines are
compared. A repair may reword a line, join two into one, or move one to another file that it changes. A line
therefore survives if the words that its task brought to it are all in one line of the result, or half of them
are in a line that the repair wrote. Lines that a later task had already replaced are not the repair's doing.

In a conflicted file, a block of a task's lines is lost when half of them are. Any other file is the repair's
to rework, and counts only when nothing of the task is left in it, and nothing new has taken its place.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ..protocol.repository import FindDropped, Involved, Loss

Read = Callable[[str, str], str | None]
"""Gives a file's text by commit and path, or None where there is no such file."""

_SAMPLE_CHARS_MAX = 120
_WORD = re.compile(r"\w+")
_OPERATOR = re.compile(r"[^\w\s,;]")


class _Result(NamedTuple):
    lines: dict[str, set[str]]
    """By path."""
    written: set[str]
    """The lines that the repair itself put anywhere."""


def versions_needed(question: FindDropped) -> list[tuple[str, str]]:
    wanted = set(question.paths)
    of_repair = ((commit, path) for path in question.paths for commit in _commits(question, path))
    of_tasks = (
        (commit, path)
        for work in question.involved
        for path in work.files
        if path in wanted
        for commit in (work.start, work.commit)
    )
    return list(dict.fromkeys((*of_repair, *of_tasks)))


def losses(question: FindDropped, read: Read) -> tuple[Loss, ...]:
    lines = {path: set(_lines(read(question.commit, path))) for path in question.paths}
    written = {line for path in lines for line in lines[path] - set(_lines(read(question.start, path)))}
    result = _Result(lines, written)
    found = (
        _loss(question, read, result, work, path)
        for work in question.involved
        for path in work.files
        if path in lines
    )
    return tuple(filter(None, found))


def _commits(question: FindDropped, path: str) -> tuple[str, ...]:
    return question.start, question.commit, *_sides(question, path)


def _sides(question: FindDropped, path: str) -> tuple[str, ...]:
    """The file's versions before the repair."""
    return (f"{question.start}^1", f"{question.start}^2") if path in question.conflicts else (question.start,)


def _loss(question: FindDropped, read: Read, result: _Result, work: Involved, path: str) -> Loss | None:
    old, new = read(work.start, path), read(work.commit, path)
    texts = [read(commit, path) for commit in _sides(question, path)]
    if new is None:
        is_back = None in texts and read(question.commit, path) is not None
        return Loss(work.task, path, whole=True) if is_back else None
    before, sides = set(_lines(old)), [set(_lines(text)) for text in texts]
    removed = before - set(_lines(new))
    present = set[str]().union(*sides)
    shared = present.intersection(*sides) if len(sides) > 1 else set[str]()
    blocks = list(_blocks(_lines(new), present - shared - before))
    if not blocks:
        absent = {line for line in removed if any(line not in side for side in sides)}
        return Loss(work.task, path, whole=True) if absent and absent <= result.lines[path] else None
    survives = _survival(result, path, before, removed)
    gone = [[line for line in block if not survives(line)] for block in blocks]
    whole = gone == blocks
    lost = [lines for lines, block in zip(gone, blocks, strict=True) if 2 * len(lines) >= len(block)]
    reworked = result.lines[path] - present - before
    is_lost = bool(lost) if path in question.conflicts else whole and not reworked
    if is_lost:
        return Loss(work.task, path, whole, lost[0][0][:_SAMPLE_CHARS_MAX])
    return None


def _survival(result: _Result, path: str, before: set[str], removed: set[str]) -> Callable[[str], bool]:
    replaced = {part for line in removed for part in _parts(line)}
    newer = [_parts(line) for line in result.lines[path] - before]
    written = [set(_WORD.findall(line)) for line in result.written]

    def survives(line: str) -> bool:
        if line in result.lines[path] or line in result.written:
            return True
        brought = (_parts(line) - replaced) or _parts(line)
        words = {part for part in brought if _WORD.match(part)}
        return any(brought <= parts for parts in newer) or any(
            2 * len(words & others) >= len(words) > 0 for others in written
        )

    return survives


def _blocks(lines: Iterable[str], own: set[str]) -> Iterator[list[str]]:
    return (list(block) for is_own, block in groupby(lines, own.__contains__) if is_own)


def _parts(line: str) -> set[str]:
    return {*_WORD.findall(line), *_OPERATOR.findall(line)}


def _lines(text: str | None) -> list[str]:
    """Those that say something, without their layout."""
    return [" ".join(line.split()) for line in (text or "").split("\n") if _WORD.search(line)]
