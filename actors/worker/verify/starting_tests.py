"""Work that changes its own judge is also held to the judge that it started with."""

from msgspec.structs import replace

from ...policy import judges, retry
from ...protocol import layout
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import CheckResult, Fault, RunWarning
from .. import commands
from ..context import Phases, Worker
from . import scratch
from .pipeline import conclude, go, onward, refused, send_back

_OUTPUT_ROWS, _ROW_CHARS_MAX = 6, 200
_SAID_CHARS_MAX = 600


def _find(worker: Worker, _: int) -> Call | None:
    task, verification = worker.job.task, worker.verification
    if (
        not (task.checks and worker.job.has_agent)
        or task.verify == "workspace"
        or worker.proof.judges is not None
    ):
        return None
    brief = judges.Brief(tuple(check.run for check in task.checks), task.tests, task.objective)
    if not any(judges.may_judge(path, brief) for path in verification.files):
        return None
    return worker.place, git.FindJudges(worker.workspace.start, verification.commit, *brief)


def _found(worker: Worker, found: git.Judges) -> None:
    has_scratch = scratch.is_used(worker)
    # The starting version of a conflicted file has the markers in it.
    found = replace(found, paths=tuple(path for path in found.paths if path not in worker.job.conflicts))
    worker.emit(e.JudgesFound(found))
    if found.paths:
        worker.emit(e.RoundBegun("starting"))
        go(worker, "borrow" if has_scratch else "scratch")
    else:
        onward(worker)


def _restore(worker: Worker, _: int) -> Call | None:
    found = worker.proof.judges
    if worker.proof.round == "base":
        return scratch.place(worker), git.Restore(worker.workspace.start, worker.verification.files)
    if found is None:
        return None
    if worker.proof.round == "with_new":
        return scratch.place(worker), git.Restore(worker.verification.commit, found.added)
    return scratch.place(worker), git.Restore(worker.workspace.start, (*found.paths, *found.added))


def failed(worker: Worker) -> None:
    proof, claim = worker.proof, worker.state.claim
    assert proof.judges is not None and proof.starting_failure is not None
    if proof.round == "starting" and proof.judges.added:
        worker.emit(e.RoundBegun("with_new"))
        go(worker, "restore")
        return
    paths, failure = proof.judges.paths, proof.starting_failure
    finding = (
        f"The checks pass only with the edits to {commands.named(paths)} in the task {worker.job.task.id}. "
        f"With the starting versions, `{failure.command}` exits {failure.exit}."
    )
    details = f"$ {failure.command}\n{failure.output}"
    if worker.job.task.changed_tests == "refuse":
        fix = "Restore them, and make the code pass. If the objective needs the change, report BLOCKED."
        conclude(
            worker, Fault("check", finding, details, "tests", worker.verification.commit, fix, failure.logs)
        )
    elif "tests" not in worker.notes.free_turns and claim is not None and not claim.by_person:
        ask = (
            "Restore them and make the code pass, or say in your summary why the objective needs the change."
        )
        send_back(worker, "tests", retry.free_turn(f"{finding} {ask}", details, failure.logs))
    else:
        log = f"The log: {layout.stored(worker.environment.folder, failure.log)}\n" if failure.log else ""
        text = f"{finding}\n{_ending(failure)}{log}{_said(worker)}"
        worker.emit(e.Remarked(RunWarning("tests", text, paths)))
        go(worker, "diff")


def _ending(failure: CheckResult) -> str:
    rows = [row for row in failure.output.splitlines() if row.strip()][-_OUTPUT_ROWS:]
    return "".join(f"    {row[:_ROW_CHARS_MAX]}\n" for row in rows)


def _said(worker: Worker) -> str:
    claim = worker.state.claim
    who = "You said" if claim and claim.by_person else "The worker says"
    return f"{who}: {(claim and claim.report.summary[:_SAID_CHARS_MAX]) or 'nothing.'}"


PHASES: Phases = {
    "find_judges": Phase(_find, _found, refused=refused),
    "restore": Phase(_restore, onward, refused=refused),
}
