"""Waits for the set-up script that a Superset project runs in each new workspace.

Superset reports neither its end nor its result. So segue types a line into its terminal, which the shell
runs once the script has ended, and which prints the script's exit code.
"""

import re

from msgspec.structs import replace

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.sessions import ListTerminals, ReadScreen, Screen, SendText, Terminal
from ...protocol.values import Fault
from ...screens.shell import ends_in_prompt
from ..context import Call, Phase, Worker
from . import pipeline as prepare

PROBE = r"printf 'SETUP_%s=%s\n' EXIT $?"
_RESULT = re.compile(r"SETUP_EXIT=(\d+)")
_SHELL_READY_MS = 20_000
_TIMEOUT_MS = 30 * 60_000
_READS_PER_PROBE = 15
_OUTPUT_CHARS_MAX = 4000


def _terminal(w: Worker) -> Terminal | None:
    workspace = w.s.workspace
    if workspace is None or workspace.setup_terminal is None or w.s.confirmed or w.s.script_failed:
        return None
    return w.terminal(workspace.setup_terminal)


def _find(w: Worker, _: int) -> Call | None:
    """A create that was repeated does not name the terminal, but nothing else has opened one yet."""
    s = w.s
    if s.confirmed or not s.made or not w.can("workspaces") or _terminal(w) or s.room.used or s.script_failed:
        return None
    assert s.workspace is not None
    return ListTerminals(s.site.id, s.workspace.id)


def _found(w: Worker, terminals: tuple[str, ...]) -> None:
    assert w.s.workspace is not None
    if terminals:
        w.emit(e.WorkspaceFound(replace(w.s.workspace, setup_terminal=terminals[0]), made=True))
    prepare.onward(w)


def _read(w: Worker, _: int) -> Call | None:
    terminal = _terminal(w)
    return terminal and ReadScreen(terminal)


def _awaited(w: Worker, screen: Screen) -> None:
    rows = screen.text.strip().split("\n")
    started = len(rows) > 1 or (rows != [""] and not ends_in_prompt(rows))
    if started or w.now_ms - w.s.waiting_ms > _SHELL_READY_MS:
        prepare.onward(w)
    else:
        w.rest("await_script", 1000)


def _probe(w: Worker, _: int) -> Call | None:
    terminal = _terminal(w)
    return terminal and SendText(terminal, PROBE)


def _probed(w: Worker, _: object) -> None:
    w.rest("read_script", 500)


def _probe_failed(w: Worker, failure: Failure) -> None:
    if failure.kind == "unknown":
        _probed(w, None)
    else:
        _failed(w, failure)


def _failed(w: Worker, failure: Failure) -> None:
    if failure.kind == "gone":
        prepare.go(w, "confirm")  # The script ended its shell, and with it any word of how it went.
    else:
        w.recover(failure)


def _seen(w: Worker, screen: Screen) -> None:
    s = w.s
    result = _RESULT.search(screen.text)
    waited_ms = w.now_ms - s.waiting_ms
    if result and result[1] == "0":
        prepare.onward(w)
    elif result or waited_ms > _TIMEOUT_MS:
        how = f"exited {result[1]}" if result else f"did not end in {_TIMEOUT_MS // 60_000} minutes"
        reason = f"The project's set-up script {how}."
        w.emit(e.WorkspaceDropped(reason) if s.job.task.workspace is None else e.ScriptFailed())
        w.reject(Fault("setup", reason, screen.text.rstrip()[-_OUTPUT_CHARS_MAX:], "setup:project"))
    elif s.index >= _READS_PER_PROBE:
        w.move("probe_script")  # A script that reads its input eats the line.
    else:
        w.rest("read_script", min(max(waited_ms // 4, 1000), 10_000), s.index + 1)


PHASES = {
    "find_script": Phase(_find, _found),
    "await_script": Phase(_read, _awaited, _failed),
    "probe_script": Phase(_probe, _probed, _probe_failed),
    "read_script": Phase(_read, _seen, _failed),
}
