"""Finds the agent of a launch whose outcome is unknown, and closes one that arrives too late.

Superset has no idempotency key. What segue has is the list of terminals from before the launch, and the
token on the prompt's first line, which some programs soon scroll away.
"""

import re
from typing import Literal

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import CloseTerminal, ReadScreen, Screen
from ..channel import NotStarted
from . import launching
from .context import TerminalStep
from .screen.reader import read_screen

GRACE_MS = 60_000
_SEARCH_GAP_MS = 4_000
_LATE_FOR_MS = 10 * 60_000
_LATE_GAP_MS = 15_000
_TOKEN = re.compile(r"\[segue([^\]]{1,200})\]")


def search_gap_ms(step: TerminalStep) -> int | None:
    """How often to look for the agent of a launch that was given up. None when there is no need."""
    state = step.state
    return _LATE_GAP_MS if state.abandoned and step.now_ms - state.abandoned_ms < _LATE_FOR_MS else None


def search_is_due(step: TerminalStep) -> bool:
    gap_ms = search_gap_ms(step)
    return gap_ms is not None and step.now_ms - step.state.listed_ms >= gap_ms


def _listed(step: TerminalStep, terminals: tuple[str, ...]) -> None:
    unknown = tuple(terminal for terminal in terminals if terminal not in step.state.known_terminals)
    step.emit(e.TerminalsListed(unknown, step.now_ms))
    _examine(step, 0)


def _examine(step: TerminalStep, index: int) -> None:
    state = step.state
    if index < len(state.unknown_terminals):
        step.owner.move("identify", index)
    elif state.session is not None:
        step.poll()
    elif _is_within_grace(step):
        step.owner.rest("search", _SEARCH_GAP_MS)
    else:
        step.emit(e.LaunchAbandoned(state.token, step.now_ms))
        step.owner.tell(NotStarted())


def _identify(step: TerminalStep, index: int) -> Call:
    return ReadScreen(step.terminal(step.state.unknown_terminals[index]), whole=True)


def _identified(step: TerminalStep, screen: Screen) -> None:
    state, index = step.state, step.owner.index
    whose = _whose(step, screen)
    if whose == "this job" and state.session is None:
        launching.launched(step, state.unknown_terminals[index], adopted=True)
    elif whose == "others" or (state.session is None and _is_within_grace(step)):
        _examine(step, index + 1)
    else:
        step.owner.move("dismiss", index)


def _is_within_grace(step: TerminalStep) -> bool:
    return step.state.listed_ms - step.state.searching_since_ms < GRACE_MS


def _whose(step: TerminalStep, screen: Screen) -> Literal["this job", "no job", "others"]:
    """An agent of "no job" came of a lost launch, perhaps another job's. It can be closed, but not used."""
    state, owner = step.state, step.owner
    task, around = owner.job.task, owner.surroundings
    text = "".join(screen.text.replace("│", "").split())
    if tokens := _TOKEN.findall(text):
        return (
            "this job" if any(each == state.token or each in state.abandoned for each in tokens) else "others"
        )
    reading = read_screen(screen.text, task.id, None, screen.cols)
    if reading.report.kind != "none" or "".join(owner.prompt_ending().split()) in text:
        return "this job"
    # With no token to go by, an agent is ours only where nobody else has cause to start one.
    if not (reading.program == owner.agent.program if reading.program else "superset-launch-" in text):
        return "others"
    alone = task.workspace is None or (state.session is None and not around.may_have_stray_agent)
    if alone and (around.made or task.id in screen.text):
        return "this job"
    # No other job launches in an editor's workspace. Nor in a reader's, until its first launch is settled.
    undisturbed = not task.read_only or (state.session is None and not state.abandoned)
    return "no job" if around.made and undisturbed else "others"


def _dismiss(step: TerminalStep, index: int) -> Call:
    return CloseTerminal(step.terminal(step.state.unknown_terminals[index]))


def _next(step: TerminalStep, _: object) -> None:
    _examine(step, step.owner.index + 1)


def _failed(step: TerminalStep, failure: Failure) -> None:
    if failure.kind == "gone":
        _next(step, None)
    else:
        step.owner.recover(failure)


PHASES: dict[str, Phase[TerminalStep]] = {
    "search": Phase(launching.list_terminals, _listed, stoppable=False),
    "identify": Phase(_identify, _identified, _failed, stoppable=False),
    "dismiss": Phase(_dismiss, _next, _failed),
}
