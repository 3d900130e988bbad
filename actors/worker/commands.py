"""Runs a plan's set-up and check commands, with their retries."""

from typing import Literal

from ..plan.model import Check
from ..protocol import layout
from ..protocol import worker_events as e
from ..protocol.phase import Call
from ..protocol.repository import Place, Ran, Run
from ..protocol.values import CheckResult, Fault
from ..text import first_few
from .context import Worker

_PASSING_OUTPUT_CHARS_MAX = 1000
_FILES_NAMED_MAX = 8
_NOT_FOUND = 127


def run(
    worker: Worker, place: Place, commands: tuple[Check, ...], index: int, purpose: Literal["setup", "check"]
) -> Call | None:
    if index >= len(commands):
        return None
    command = commands[index]
    worked_in = worker.job.has_agent and place == worker.place
    refs = layout.saved_refs(worker.environment.run, worker.job.id) if worked_in else ""
    return place, Run(
        command.run, purpose, command.timeout_ms, worker.variables, command.lock, save_under=refs
    )


def record(worker: Worker, command: Check, ran: Ran, setup: bool) -> Literal["passed", "again", "failed"]:
    passed = ran.exit == 0
    again = not passed and worker.verification.reruns < command.retries
    output = ran.output[-_PASSING_OUTPUT_CHARS_MAX:] if passed else ran.output
    result = CheckResult(
        command.run, ran.exit, output, passed and worker.verification.reruns > 0, ran.timed_out
    )
    worker.emit(e.Checked(result, again, setup))
    return "passed" if passed else "again" if again else "failed"


def fault_of(worker: Worker, command: Check, ran: Ran, kind: Literal["setup", "check"]) -> Fault:
    what = "Set-up" if kind == "setup" else "The check"
    how = f"ran past its {command.timeout_ms / 1000:g} s limit" if ran.timed_out else f"exited {ran.exit}"
    how += " (command not found)" * (ran.exit == _NOT_FOUND)
    template = worker.job.task.template
    which = f"{template}:{worker.progress.index}" if template else command.run
    return Fault(
        kind,
        f"{what} `{command.run}` {how}.",
        f"$ {command.run}\n{ran.output}",
        signature=f"{kind}:{which}:{ran.exit}",
        commit=worker.verification.commit or None,
    )


def named(paths: list[str] | tuple[str, ...]) -> str:
    return first_few(paths, _FILES_NAMED_MAX)
