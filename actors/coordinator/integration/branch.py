"""Moves the integration branch, which is also a branch like any other in a person's repository.

A move is a compare-and-swap. When one is refused, and when a person asks to integrate, the branch is
inspected:

    deleted, rewound   It is put back.
    rewritten          Its commits get a branch of their own, and it is put back.
    extended           The new commits are checked, and are the base of the next landing.
    checked out        It never moves. A question stays open until it is free.

At most one call, a move or an inspection, is under way.
"""

from ...plan import layout
from ...protocol import coordinator_events as e
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.repository import BranchState, InspectBranch, MoveBranch, Operation
from ...protocol.values import Question, RunWarning
from ..context import Coordinator
from ..rows import BRANCH_IN_USE_KEY, Batch, Landing

MOVE, INSPECT = "land", "inspect"
"""Each names a call's ticket, and the timer after which it is made again."""

_RETRY_MS = 15_000
_IN_USE_POLL_MS = 5_000
_REFUSALS_MAX = 3
_CHANGES: dict[str, e.BranchChange] = {"same": "returned", "ahead": "extended", "behind": "rewound"}


def _landing(c: Coordinator) -> Landing:
    assert c.s.landing is not None
    return c.s.landing


def _call(c: Coordinator, ticket: str, operation: Operation) -> None:
    c.d.effects.append(Operate(ticket, c.s.sites[_landing(c).host].repository, operation))


def warn(c: Coordinator, kind: str, text: str) -> None:
    c.warn(RunWarning(kind, f"The branch {_landing(c).branch} {text}", ()))


def _saved_as(c: Coordinator, tip: str) -> str:
    return layout.branch(c.s.setting.run, f"_saved-{tip[:10]}")


def move(c: Coordinator) -> None:
    landing = c.s.landing
    if landing is None or landing.inspection or landing.batch is None or landing.batch.passed is None:
        return
    save_as = _saved_as(c, landing.tip) if landing.tip and landing.change == "rewritten" else None
    _call(c, MOVE, MoveBranch(landing.branch, landing.batch.passed.commit, landing.tip, save_as))


def moved(c: Coordinator, result: object) -> None:
    landing = _landing(c)
    batch = landing.batch
    assert batch is not None and batch.passed is not None
    if not isinstance(result, Failure):
        _say_what_was_kept(c, landing)
        c.emit(e.BatchLanded(batch.passed.commit, batch.tasks))
    elif not result.is_final:
        c.d.alarm(MOVE, _RETRY_MS)
    elif batch.refusals < _REFUSALS_MAX:
        c.emit(e.MoveRefused())
        inspect(c)
    else:
        _give_up(c, batch, f"could not be moved: {result.detail}")


def _say_what_was_kept(c: Coordinator, landing: Landing) -> None:
    tip, head = (landing.tip or "")[:10], (landing.head.commit if landing.head else c.s.setting.base)[:10]
    if landing.change == "deleted":
        warn(c, "branch-restored", "was deleted, and segue has made it again.")
    elif landing.change == "rewound":
        warn(c, "branch-restored", f"was moved back to {tip}, and segue has moved it forward again.")
    elif landing.change == "rewritten":
        saved = f"What it held at {tip} is unchecked, and is saved as the branch {_saved_as(c, tip)}."
        warn(c, "branch-restored", f"was rewritten, and segue has put its checked work back. {saved}")
    elif landing.change == "extended":
        checks = "the checks pass with them" if c.s.plan.integration.checks else "there are no checks to run"
        kept = f"They are kept, and {checks}. To see them:\n    git log {head}..{tip}"
        warn(c, "branch-extended", f"has commits that segue did not put there. {kept}")


def _give_up(c: Coordinator, batch: Batch | None, problem: str) -> None:
    if batch is not None and batch.tasks:
        c.emit(e.LeftOut(dict.fromkeys(batch.tasks, f"The integration branch {problem}")))
        return
    warn(c, "branch-stuck", problem)
    if batch is not None:
        c.emit(e.BaseChecked(passes=True))


def inspect(c: Coordinator) -> None:
    landing = _landing(c)
    c.emit(e.BranchInspection("running"))
    _call(
        c, INSPECT, InspectBranch(landing.branch, landing.head.commit if landing.head else c.s.setting.base)
    )


def inspect_again(c: Coordinator) -> None:
    if c.s.landing is not None and c.s.landing.inspection in ("retrying", "in_use"):
        inspect(c)


def inspect_if_due(c: Coordinator) -> None:
    stage = _landing(c).inspection
    if stage == "due" or (stage == "in_use" and BRANCH_IN_USE_KEY not in c.s.question_keys):
        inspect(c)


def inspected(c: Coordinator, found: object) -> None:
    landing = _landing(c)
    if c.s.cancelled:
        abandon(c)
    elif isinstance(found, Failure) and not found.is_final:
        c.emit(e.BranchInspection("retrying"))
        c.d.alarm(INSPECT, _RETRY_MS)
    elif isinstance(found, Failure):
        _end_inspection(c)
        _give_up(c, landing.batch, f"could not be read: {found.detail}")
    else:
        assert isinstance(found, BranchState), found
        _follow(c, landing, found)


def _follow(c: Coordinator, landing: Landing, found: BranchState) -> None:
    change = _change(landing, found)
    waits_to_move = landing.batch is not None and landing.batch.passed is not None
    if found.in_use and (waits_to_move if change is None else change not in ("extended", "returned")):
        _wait_until_free(c, landing)
        return
    _end_inspection(c)
    if found.relation == "lost":
        c.emit(e.LandingLost())
    if change is not None:
        c.emit(e.BranchChanged(change, found.tip))
    elif landing.batch is not None and not waits_to_move:
        reason = f"The checks fail with the commits that someone added to {landing.branch}."
        c.emit(e.LeftOut(dict.fromkeys(landing.batch.tasks, reason)))
    if _has_outdated_verdict(c, landing.batch):
        c.emit(e.BatchNarrowed(0))
    move(c)


def _has_outdated_verdict(c: Coordinator, batch: Batch | None) -> bool:
    """The checks may have been edited while the batch waited for the branch."""
    spec = c.s.jobs[batch.job].spec if batch is not None and batch.tasks else None
    return spec is not None and spec.task.checks != c.s.plan.integration.checks


def _change(landing: Landing, found: BranchState) -> e.BranchChange | None:
    """None when nothing is new. With no batch a person has asked, and what is known is tried again."""
    if found.relation != "lost" and found.tip == landing.tip and (landing.batch or found.relation == "same"):
        return None
    return "deleted" if found.tip is None else _CHANGES.get(found.relation, "rewritten")


def _wait_until_free(c: Coordinator, landing: Landing) -> None:
    c.emit(e.BranchInspection("in_use"))
    text = f"The branch {landing.branch} is checked out or being rebased, and segue has to move it."
    remedy = "Run `git switch --detach` where `git worktree list` shows it. segue then goes on by itself."
    c.ask(Question("branch", text, remedy=remedy, key=BRANCH_IN_USE_KEY))
    c.d.alarm(INSPECT, _IN_USE_POLL_MS)


def _end_inspection(c: Coordinator) -> None:
    c.emit(e.BranchInspection(None))
    c.close_question(BRANCH_IN_USE_KEY)


def abandon(c: Coordinator) -> None:
    """For a cancelled run, once no call is under way. The batch's tasks wait for a later landing."""
    _end_inspection(c)
    if _landing(c).batch is not None:
        c.emit(e.BatchNarrowed(0))
