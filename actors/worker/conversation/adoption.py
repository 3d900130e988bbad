"""Finds the agent of a launch whose outcome is unknown, and closes one that arrives too late.

Superset has no idempotency key. What segue has is the list of terminals from before the launch, and the
token on the prompt's first line, which some programs soon scroll away.
"""

import re
from typing import Literal

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.sessions import CloseTerminal, ListTerminals, ReadScreen, Screen
from ...screens.reader import read_screen
from .. import prompt
from ..context import Call, Phase, Worker
from . import launch

GRACE_MS = 60_000
_SEARCH_GAP_MS = 4_000
_SWEEP_FOR_MS = 10 * 60_000
SWEEP_GAP_MS = 15_000
_TOKEN = re.compile(r"\[segue([^\]]{1,200})\]")


def sweeping(w: Worker) -> bool:
    return bool(w.s.abandoned) and w.now_ms - w.s.abandoned_ms < _SWEEP_FOR_MS


def sweep_due(w: Worker) -> bool:
    return sweeping(w) and w.now_ms - w.s.listed_ms >= SWEEP_GAP_MS


def _search(w: Worker, _: int) -> Call:
    assert w.s.workspace is not None
    return ListTerminals(w.s.site.id, w.s.workspace.id)


def _listed(w: Worker, terminals: tuple[str, ...]) -> None:
    strangers = tuple(terminal for terminal in terminals if terminal not in w.s.known_terminals)
    w.emit(e.TerminalsListed(strangers, w.now_ms))
    _examine(w, 0)


def _examine(w: Worker, index: int) -> None:
    s = w.s
    if index < len(s.strangers):
        w.move("identify", index)
    elif s.session is not None:
        w.move("look")
    elif _is_within_grace(w):
        w.rest("search", _SEARCH_GAP_MS)
    else:
        w.emit(e.LaunchAbandoned(s.token, w.now_ms))
        w.rest("vacant", 0)


def _identify(w: Worker, index: int) -> Call:
    return ReadScreen(w.terminal(w.s.strangers[index]), whole=True)


def _identified(w: Worker, screen: Screen) -> None:
    s = w.s
    owner = _owner(w, screen)
    if owner == "this job" and s.session is None:
        launch.launched(w, s.strangers[s.index], adopted=True)
    elif owner == "others" or (s.session is None and _is_within_grace(w)):
        _examine(w, s.index + 1)
    else:
        w.move("dismiss", s.index)


def _is_within_grace(w: Worker) -> bool:
    return w.s.listed_ms - w.s.waiting_ms < GRACE_MS


def _owner(w: Worker, screen: Screen) -> Literal["this job", "no job", "others"]:
    """An agent of "no job" came of a lost launch, perhaps another job's. It can be closed, but not used."""
    s, task = w.s, w.s.job.task
    text = "".join(screen.text.replace("│", "").split())
    if tokens := _TOKEN.findall(text):
        return "this job" if any(token == s.token or token in s.abandoned for token in tokens) else "others"
    reading = read_screen(screen.text, task.id, None, screen.cols)
    if reading.report.kind != "none" or "".join(prompt.template_head(s.job).split()) in text:
        return "this job"
    # With no token to go by, an agent is ours only where nobody else has cause to start one.
    if not (reading.program == w.agent.program if reading.program else "superset-launch-" in text):
        return "others"
    alone = task.workspace is None or (s.session is None and not s.room.haunted)
    if alone and (s.made or task.id in screen.text):
        return "this job"
    # An editor has its workspace to itself, and so has a reader from its census to its first launch.
    undisturbed = not task.read_only or (s.session is None and not s.abandoned)
    return "no job" if s.made and undisturbed else "others"


def _dismiss(w: Worker, index: int) -> Call:
    return CloseTerminal(w.terminal(w.s.strangers[index]))


def _next(w: Worker, _: object) -> None:
    _examine(w, w.s.index + 1)


def _failed(w: Worker, failure: Failure) -> None:
    if failure.kind == "gone":
        _next(w, None)
    else:
        w.recover(failure)


PHASES = {
    "search": Phase(_search, _listed),
    "identify": Phase(_identify, _identified, _failed),
    "dismiss": Phase(_dismiss, _next, _failed),
}
