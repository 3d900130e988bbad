"""Runs the checks on the collected commit: in the workspace, or in a scratch checkout."""

from ...protocol import layout
from ...protocol import repository as git
from ...protocol.phase import Call, Phase
from ...protocol.values import Fault
from .. import commands, prompt
from ..context import Phases, Worker
from .collecting import collection
from .pipeline import conclude, go, onward, refused

_COLLECTIONS_MAX = 3


def scratch_path(worker: Worker) -> str:
    return layout.scratch(worker.environment, worker.ready_host.repository, worker.job.id)


def copying(worker: Worker) -> git.Provision:
    task = worker.job.task
    here = worker.ready_host.repository.host is None
    return git.Provision(worker.state.placement.folder, task.copy if here or task.copy_to_hosts else ())


def _in_scratch(worker: Worker) -> bool:
    task = worker.job.task
    users = worker.verification.attributed is not None or (task.read_only and not worker.workspace.made)
    return (
        bool(task.checks)
        and worker.job.has_agent
        and (task.verify == "clean" or worker.workspace.sharing.has_unowned_edits or users)
    )


def place(worker: Worker) -> git.Place:
    return worker.at(scratch_path(worker)) if _in_scratch(worker) else worker.place


def _scratch(worker: Worker, _: int) -> Call | None:
    if not _in_scratch(worker):
        return None
    return worker.ready_host.repository, git.Checkout(scratch_path(worker), worker.verification.commit)


def _scratch_copy(worker: Worker, _: int) -> Call | None:
    return (place(worker), copying(worker)) if _in_scratch(worker) else None


def _scratch_setup(worker: Worker, index: int) -> Call | None:
    if not _in_scratch(worker):
        return None
    return commands.run(worker, place(worker), worker.job.task.setup, index, "setup")


def _scratch_inputs(worker: Worker, _: int) -> Call | None:
    """A check may read the findings and the inputs."""
    if not _in_scratch(worker):
        return None
    kept = worker.verification.findings
    findings = (git.InputFile(layout.findings_file(worker.job.id), digest=kept.digest),) if kept else ()
    return place(worker), git.Put((*prompt.input_files(worker.job, worker.state.placement.port), *findings))


def _check(worker: Worker, index: int) -> Call | None:
    return commands.run(worker, place(worker), worker.job.task.checks, index, "check")


def _ran(worker: Worker, ran: git.Ran) -> None:
    progress = worker.progress
    setup = progress.phase == "scratch_setup"
    command = (worker.job.task.setup if setup else worker.job.task.checks)[progress.index]
    outcome = commands.record(worker, command, ran, setup)
    if outcome == "again":
        worker.move(progress.phase, progress.index)
    elif outcome == "failed":
        # The same set-up passed before the work, so here too the work is at fault.
        conclude(worker, commands.fault_of(worker, command, ran, "check"))
    elif not setup and (ran.changed or ran.head != worker.verification.commit):
        what = f"changed {commands.named(ran.changed)}" if ran.changed else "moved the branch"
        reason = f"The check `{command.run}` {what}, so it did not judge the commit."
        fix = "Run it before you report."
        conclude(
            worker,
            Fault(
                "check",
                reason,
                signature=f"changes:{command.run}",
                commit=worker.verification.commit,
                fix=fix,
            ),
        )
    else:
        go(worker, progress.phase, progress.index + 1)


def _recollect(worker: Worker, _: int) -> Call | None:
    """An edit made between collecting and checking would have been checked, but not committed."""
    due = worker.verification.checks and worker.job.has_agent and not _in_scratch(worker)
    return collection(worker, None) if due else None


def _recollected(worker: Worker, work: git.Collected) -> None:
    if work.commit == worker.verification.commit and not work.uncommitted:
        onward(worker)
    elif worker.verification.collections < _COLLECTIONS_MAX or worker.job.task.read_only:
        worker.move("collect")
    else:
        conclude(worker, Fault("git", "Files kept changing while the checks ran.", signature="restless"))


def _tidy(worker: Worker, index: int) -> Call | None:
    abandoned = worker.orders.preempted is not None and worker.orders.preempted.path == scratch_path(worker)
    if index or (worker.job.has_agent and not _in_scratch(worker) and not abandoned):
        return None
    return worker.ready_host.repository, git.RemoveCheckout(scratch_path(worker))


def _tidied(worker: Worker, _: object) -> None:
    go(worker, "tidy", 1)


PHASES: Phases = {
    "scratch": Phase(_scratch, onward, refused=refused),
    "scratch_furnish": Phase(_scratch_copy, onward, refused=refused),
    "scratch_setup": Phase(_scratch_setup, _ran, refused=refused),
    "scratch_inputs": Phase(_scratch_inputs, onward, refused=refused),
    "check": Phase(_check, _ran, refused=refused, purpose="run a check"),
    "recollect": Phase(_recollect, _recollected, refused=refused),
    "tidy": Phase(_tidy, _tidied, _tidied, stoppable=False),
}
