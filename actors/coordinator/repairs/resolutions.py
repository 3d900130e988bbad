"""What accepted repairs offer to later merges. git/resolutions.py applies those that fit."""

from collections.abc import Iterator
from itertools import islice

from ...protocol.repository import MergedStart, Resolution, Reuse
from ..state import CoordinatorState

_OFFERED_MAX = 50
"""Only the latest, since every merge's call carries them."""


def reuse(state: CoordinatorState) -> Reuse | None:
    resolutions = tuple(islice(_resolutions(state), _OFFERED_MAX))
    return (
        Reuse(resolutions[::-1], tuple(islice(_merged_starts(state), _OFFERED_MAX))) if resolutions else None
    )


def _resolutions(state: CoordinatorState) -> Iterator[Resolution]:
    for id, repair in reversed(state.repairs.items()):
        spec = state.jobs[id].spec
        if repair.commit is not None and spec is not None and spec.conflicts:
            yield Resolution(spec.base.commit, repair.commit, spec.conflicts)


def _merged_starts(state: CoordinatorState) -> Iterator[MergedStart]:
    """In a shared workspace a start also holds earlier occupants' work, which may never land."""
    for row in (state.tasks[id] for id in reversed(state.tally.completed)):
        parts = dict.fromkeys(each.commit for id in row.task.after for each in state.tasks[id].output_commits)
        if len(parts) > 1 and row.task.workspace is None and row.evidence is not None:
            yield MergedStart(row.evidence.start, tuple(parts))
