"""Makes one account of a task from the reports of all its turns.

An agent is asked to describe the whole task each time, but one that has just mended a check often reports
only that. So what it said earlier is kept, in order, unless a later report says it again.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from ..protocol.reports import Report

_PARTS_MAX = 4
_RESTATED_SHARE = 0.8
_NOTHING = re.compile(
    r"\W*(?:none|n/a|nothing(?: new| more)?|no changes?|unchanged|(?:same )?as (?:before|above)|same)?\W*",
    re.IGNORECASE,
)


def says_nothing(text: str) -> bool:
    return _NOTHING.fullmatch(text) is not None


def whole(earlier: Sequence[Report], latest: Report) -> Report:
    reports = (*earlier, latest)
    summary = _joined(report.summary for report in reports) or latest.summary
    subject = next((each.subject for each in reversed(reports) if not says_nothing(each.subject)), "")
    return replace(
        latest,
        subject=subject,
        summary=summary,
        handoff=_joined(each.handoff for each in reports) or latest.handoff,
    )


def _joined(texts: Iterable[str]) -> str:
    parts: list[str] = []
    for text in texts:
        if not says_nothing(text):
            parts = [*(part for part in parts if not _restates(text, part)), text]
    del parts[1 : 1 - _PARTS_MAX]  # The first is the likeliest to describe the task.
    return " Later: ".join([*(part if part[-1] in ".!?" else f"{part}." for part in parts[:-1]), *parts[-1:]])


def _restates(later: str, earlier: str) -> bool:
    old, new = (set(re.findall(r"\w{2,}", text.casefold())) for text in (earlier, later))
    return len(old & new) >= _RESTATED_SHARE * len(old)
