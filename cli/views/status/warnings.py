"""A run's warnings in words. A text may hold a command, so it is never wrapped, cut or respaced."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ....actors.engine.summary import RunSummary
from ....actors.policy.command_lines import shell_line
from ....actors.protocol.values import RunWarning
from ..phrasing import brief, listed
from ..text import counted, one_line, quoted_lines

LISTED_MAX = 10
_PATHS_NAMED_MAX = 8
_PATH_CHARS_MAX = 200


class Raised(NamedTuple):
    warning: RunWarning
    task: str | None
    """None is the run as a whole."""

    @property
    def title(self) -> str:
        return one_line(f"Warning about {self.task or 'the run'} ({self.warning.kind})")


def raised_in(summary: RunSummary) -> list[Raised]:
    tasks = {warning: task.id for task in summary.tasks for warning in task.warnings}
    return [Raised(warning, tasks.get(warning)) for warning in summary.warnings]


def paths_line(warning: RunWarning) -> str:
    paths = [brief(path, _PATH_CHARS_MAX) for path in warning.paths]
    return f"Paths: {listed(paths, _PATHS_NAMED_MAX)}" if paths else ""


def warning_text(raised: Raised) -> str:
    """Indented without a bar, which would be copied along with a command."""
    body = [*quoted_lines(raised.warning.text, "  "), *quoted_lines(paths_line(raised.warning), "  ")]
    return "\n".join([f"{raised.title}:", *body])


def kinds_in_brief(warnings: Iterable[RunWarning]) -> str:
    kinds = Counter(warning.kind for warning in warnings)
    return one_line(f"{counted(kinds.total(), 'warning')} ({listed(list(kinds), 3)})")


def warning_paragraphs(raised: Sequence[Raised], run: str) -> list[str]:
    """Of too many, the kinds take turns, so that a flood of one cannot hide another."""
    seen = Counter[str]()
    turns: list[int] = []
    for each in raised:
        seen[each.warning.kind] += 1
        turns.append(seen[each.warning.kind])
    order = sorted(range(len(raised)), key=turns.__getitem__)
    paragraphs = [warning_text(raised[index]) for index in sorted(order[:LISTED_MAX])]
    if rest := [raised[index].warning for index in order[LISTED_MAX:]]:
        report = shell_line(("segue", "report", run))
        paragraphs.append(f"… and another {kinds_in_brief(rest)}. For all of them: {report}")
    return paragraphs
