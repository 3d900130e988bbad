"""Moves the integration branch, which is also a branch like any other in a person's repository.

A move is a compare-and-swap. When one is refused, and when a person asks to integrate, the branch is
inspected:

    deleted, rewound   It is put back.
    rewritten          Its commits get a branch of their own, and it is put back.
    extended           The new commits are checked, and are the base of the next landing.
    checked out        It never moves. A question stays open until it is free.

At most one call, a move or an inspection, is under way.
"""

from typing import assert_never

from ...protocol import coordinator_events as events
from ...protocol import layout, question_keys
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.repository import BranchState, InspectBranch, MoveBranch, Operation
from ...protocol.values import Question, RunWarning
from .. import tickets
from ..context import Coordinator
from ..state import CoordinatorState
from .state import Batch, Integration

_RETRY_MS = 15_000
_IN_USE_POLL_MS = 5_000
_REFUSALS_MAX = 3
_CHANGES: dict[str, events.BranchChange] = {"same": "returned", "ahead": "extended", "behind": "rewound"}


def _call(coordinator: Coordinator, ticket: str, operation: Operation) -> None:
    state = coordinator.state
    repository = state.hosts.ready[state.begun_integration.host].repository
    coordinator.decision.effects.append(Operate(ticket, repository, operation))


def warn(coordinator: Coordinator, kind: str, text: str) -> None:
    coordinator.warn(RunWarning(kind, f"The branch {coordinator.state.begun_integration.branch} {text}", ()))


def _saved_as(coordinator: Coordinator, tip: str) -> str:
    return layout.branch(coordinator.state.environment.run, f"_saved-{tip[:10]}")


def _leave_a_tasks_branch(coordinator: Coordinator) -> None:
    """Or the task's unverified commits would pass for a person's, and be kept."""
    state = coordinator.state
    free = layout.integration_branch(state.environment.run, state.jobs)
    if free != state.begun_integration.branch:
        coordinator.emit(events.IntegrationRenamed(free))


def move(coordinator: Coordinator) -> None:
    integration = coordinator.state.integration
    passed = integration and integration.batch and integration.batch.passed
    if integration is None or integration.inspection or passed is None:
        return
    _leave_a_tasks_branch(coordinator)
    tip = integration.tip
    save_as = _saved_as(coordinator, tip) if tip and integration.change == "rewritten" else None
    _call(
        coordinator,
        tickets.MOVE_BRANCH,
        MoveBranch(integration.branch, passed.linear or passed.commit, tip, save_as),
    )


def _last_checked_commit(state: CoordinatorState) -> str:
    return (state.begun_integration.head or state.base).commit


def moved(coordinator: Coordinator, result: object) -> None:
    integration = coordinator.state.begun_integration
    batch = integration.batch
    assert batch is not None and batch.passed is not None
    if not isinstance(result, Failure):
        _say_what_was_kept(coordinator, integration)
        coordinator.emit(events.BatchLanded(batch.passed.linear or batch.passed.commit, batch.tasks))
    elif not result.is_final:
        coordinator.decision.alarm(tickets.MOVE_BRANCH, _RETRY_MS)
    elif batch.refusals < _REFUSALS_MAX:
        coordinator.emit(events.MoveRefused())
        inspect(coordinator)
    else:
        _give_up(coordinator, batch, f"could not be moved: {result.detail}")


def _say_what_was_kept(coordinator: Coordinator, integration: Integration) -> None:
    state, tip = coordinator.state, (integration.tip or "")[:10]
    match integration.change:
        case None | "returned":
            pass
        case "deleted":
            warn(coordinator, "branch-restored", "was deleted, and segue has made it again.")
        case "rewound":
            text = f"was moved back to {tip}, and segue has moved it forward again."
            warn(coordinator, "branch-restored", text)
        case "rewritten":
            text = (
                f"was rewritten, and segue has put its checked work back. What it held at {tip} "
                f"is unchecked, and is saved as the branch {_saved_as(coordinator, tip)}."
            )
            warn(coordinator, "branch-restored", text)
        case "extended":
            has_checks = state.plan.integration.checks
            checks = "the checks pass with them" if has_checks else "there are no checks to run"
            text = (
                f"has commits that segue did not put there. They are kept, and {checks}. To see them:\n"
                f"    git log {_last_checked_commit(state)[:10]}..{tip}"
            )
            warn(coordinator, "branch-extended", text)
        case _:
            assert_never(integration.change)


def _give_up(coordinator: Coordinator, batch: Batch | None, problem: str) -> None:
    if batch is not None and batch.tasks:
        coordinator.emit(events.LeftOut(dict.fromkeys(batch.tasks, f"The integration branch {problem}")))
        return
    warn(coordinator, "branch-stuck", problem)
    if batch is not None:
        caught_up = events.CatchUpFailed(f"The branch {problem}")
        coordinator.emit(caught_up if batch.catch_up else events.BaseChecked(passes=True))


def inspect(coordinator: Coordinator) -> None:
    state = coordinator.state
    _leave_a_tasks_branch(coordinator)
    coordinator.emit(events.BranchInspection("running"))
    inspection = InspectBranch(state.begun_integration.branch, _last_checked_commit(state))
    _call(coordinator, tickets.INSPECT_BRANCH, inspection)


def inspect_again(coordinator: Coordinator) -> None:
    state = coordinator.state
    if state.integration is not None and state.integration.inspection in ("retrying", "in_use"):
        inspect(coordinator)


def inspect_if_due(coordinator: Coordinator) -> None:
    state = coordinator.state
    stage = state.begun_integration.inspection
    if stage == "due" or (stage == "in_use" and not state.questions.is_open(question_keys.BRANCH_IN_USE)):
        inspect(coordinator)


def inspected(coordinator: Coordinator, found: object) -> None:
    state = coordinator.state
    integration = state.begun_integration
    if state.run.cancelled:
        abandon(coordinator)
    elif isinstance(found, Failure) and not found.is_final:
        coordinator.emit(events.BranchInspection("retrying"))
        coordinator.decision.alarm(tickets.INSPECT_BRANCH, _RETRY_MS)
    elif isinstance(found, Failure):
        _end_inspection(coordinator)
        _give_up(coordinator, integration.batch, f"could not be read: {found.detail}")
    else:
        assert isinstance(found, BranchState), found
        _follow(coordinator, integration, found)


def _follow(coordinator: Coordinator, integration: Integration, found: BranchState) -> None:
    change = _change(integration, found)
    waits_to_move = integration.batch is not None and integration.batch.passed is not None
    if found.in_use and (waits_to_move if change is None else change not in ("extended", "returned")):
        _wait_until_free(coordinator, integration)
        return
    _end_inspection(coordinator)
    if found.relation == "lost":
        coordinator.emit(events.LandingLost())
    if change is not None:
        coordinator.emit(events.BranchChanged(change, found.tip))
    elif integration.batch is not None and not waits_to_move:
        reason = f"The checks fail with the commits that someone added to {integration.branch}."
        coordinator.emit(events.LeftOut(dict.fromkeys(integration.batch.tasks, reason)))
    if _has_outdated_verdict(coordinator, integration.batch):
        coordinator.emit(events.BatchNarrowed(0))
    move(coordinator)


def _has_outdated_verdict(coordinator: Coordinator, batch: Batch | None) -> bool:
    """The checks may have been edited while the batch waited for the branch."""
    state = coordinator.state
    spec = state.jobs[batch.job].spec if batch is not None and (batch.tasks or batch.catch_up) else None
    return spec is not None and spec.task.checks != state.plan.integration.checks


def _change(integration: Integration, found: BranchState) -> events.BranchChange | None:
    """None when nothing is new. With no batch a person has asked, and what is known is tried again."""
    if (
        found.relation != "lost"
        and found.tip == integration.tip
        and (integration.batch or found.relation == "same")
    ):
        return None
    return "deleted" if found.tip is None else _CHANGES.get(found.relation, "rewritten")


def _wait_until_free(coordinator: Coordinator, integration: Integration) -> None:
    coordinator.emit(events.BranchInspection("in_use"))
    text = f"The branch {integration.branch} is checked out or being rebased, and segue has to move it."
    remedy = "Run `git switch --detach` where `git worktree list` shows it. segue then goes on by itself."
    coordinator.ask(Question("branch", text, remedy=remedy, key=question_keys.BRANCH_IN_USE))
    coordinator.decision.alarm(tickets.INSPECT_BRANCH, _IN_USE_POLL_MS)


def _end_inspection(coordinator: Coordinator) -> None:
    coordinator.emit(events.BranchInspection(None))
    coordinator.close_question(question_keys.BRANCH_IN_USE)


def abandon(coordinator: Coordinator) -> None:
    """For a cancelled run, once no call is under way. The batch's tasks wait for a later landing."""
    _end_inspection(coordinator)
    if coordinator.state.begun_integration.batch is not None:
        coordinator.emit(events.BatchNarrowed(0))
