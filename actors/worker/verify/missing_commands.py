"""A check that finds no command is run on the work's start too. If it finds none there, no attempt can help.

The exceptions are what the work may bring: a script of its own, or a package that it adds or removes.
"""

import re
from posixpath import basename, normpath

from msgspec.structs import replace

from ...plan.patterns import matches
from ...policy import retry
from ...policy.dependencies import is_installed, is_manifest
from ...protocol import worker_events as e
from ...protocol.repository import Ran
from ...protocol.values import CheckResult, Fault
from ..commands import NOT_FOUND
from ..context import Worker
from . import scratch
from .pipeline import conclude, go, send_back


def suspect(worker: Worker) -> int | None:
    """The index of the first check whose missing command may not be the work's to bring."""
    task, verification = worker.job.task, worker.verification
    if not worker.job.has_agent or any(map(is_manifest, verification.files)):
        return None
    asked = " ".join((task.objective, *task.acceptance))
    for index, result in enumerate(verification.checks):
        if result.exit == NOT_FOUND:
            script = _own_script(worker, result)
            if script is None or not (task.files or basename(script) in asked):
                return index
    return None


def begin(worker: Worker) -> None:
    has_scratch = scratch.is_used(worker)
    worker.emit(e.RoundBegun("base"))
    go(worker, "borrow" if has_scratch else "scratch")


def ran_on_base(worker: Worker, ran: Ran, fault: Fault) -> None:
    index = suspect(worker)
    assert index is not None
    result, claim = worker.verification.checks[index], worker.state.claim
    script = _own_script(worker, result)
    if ran.exit != NOT_FOUND or _missing(ran.output) != _missing(result.output):
        conclude(worker, fault)
    elif script and "missing" not in worker.notes.free_turns and claim is not None and not claim.by_person:
        ask = f"If the task is to make {script}, make it. Otherwise report again, and change nothing."
        send_back(worker, "missing", retry.free_turn(f"{fault.reason} {ask}", fault.details, fault.logs))
    else:
        reason = (
            "Correct `checks` or `setup`, since no attempt can help: with the work and without it, the check "
            f"`{result.command}` exited {NOT_FOUND} (command not found)."
        )
        conclude(worker, replace(fault, kind="setup", reason=reason))


def _missing(output: str) -> list[str]:
    """The words of the shell's complaint, without the folders, which differ between checkouts."""
    return [basename(word) for word in _complaint(output)]


def _complaint(output: str) -> list[str]:
    rows = [row for row in output.splitlines() if re.search("not found|No such file", row)]
    return re.split(r"[\s:'\"]+", rows[-1].strip()) if rows else []


def _own_script(worker: Worker, result: CheckResult) -> str | None:
    """The missing file, if the check names it and the task may write it."""
    task, named = worker.job.task, re.split(r"[\s;&|()'\"]+", result.command)
    for word in _complaint(result.output):
        if word in named and re.search(r"/|\.\w", word) and not word.startswith(("/", "~", "..")):
            path = normpath(word)
            is_tool = any(is_installed(part, ()) for part in path.split("/"))
            if (
                not is_tool
                and (not task.files or matches(path, task.files))
                and not matches(path, task.protect)
            ):
                return path
    return None
