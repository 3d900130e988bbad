"""Learns the id of an agent's session, and sees a resumed session through its start.

A program that resumes first draws the old conversation, with its last report, error or limit, and only then
takes the new prompt. So nothing on its screen counts until that prompt's turn shows there. A program that
cannot be given a prompt as it resumes gets a message, once it has come to rest.
"""

import re

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import FindSession
from ..channel import Lost, NotResumed, Reopened
from ..programs import PROGRAMS
from . import messages, pacing
from .context import TerminalStep
from .screen.reader import NO_CONTENT

_ID = re.compile(r"\w[\w-]{0,99}", re.ASCII)
_PATIENCE_MS = 30_000
_LOADED_STILL_MS = 3_000
_RESTLESS_MS_MAX = 2 * 60_000
_RETYPING_MS_MAX = 3 * 60_000
_GONE = "The terminal is gone."


def _keeps_sessions(step: TerminalStep) -> bool:
    """Only a command line that segue writes can name one."""
    program, config = step.owner.agent.program, step.owner.agent.config
    if program is None or config is None or config.command:
        return False
    return not PROGRAMS[program].chooses_session(config.args)


def learn_id(step: TerminalStep, at_launch: str, latest: str | None = None) -> None:
    id = latest or step.session.id or at_launch
    if id != step.session.id and _ID.fullmatch(id) and _keeps_sessions(step):
        step.emit(e.SessionNamed(id, step.owner.agent_name))


def is_loading(step: TerminalStep) -> bool:
    """True while a resumed session has not taken its prompt. It then sees to that."""
    seen = step.observed
    if not step.session.resuming or seen.reading.dialog is not None:
        return False
    program, turn = PROGRAMS.get(step.owner.agent.program or ""), str(step.session.turn.number)
    if program and not program.resumes_with_prompt and seen.framed and not seen.dead:
        return _awaits_a_message(step)
    if messages.is_echoed(step) or seen.reading.report.turn == turn or seen.hooked.said:
        step.emit(e.Resumed())
    elif seen.reading.state == "exited":
        step.owner.tell(NotResumed(seen.tail.rpartition("\n")[2].strip()))
    elif seen.dead or seen.reading.state == "working":
        return False
    elif _has_settled(step, _PATIENCE_MS):
        step.emit(e.Resumed())
    return step.session.resuming


def _awaits_a_message(step: TerminalStep) -> bool:
    """Its input box shows before the session has loaded, and what is typed meanwhile is lost."""
    reading, session = step.observed.reading, step.session
    if session.turn.typed is not None:
        if reading.draft:
            return False
        # A history that ends in an unanswered message looks like work.
        unmoved = reading.state == "working" and not reading.activity and not messages.is_echoed(step)
        if not unmoved or step.now_ms - session.launched_ms >= _RETYPING_MS_MAX:
            step.emit(e.Resumed())
            return False
    has_loaded = session.turn.typed is None and reading.digest != NO_CONTENT
    if step.now_ms - session.last_input_ms < _PATIENCE_MS and session.turn.typed is not None:
        pacing.rest(step, _LOADED_STILL_MS)
    elif _has_settled(step, _LOADED_STILL_MS if has_loaded else _PATIENCE_MS):
        pacing.tell(step, Reopened())
    return True


def _has_settled(step: TerminalStep, for_ms: int) -> bool:
    """Something in the old conversation may never stop moving, and no time limit runs meanwhile."""
    return step.now_ms - step.session.look.since_ms >= _RESTLESS_MS_MAX or pacing.settled(step, for_ms)


def lost(step: TerminalStep, detail: str) -> None:
    """The terminal may have gone before any look could learn the id."""
    if not step.session.id and _keeps_sessions(step):
        step.owner.move("recall")
    else:
        # An agent can outlive its terminal, and its launch's name still leads to it.
        step.owner.tell(Lost(detail, may_live_on=step.can("named_launch")))


def _recall(step: TerminalStep, _: int) -> Call:
    return FindSession(step.terminal())


def _recalled(step: TerminalStep, id: str) -> None:
    learn_id(step, id)
    step.owner.tell(Lost(_GONE, may_live_on=step.can("named_launch")))


def _recall_failed(step: TerminalStep, failure: Failure) -> None:
    if failure.kind == "gone":
        _recalled(step, "")
    else:
        step.owner.recover(failure, "look")


PHASES: dict[str, Phase[TerminalStep]] = {"recall": Phase(_recall, _recalled, _recall_failed)}
