"""Runs the checks on the collected commit, in rounds.

first      In the workspace if that equals a fresh checkout, and otherwise in a scratch checkout.
borrowed   If they fail there, and the plan has no set-up for what the workspace has installed: again, with a
           copy of that. A pass is a warning that names the set-up to add.
starting   If they pass, and the work has touched tests or what runs them: with those as they were at the
           start, and without the new tests, which may be the old ones moved.
with_new   If that fails: with the new tests too, since a check may ask for coverage.
base       If one exits 127: that one, without the work. See missing_commands.py.

The first two decide whether the work passes. The next two lead to a free turn, and then to a warning.
"""

import json
from posixpath import dirname

from msgspec.structs import replace

from ...policy.dependencies import install_commands
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import Fault, RunWarning
from .. import commands
from ..context import Phases, Worker
from . import missing_commands, scratch, starting_tests
from .collecting import collection
from .pipeline import conclude, go, go_past, onward, refused

_COLLECTIONS_MAX = 3


def _check(worker: Worker, index: int) -> Call | None:
    if worker.proof.round == "base":
        index = missing_commands.suspect(worker) or 0
    return commands.run(worker, scratch.place(worker), worker.job.task.checks, index, "check")


def _ran(worker: Worker, ran: git.Ran) -> None:
    if worker.proof.round == "base":
        failure = _failure(worker)
        assert failure is not None
        missing_commands.ran_on_base(worker, ran, scratch.explained(worker, failure))
        return
    checks, index = worker.job.task.checks, worker.progress.index
    starting = worker.proof.round in ("starting", "with_new")
    outcome = commands.record(worker, checks[index], ran, starting=starting)
    is_last = index + 1 >= len(checks)
    if outcome == "again":
        worker.move("check", index)
    elif starting:
        if outcome == "failed":
            starting_tests.failed(worker)
        else:
            go(worker, "check", index + 1)
    elif outcome == "failed" and worker.proof.round == "first" and _may_borrow(worker):
        worker.emit(e.RoundBegun("borrowed"))
        go(worker, "borrow")
    elif failure := _failure(worker):
        # Every check that can run does, so that one turn can mend them all.
        if (
            is_last
            and ran.head == worker.verification.commit
            and missing_commands.suspect(worker) is not None
        ):
            missing_commands.begin(worker)
        elif is_last or ran.head != worker.verification.commit:
            conclude(worker, scratch.explained(worker, failure))
        else:
            go(worker, "check", index + 1)
    elif ran.changed or ran.head != worker.verification.commit:
        conclude(worker, _meddling(worker, checks[index].run, ran))
    else:
        if is_last and worker.proof.round == "borrowed":
            worker.emit(e.Remarked(_missing_setup(worker)))
        if is_last and ran.is_clean:
            go_past(worker, "recollect")  # It would only look again at what has just been seen.
        else:
            go(worker, "check", index + 1)


def _may_borrow(worker: Worker) -> bool:
    return scratch.is_used(worker) and bool(scratch.borrowable(worker))


def _failure(worker: Worker) -> Fault | None:
    results = zip(worker.job.task.checks, worker.verification.checks, strict=False)
    faults = [
        commands.fault_of(worker, check, result, index, "check")
        for index, (check, result) in enumerate(results)
        if result.exit
    ]
    if not faults:
        return None
    reason, details = " ".join(each.reason for each in faults), "\n\n".join(each.details for each in faults)
    logs = tuple(log for each in faults for log in each.logs)
    return replace(faults[0], reason=reason, details=details, logs=logs)


def _meddling(worker: Worker, command: str, ran: git.Ran) -> Fault:
    what = f"changed {commands.named(ran.changed)}" if ran.changed else "moved the branch"
    reason = f"The check `{command}` {what}, so it did not judge the commit."
    commit = worker.verification.commit
    return Fault(
        "check", reason, signature=f"changes:{command}", commit=commit, fix="Run it before you report."
    )


def _missing_setup(worker: Worker) -> RunWarning:
    differences, borrowed = worker.proof.differences, scratch.borrowable(worker)
    assert differences is not None
    folders = dict.fromkeys((*(dirname(path.rstrip("/")) for path in borrowed), ""))
    found = install_commands(differences.manifests, folders)
    setup = json.dumps(found or [f"the command that makes {borrowed[0]}"], ensure_ascii=False)
    text = (
        f"The checks fail in a fresh checkout, and pass with a copy of the workspace's "
        f"{commands.named(borrowed)}, which the plan's set-up does not make. Add this to the plan:\n"
        f"    setup = {setup}"
    )
    return RunWarning("setup", text, borrowed)


def _recollect(worker: Worker, _: int) -> Call | None:
    """An edit made between collecting and checking would have been checked, but not committed."""
    due = worker.verification.checks and worker.job.has_agent and not scratch.is_used(worker)
    return collection(worker, None) if due else None


def _recollected(worker: Worker, work: git.Collected) -> None:
    if work.commit == worker.verification.commit and not work.uncommitted:
        onward(worker)
    elif worker.verification.collections < _COLLECTIONS_MAX or worker.job.task.read_only:
        worker.move("collect")
    else:
        conclude(worker, Fault("git", "Files kept changing while the checks ran.", signature="restless"))


PHASES: Phases = {
    "check": Phase(_check, _ran, refused=refused, purpose="run a check"),
    "recollect": Phase(_recollect, _recollected, refused=refused),
}
