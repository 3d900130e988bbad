"""Which completed tasks a repair has in its hands, and whose checks judge it.

In a conflict they are the tasks of either side that changed a conflicted file. In a clash nothing shows who
the other party is, so they are the tasks that are being landed and all that have landed.

A task's checks speak for its work as it left it. Once a task that builds on it has changed the same files,
they may rightly fail, and the later task's checks take their place.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from ...protocol.repository import Involved, Merged
from ..state import CoordinatorState


def in_conflict(state: CoordinatorState, merged: Merged, order: Sequence[str]) -> tuple[Involved, ...]:
    """`order` has the tasks as they were being merged, the one that conflicted among them."""
    at = next((at for at, id in enumerate(order) if state.tasks[id].commit == merged.culprit), None)
    if at is None:  # It is a shared workspace's own merge commit.
        ours, theirs = _held_by(state, order), set[str]()
    else:
        ours, theirs = _held_by(state, order[:at]), _held_by(state, order[at : at + 1])
    merging, conflicts = ours | theirs, set(merged.conflicts)
    touching = {id for id in merging if not conflicts.isdisjoint(_files(state, id))}
    if at is not None and not touching - ours:  # As when a file meets a folder, or an earlier repair's work.
        touching.add(order[at])
    return tuple(
        _involved(state, id, merging, "ours" if id not in theirs else "both" if id in ours else "theirs")
        for id in state.tally.completed
        if id in touching
    )


def in_clash(state: CoordinatorState, tasks: Sequence[str]) -> tuple[Involved, ...]:
    merging = dict.fromkeys((*tasks, *reversed(state.begun_integration.landed)))
    return tuple(_involved(state, id, merging, None) for id in merging)


def merged_for(state: CoordinatorState, dependent: str) -> list[str]:
    """The tasks whose commits make up its start, in the order in which they are merged."""
    task = state.tasks[dependent].task
    by_commit = {
        state.tasks[id].commit: id for id in state.tally.completed if not state.tasks[id].task.read_only
    }
    sources = (source.commit for parent in task.after for source in state.tasks[parent].output_commits)
    return list(
        dict.fromkeys((*_earlier_in_workspace(state, dependent), *map(by_commit.__getitem__, sources)))
    )


def _held_by(state: CoordinatorState, tasks: Iterable[str]) -> set[str]:
    """These tasks, and all whose work they started from."""
    held, queue = set[str](), list(tasks)
    for id in queue:
        if id not in held:
            held.add(id)
            queue += (*state.tasks[id].task.after, *_earlier_in_workspace(state, id))
    return {id for id in held if not state.tasks[id].task.read_only}


def _earlier_in_workspace(state: CoordinatorState, id: str) -> list[str]:
    row = state.tasks[id]
    if row.task.workspace is None:
        return []
    completed = state.tally.completed
    earlier = completed[: completed.index(id)] if row.commit else completed
    return [each for each in earlier if state.tasks[each].task.workspace == row.task.workspace]


def _files(state: CoordinatorState, id: str) -> tuple[str, ...]:
    evidence = state.tasks[id].evidence
    return evidence.files if evidence else ()


def _involved(
    state: CoordinatorState, id: str, merging: Collection[str], side: Literal["ours", "theirs", "both"] | None
) -> Involved:
    row = state.tasks[id]
    assert row.evidence is not None
    later = _reworking(state, id, merging)
    # The later task may have the very same checks, as with a project's one test command.
    checks = {check.run for check in row.task.checks}
    taken_over = {check.run for each in later for check in state.tasks[each].task.checks}
    checked = bool(checks) and (not later or checks <= taken_over)
    return Involved(id, row.evidence.start, row.evidence.commit, row.evidence.files, checked, side)


def _reworking(state: CoordinatorState, id: str, merging: Collection[str]) -> list[str]:
    """The tasks in the merge that build on this one, and changed a file of its."""
    row, files = state.tasks[id], set(_files(state, id))
    later, queue = set[str](), list(row.node.children)
    if row.task.workspace is not None:
        completed = state.tally.completed
        after = completed[completed.index(id) + 1 :]
        queue += (each for each in after if state.tasks[each].task.workspace == row.task.workspace)
    for each in queue:
        if each not in later:
            later.add(each)
            queue += state.tasks[each].node.children
    return [each for each in merging if each in later and not files.isdisjoint(_files(state, each))]
