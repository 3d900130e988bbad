"""What a merge job needs to know to land its batch as a line of commits."""

from ...policy import commit_messages
from ...protocol.repository import Landing, Line
from ..state import CoordinatorState
from ..tasks.state import TaskRow
from .state import CatchUp


def for_batch(state: CoordinatorState, tasks: tuple[str, ...], catch_up: CatchUp | None) -> Line | None:
    """None when the branch takes the merges as they are."""
    integration = state.begun_integration
    if state.plan.integration.history == "merges":
        return None
    parent = integration.extension or integration.head or state.base
    landings = tuple(_landing(state.tasks[id]) for id in tasks)
    onto, rewrite = (catch_up.source.commit, catch_up.rewrite) if catch_up else (None, False)
    return Line(parent.commit, holds(state), landings, onto, rewrite)


def holds(state: CoordinatorState) -> tuple[str, ...]:
    """The checked merge whose work the branch has, though not as an ancestor."""
    evidence = state.begun_integration.evidence
    return (evidence.commit,) if evidence is not None and evidence.linear is not None else ()


def _landing(row: TaskRow) -> Landing:
    evidence, report = row.evidence, row.claim and row.claim.report
    assert evidence is not None
    reviewer = row.reviews[-1].reviewer if row.reviews and row.reviews[-1].approved else None
    subjects = commit_messages.subjects(row.task, report, evidence.files)
    return Landing(
        evidence.start, evidence.commit, subjects, commit_messages.body(row.task, report, evidence, reviewer)
    )
