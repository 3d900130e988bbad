"""A repair in words, the same in every view. They say what segue verified, never what was claimed."""

from collections.abc import Sequence

from ....actors.engine.summary import RepairSummary
from ..phrasing import listed, short
from ..text import counted, one_line
from .outcomes import checks_outcome

_LISTED_MAX = 10


def repair_subject(repair: RepairSummary) -> str:
    what = f"conflict in {listed(repair.conflicts, 3)}" if repair.kind == "conflict" else "clash"
    between = f" between {listed(repair.tasks, 4)}" if repair.tasks else ""
    return f"{what}{between}, for {repair.dependent or 'the integration'}"


def repair_outcome(repair: RepairSummary) -> str:
    if repair.commit is None:
        return repair.status.replace("_", " ") + (f": {repair.reason}" if repair.reason else "")
    parts = [
        f"accepted at {short(repair.commit)}",
        checks_outcome(repair.verified.checks if repair.verified else []),
    ]
    approving = [each.reviewer for each in repair.reviews if each.approved and each.commit == repair.commit]
    return ", ".join([*parts, *([f"approved by {' and '.join(approving)}"] if approving else [])])


def repair_line(repair: RepairSummary) -> str:
    return one_line(f"Repair {repair.id} ({repair_subject(repair)}): {repair_outcome(repair)}")


def repair_lines(repairs: Sequence[RepairSummary]) -> list[str]:
    """Of many repairs, only the latest."""
    earlier = len(repairs) - _LISTED_MAX
    lead = [f"… {counted(earlier, 'earlier repair')}, which `segue report` lists"] if earlier > 0 else []
    return [*lead, *map(repair_line, repairs[-_LISTED_MAX:])]


def concerns(repair: RepairSummary, task: str) -> bool:
    return task == repair.dependent or task in repair.tasks
