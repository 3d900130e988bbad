"""Runs a plan's set-up and check commands, with their retries."""

from typing import Literal

from ..plan.model import Check
from ..protocol import layout
from ..protocol import worker_events as e
from ..protocol.phase import Call
from ..protocol.repository import Place, Ran, Run, Sharing
from ..protocol.values import CheckResult, Fault
from ..text import first_few
from .context import Worker

_PASSING_OUTPUT_CHARS_MAX = 1000
_FILES_NAMED_MAX = 8
NOT_FOUND = 127


def run(
    worker: Worker, place: Place, commands: tuple[Check, ...], index: int, purpose: Literal["setup", "check"]
) -> Call | None:
    if index >= len(commands):
        return None
    command = commands[index]
    worked_in = worker.job.has_agent and place == worker.place
    refs = layout.saved_refs(worker.environment.run, worker.job.id) if worked_in else ""
    task = worker.job.task
    judges_commit = task.verify == "commit" and bool(task.checks)
    note_reads = purpose == "setup" and worked_in and worker.workspace.made and judges_commit
    variables = worker.variables | {"SEGUE_TASK": command.task or task.id}
    limits = (command.timeout_ms, variables, command.lock)
    sharing = _sharing(worker, place, command)
    return place, Run(command.run, purpose, *limits, save_under=refs, note_reads=note_reads, sharing=sharing)


def _sharing(worker: Worker, place: Place, command: Check) -> Sharing | None:
    """Not in a workspace of the user's, nor where `[regenerate]` commands have run first."""
    if not command.outputs:
        return None
    job = worker.job
    if place == worker.place and not (worker.workspace.made if job.has_agent else not job.conflicts):
        return None
    store = layout.setup_store(worker.environment, worker.ready_host.repository)
    return Sharing(store, command.inputs, command.outputs)


def result_of(command: Check, ran: Ran, flaky: bool = False) -> CheckResult:
    output = ran.output if ran.exit else ran.output[-_PASSING_OUTPUT_CHARS_MAX:]
    return CheckResult(command.run, ran.exit, output, flaky, ran.timed_out, ran.log)


def record(
    worker: Worker, command: Check, ran: Ran, setup: bool = False, starting: bool = False
) -> Literal["passed", "again", "failed"]:
    passed, reruns = ran.exit == 0, worker.verification.reruns
    if ran.remark:
        worker.warn("sharing", f"Set-up `{command.run}` {ran.remark}")
    again = not passed and reruns < command.retries
    worker.emit(e.Checked(result_of(command, ran, flaky=passed and reruns > 0), again, setup, starting))
    return "passed" if passed else "again" if again else "failed"


def fault_of(
    worker: Worker, command: Check, result: CheckResult, index: int, kind: Literal["setup", "check"]
) -> Fault:
    what = "The check" if kind == "check" and command in worker.job.task.checks else "Set-up"
    how = (
        f"ran past its {command.timeout_ms / 1000:g} s limit" if result.timed_out else f"exited {result.exit}"
    )
    how += " (command not found)" * (result.exit == NOT_FOUND)
    template = worker.job.task.template
    which = f"{template}:{index}" if template else command.run
    return Fault(
        kind,
        f"{what} `{command.run}`{f' of {command.task}' if command.task else ''} {how}.",
        f"$ {command.run}\n{result.output}",
        signature=f"{kind}:{which}:{result.exit}",
        commit=worker.verification.commit or None,
        logs=result.logs,
    )


def named(paths: list[str] | tuple[str, ...]) -> str:
    return first_few(paths, _FILES_NAMED_MAX)
