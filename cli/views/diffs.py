"""A diff as `watch` and the page show it."""

from collections.abc import Iterator
from typing import Literal

from ...actors.operations.report.changes import Change, Excerpt
from ...actors.policy.command_lines import command_line
from ..output import visible

Kind = Literal["file", "hunk", "added", "removed", "same"]

FILES_MAX = 200
_SIGNS: dict[str, Kind] = {"+": "added", "-": "removed", "@": "hunk"}


def rows_of(excerpt: Excerpt) -> Iterator[tuple[Kind, str]]:
    """A removed line can look like a file's heading, so only its place tells what a line is."""
    in_heading = False
    for line in excerpt.lines:
        in_heading = line.startswith("diff --git ") or (in_heading and not line.startswith("@@"))
        if not in_heading:
            yield _SIGNS.get(line[:1], "same"), visible(line.removesuffix("\r"))
        elif not line.startswith(("index ", "--- ", "+++ ")):
            yield "file", visible(line)


def diff_line(run: str, change: Change) -> str:
    return command_line("diff", run, *filter(None, [change.task]))
