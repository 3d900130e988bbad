"""Waits for the set-up script that a Superset project runs in each new workspace.

Superset reports neither its end nor its result. So segue types a line into its terminal, which the shell
runs once the script has ended, and which prints the script's exit code.
"""

import re

from msgspec.structs import replace

from ...agents.screen_layout.shell import ends_in_prompt
from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import ListTerminals, ReadScreen, Screen, SendText, Terminal
from ...protocol.values import Fault
from ..context import Phases, Worker
from . import pipeline as prepare

PROBE = r"printf 'SETUP_%s=%.0s%s%.0s%.0s\n' EXIT '\' $? '\' $status"
"""fish refuses a line with `$?`, but reads it here as part of one quoted word. `%.0s` drops a word."""
_RESULT = re.compile(r"SETUP_EXIT=(\d+)")
_SHELL_READY_MS = 20_000
_TIMEOUT_MS = 30 * 60_000
_READS_PER_PROBE = 15
_OUTPUT_CHARS_MAX = 4000


def _terminal(worker: Worker) -> Terminal | None:
    workspace = worker.workspace.found
    if (
        workspace is None
        or workspace.setup_terminal is None
        or worker.workspace.confirmed
        or worker.workspace.script_failed
    ):
        return None
    return Terminal(worker.ready_host.id, workspace.id, workspace.setup_terminal)


def _find(worker: Worker, _: int) -> Call | None:
    """A create that was repeated does not name the terminal, but nothing else has opened one yet."""
    workspace = worker.workspace
    if (
        workspace.confirmed
        or not workspace.made
        or not worker.can("workspaces")
        or _terminal(worker)
        or workspace.sharing.history.used
        or workspace.script_failed
    ):
        return None
    assert workspace.found is not None
    return ListTerminals(worker.ready_host.id, workspace.found.id)


def _found(worker: Worker, terminals: tuple[str, ...]) -> None:
    assert worker.workspace.found is not None
    if terminals:
        worker.emit(e.WorkspaceFound(replace(worker.workspace.found, setup_terminal=terminals[0]), made=True))
    prepare.onward(worker)


def _read(worker: Worker, _: int) -> Call | None:
    terminal = _terminal(worker)
    return terminal and ReadScreen(terminal)


def _awaited(worker: Worker, screen: Screen) -> None:
    rows = screen.text.strip().split("\n")
    started = len(rows) > 1 or (rows != [""] and not ends_in_prompt(rows))
    if started or worker.now_ms - worker.workspace.script_awaited_ms > _SHELL_READY_MS:
        prepare.onward(worker)
    else:
        worker.rest("await_script", 1000)


def _probe(worker: Worker, _: int) -> Call | None:
    terminal = _terminal(worker)
    return terminal and SendText(terminal, PROBE)


def _probed(worker: Worker, _: object) -> None:
    worker.rest("read_script", 500)


def _probe_failed(worker: Worker, failure: Failure) -> None:
    if failure.kind == "unknown":
        _probed(worker, None)
    else:
        _failed(worker, failure)


def _failed(worker: Worker, failure: Failure) -> None:
    if failure.kind == "gone":
        prepare.go(worker, "confirm")  # The script ended its shell, and with it any word of how it went.
    else:
        worker.recover(failure)


def _seen(worker: Worker, screen: Screen) -> None:
    result = _RESULT.search(screen.text)
    waited_ms = worker.now_ms - worker.workspace.script_awaited_ms
    if result and result[1] == "0":
        prepare.onward(worker)
    elif result or waited_ms > _TIMEOUT_MS:
        how = f"exited {result[1]}" if result else f"did not end in {_TIMEOUT_MS // 60_000} minutes"
        reason = f"The project's set-up script {how}."
        worker.emit(e.WorkspaceDropped(reason) if worker.job.task.workspace is None else e.ScriptFailed())
        worker.reject(Fault("setup", reason, screen.text.rstrip()[-_OUTPUT_CHARS_MAX:], "setup:project"))
    elif worker.progress.index >= _READS_PER_PROBE:
        worker.move("probe_script")  # A script that reads its input eats the line.
    else:
        worker.rest("read_script", min(max(waited_ms // 4, 1000), 10_000), worker.progress.index + 1)


PHASES: Phases = {
    "find_script": Phase(_find, _found),
    "await_script": Phase(_read, _awaited, _failed),
    "probe_script": Phase(_probe, _probed, _probe_failed),
    "read_script": Phase(_read, _seen, _failed),
}
