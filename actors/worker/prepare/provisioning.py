"""Copies the plan's files into the workspace, runs its set-up, and writes the task's own files."""

from msgspec.structs import replace

from ...protocol import repository as git
from ...protocol.phase import Call, Phase
from ...protocol.values import Fault, Note
from .. import commands, prompt
from ..context import Phases, Worker
from ..verify import audit, scratch
from ..verify import pipeline as verify
from .pipeline import go, onward


def _is_set_up(worker: Worker) -> bool:
    workspace, handover = worker.workspace, worker.job.handover
    came_set_up = workspace.taken_over and handover is not None and handover.is_set_up
    return (workspace.sharing.history.set_up or came_set_up) and not workspace.set_up_again


def _copying(worker: Worker) -> git.Provision:
    save_under = None if worker.workspace.made else audit.refs_of(worker)
    return replace(scratch.copying(worker), save_under=save_under)


def _writing_inputs(worker: Worker) -> git.Put:
    return git.Put(prompt.input_files(worker.job, worker.terms))


def _provision(worker: Worker, _: int) -> Call | None:
    if (
        worker.job.task.setup
        or not worker.job.has_agent
        or _is_set_up(worker)
        or worker.verification.audit.is_owed
    ):
        return None
    return worker.place, git.InOrder((audit.noting(worker), _copying(worker), _writing_inputs(worker)))


def _provisioned(worker: Worker, _: git.Done) -> None:
    go(worker, "inputs", 1)


def _copy(worker: Worker, _: int) -> Call | None:
    return None if _is_set_up(worker) else (worker.place, _copying(worker))


def _setup(worker: Worker, index: int) -> Call | None:
    if _is_set_up(worker) or scratch.sets_up_last(worker):
        return None
    return commands.run(worker, worker.place, worker.job.task.setup, index, "setup")


def _set_up(worker: Worker, ran: git.Ran) -> None:
    progress = worker.progress
    command = worker.job.task.setup[progress.index]
    match commands.record(worker, command, ran, setup=True):
        case "passed":
            go(worker, "setup", progress.index + 1)
        case "again":
            worker.move("setup", progress.index)
        case "failed":
            result = commands.result_of(command, ran)
            _set_up_failed(worker, commands.fault_of(worker, command, result, progress.index, "setup"))


def _set_up_failed(worker: Worker, fault: Fault) -> None:
    """Work can be read, and a conflict resolved, without it. The conflict may even be the cause."""
    if worker.job.role == "review" or worker.job.conflicts:
        text = f"{fault.reason} So this workspace is not fully set up. Go on all the same."
        worker.note(Note(text, fault.details), "feedback")
        go(worker, "inputs")
    else:
        verify.conclude(worker, fault)


def _inputs(worker: Worker, index: int) -> Call | None:
    if index or not worker.job.has_agent:
        return None
    return worker.place, _writing_inputs(worker)


PHASES: Phases = {
    "provision": Phase(_provision, _provisioned, refused=onward),
    "baseline": Phase(audit.note_shared_state, onward, refused=onward),
    "furnish": Phase(_copy, onward, purpose="furnish the workspace"),
    "setup": Phase(_setup, _set_up),
    "inputs": Phase(_inputs, onward, purpose="write the task's files"),
}
