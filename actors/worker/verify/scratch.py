"""A scratch checkout of the collected commit, for checks that the workspace cannot be trusted with."""

from msgspec.structs import replace

from ...protocol import layout
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import Fault
from .. import commands, prompt
from ..context import Phases, Worker
from .pipeline import conclude, go, onward, refused


def path(worker: Worker) -> str:
    return layout.scratch(worker.environment, worker.ready_host.repository, worker.job.id)


def copying(worker: Worker) -> git.Provision:
    task = worker.job.task
    here = worker.ready_host.repository.host is None
    return git.Provision(worker.state.placement.folder, task.copy if here or task.copy_to_hosts else ())


def _has_checks(worker: Worker) -> bool:
    """A job with no agent has a fresh checkout for its workspace."""
    return bool(worker.job.task.checks) and worker.job.has_agent


def _holds_others_edits(worker: Worker) -> bool:
    users = worker.verification.attributed is not None or (
        worker.job.task.read_only and not worker.workspace.made
    )
    return users or worker.workspace.sharing.has_unowned_edits


def is_used(worker: Worker) -> bool:
    differences = worker.proof.differences
    return _has_checks(worker) and (
        worker.job.task.verify == "clean"
        or _holds_others_edits(worker)
        or bool(
            worker.job.conflicts and worker.job.task.setup
        )  # The workspace was set up with the conflict in it.
        or (differences is not None and not differences.is_none)
        or worker.proof.round != "first"
    )


def place(worker: Worker) -> git.Place:
    """Where the checks run."""
    return worker.at(path(worker)) if is_used(worker) else worker.place


def borrowable(worker: Worker) -> tuple[str, ...]:
    """What the workspace has that the plan's own set-up could never give a scratch checkout."""
    task, workspace, differences = worker.job.task, worker.workspace, worker.proof.differences
    if differences is None or task.verify == "clean":
        return ()
    # A Superset project's script runs in workspaces alone.
    by_script = workspace.made and (not task.setup or (workspace.found and workspace.found.setup_terminal))
    paths = (*(differences.set_up if by_script else ()), *(() if task.setup else differences.installed))
    return tuple(dict.fromkeys(paths))


def comparison(worker: Worker, commit: str) -> git.CompareWithCommit | None:
    task = worker.job.task
    if not _has_checks(worker) or (task.verify == "workspace" and not _holds_others_edits(worker)):
        return None
    setup = tuple(command.run for command in task.setup)
    inputs = tuple(pattern for command in task.setup for pattern in command.inputs)
    return git.CompareWithCommit(worker.workspace.start, commit, setup, inputs)


def _compare(worker: Worker, _: int) -> Call | None:
    operation = comparison(worker, worker.verification.commit)
    return operation and (worker.place, operation)


def _compared(worker: Worker, differences: git.Differences) -> None:
    worker.emit(e.Compared(differences))
    onward(worker)


def _check_out(worker: Worker, _: int) -> Call | None:
    if not is_used(worker):
        return None
    return worker.ready_host.repository, git.Checkout(path(worker), worker.verification.commit)


def _copy(worker: Worker, _: int) -> Call | None:
    return (place(worker), copying(worker)) if is_used(worker) else None


def sets_up_last(worker: Worker) -> bool:
    """A job that only rebuilds generated files, such as a lockfile, is set up once it has."""
    return bool(worker.job.conflicts) and not worker.job.has_agent


def _set_up(worker: Worker, index: int) -> Call | None:
    if not (is_used(worker) or (sets_up_last(worker) and worker.job.task.checks)):
        return None
    return commands.run(worker, place(worker), worker.job.task.setup, index, "setup")


def _was_set_up(worker: Worker, ran: git.Ran) -> None:
    index = worker.progress.index
    command = worker.job.task.setup[index]
    match commands.record(worker, command, ran, setup=True):
        case "passed":
            go(worker, "scratch_setup", index + 1)
        case "again":
            worker.move("scratch_setup", index)
        case "failed":
            # The same set-up passed before the work, so the work is at fault.
            fault = commands.fault_of(worker, command, commands.result_of(command, ran), index, "check")
            conclude(worker, explained(worker, fault))


def _inputs(worker: Worker, _: int) -> Call | None:
    """A check may read the findings, the items and the inputs."""
    if not is_used(worker):
        return None
    kept = worker.verification.findings
    findings = (git.InputFile(layout.findings_file(worker.job.id), digest=kept.digest),) if kept else ()
    listing, listed = worker.job.listing, worker.verification.listed
    items = (git.InputFile(listing.path, digest=listed.digest),) if listing and listed else ()
    return place(worker), git.Put((*prompt.input_files(worker.job, worker.terms), *findings, *items))


def _borrow(worker: Worker, _: int) -> Call | None:
    paths = borrowable(worker) if worker.proof.round in ("borrowed", "starting", "base") else ()
    return (place(worker), git.Borrow(worker.place.path, paths)) if paths else None


def _remove(worker: Worker, index: int) -> Call | None:
    preempted = worker.orders.preempted
    abandoned = preempted is not None and preempted.path == path(worker)
    if index or (worker.job.has_agent and not is_used(worker) and not abandoned):
        return None
    return worker.ready_host.repository, git.RemoveCheckout(path(worker))


def _removed(worker: Worker, _: object) -> None:
    go(worker, "tidy", 1)


def explained(worker: Worker, fault: Fault) -> Fault:
    """The agent may have seen the same command pass, so it is told what differs."""
    differences = worker.proof.differences
    if differences is None or not is_used(worker) or differences.is_none:
        return fault
    reason, fix = f"{fault.reason} That was in a fresh checkout of the commit.", fault.fix
    if extra := [each for each in differences.extra if each not in borrowable(worker)]:
        reason += f" The commit lacks what the workspace has in {commands.named(extra)}."
        fix += (
            " If the checks need that, commit it (`git add -f` for an ignored file) or have set-up make it."
        )
    if differences.sparse:
        reason += " The workspace is sparse, and shows only part of the commit."
    if differences.setup_inputs:
        reason += f" Set-up ran again there, since {commands.named(differences.setup_inputs)} changed."
    return replace(fault, reason=reason, fix=fix.strip())


PHASES: Phases = {
    "compare": Phase(_compare, _compared, refused=refused),
    "scratch": Phase(_check_out, onward, refused=refused),
    "scratch_furnish": Phase(_copy, onward, refused=refused),
    "scratch_setup": Phase(_set_up, _was_set_up, refused=refused),
    "scratch_inputs": Phase(_inputs, onward, refused=refused),
    "borrow": Phase(_borrow, onward, refused=refused),
    "tidy": Phase(_remove, _removed, _removed, stoppable=False),
}
