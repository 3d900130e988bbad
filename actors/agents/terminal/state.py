"""What the terminal channel knows, and how each event changes it. Times are on the run's clock."""

from typing import Literal

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.reports import State
from ..channel import Terminals


class LastLook(msgspec.Struct):
    at_ms: int
    changed_ms: int
    since_ms: int
    """When `state` began."""
    state: State = "working"
    digest: str = ""
    counting: bool = True
    """Whether the time since then counts against the task's limit."""
    scrollback_read: bool = False
    suspected: bool = False
    """It has been silent for so long that people are told."""
    had_background: bool = False
    """Something went on in the background after the agent last stopped."""


class Hint(msgspec.Struct):
    word: str = ""
    unseen: bool = False
    committed_ms: int | None = None


class Turn(msgspec.Struct):
    """See messages.py for how a turn begins, and which reports answer it."""

    began_wall_ms: int
    number: int = 1
    oldest_valid: int = 1
    typed: e.Typed | None = None
    delivery: Literal["typing", "written", "unknown", "lost", "taken"] = "taken"
    retypes: int = 0
    echoed: bool = True
    old_reports: int = 0
    old_mark: str = ""


class Session(msgspec.Struct):
    """One launched agent."""

    terminal: str
    launched_ms: int
    last_input_ms: int
    """When segue last launched, typed or pressed."""
    look: LastLook
    turn: Turn
    hint: Hint
    pressed: e.Pressed | None = None
    presses: int = 0
    """On the same subject, with no change of screen between."""
    earlier_tasks: tuple[str, ...] = ()
    """What an agent that was taken over has done."""
    id: str = ""
    """Under which its program keeps the conversation."""
    resuming: bool = False
    """It may still be showing what an earlier launch did."""


class TerminalState(msgspec.Struct):
    session: Session | None = None
    token: str = ""
    """Of the latest launch."""
    launching_wall_ms: int | None = None
    """Of the first launch that has given no agent yet."""
    known_terminals: tuple[str, ...] = ()
    unknown_terminals: tuple[str, ...] = ()
    listed_ms: int = 0
    searching_since_ms: int = 0
    abandoned: tuple[str, ...] = ()
    """The tokens of launches that were given up, and may yet be carried out."""
    abandoned_ms: int = 0

    @property
    def running(self) -> Session:
        assert self.session is not None
        return self.session


def terminals(state: TerminalState) -> Terminals:
    if (session := state.session) is None:
        return Terminals(known=state.known_terminals)
    return Terminals(
        session.terminal, state.known_terminals, session.look.suspected, session.turn.retypes > 0
    )


APPLIERS = Appliers[TerminalState]()
on = APPLIERS.on


@on(e.Moved)
def moved(state: TerminalState, event: e.Moved) -> None:
    if state.session and event.phase == "look" and not event.resting:
        state.session.hint.unseen = False


@on(e.Stalled)
def stalled(state: TerminalState, event: e.Stalled) -> None:
    if state.session:
        state.session.look.counting = False


@on(e.Ordered)
def ordered(state: TerminalState, event: e.Ordered) -> None:
    if state.session and event.held is not None:
        state.session.look.counting = False


@on(e.Ended)
def ended(state: TerminalState, event: e.Ended) -> None:
    if state.session:
        state.session.look.counting, state.session.hint.word = False, ""


@on(e.Waiting)
def waiting(state: TerminalState, event: e.Waiting) -> None:
    state.searching_since_ms = event.since_ms


@on(e.LaunchIntended)
def launch_intended(state: TerminalState, event: e.LaunchIntended) -> None:
    state.token, state.known_terminals = event.token, event.existing
    state.launching_wall_ms = state.launching_wall_ms or event.at_wall_ms


@on(e.LaunchAbandoned)
def launch_abandoned(state: TerminalState, event: e.LaunchAbandoned) -> None:
    state.abandoned += (event.token,)
    state.abandoned_ms = event.at_ms


@on(e.TerminalsListed)
def terminals_listed(state: TerminalState, event: e.TerminalsListed) -> None:
    state.unknown_terminals, state.listed_ms = event.unknown_terminals, event.at_ms


@on(e.Launched)
def launched(state: TerminalState, event: e.Launched) -> None:
    at = event.at_ms
    began_wall_ms = min(state.launching_wall_ms or event.at_wall_ms, event.at_wall_ms)
    state.launching_wall_ms = None
    turn = Turn(began_wall_ms, number=event.turn, oldest_valid=event.turn, echoed=event.turn == 1)
    state.session = Session(
        event.terminal, at, at, LastLook(at, at, at), turn, Hint(), resuming=event.turn > 1
    )
    state.known_terminals += (event.terminal,)


@on(e.SessionNamed)
def session_named(state: TerminalState, event: e.SessionNamed) -> None:
    state.running.id = event.id


@on(e.Resumed)
def resumed(state: TerminalState, event: e.Resumed) -> None:
    state.running.resuming = False


@on(e.AgentTakenOver)
def agent_taken_over(state: TerminalState, event: e.AgentTakenOver) -> None:
    agent, at = event.agent, event.at_ms
    turn = Turn(event.at_wall_ms, number=agent.turn, oldest_valid=agent.turn)
    state.session = Session(agent.handle, at, at, LastLook(at, at, at), turn, Hint())
    state.session.earlier_tasks = agent.tasks
    state.known_terminals += (agent.handle,)


@on(e.AgentGone)
def agent_gone(state: TerminalState, event: e.AgentGone) -> None:
    state.session = None


@on(e.WorkspaceLost)
def workspace_lost(state: TerminalState, event: e.WorkspaceLost) -> None:
    state.session = None


@on(e.Looked)
def looked(state: TerminalState, event: e.Looked) -> None:
    session = state.running
    look = session.look
    if event.digest != look.digest:
        look.digest, look.changed_ms = event.digest, event.at_ms
        look.scrollback_read = look.suspected = False
        session.presses = 0
    if event.state != look.state:
        look.state, look.since_ms = event.state, event.at_ms
    if event.background or event.state == "working":
        look.had_background = event.background
    look.at_ms, look.counting = event.at_ms, event.counting


@on(e.Hinted)
def hinted(state: TerminalState, event: e.Hinted) -> None:
    hint = state.running.hint
    hint.word, hint.unseen = event.word, event.word != "working"
    if event.word == "commit":
        hint.committed_ms = event.at_ms


@on(e.Scrolled)
def scrolled(state: TerminalState, event: e.Scrolled) -> None:
    state.running.look.scrollback_read = True


@on(e.Suspected)
def suspected(state: TerminalState, event: e.Suspected) -> None:
    state.running.look.suspected = True


@on(e.Typed)
def typed(state: TerminalState, event: e.Typed) -> None:
    session = state.running
    turn = session.turn
    turn.retypes = turn.retypes + 1 if event.turn == turn.number else 0
    if event.oldest_valid_turn != turn.oldest_valid:
        turn.echoed, turn.old_reports, turn.old_mark = False, event.reports, event.mark
    turn.number, turn.oldest_valid, turn.typed, turn.delivery = (
        event.turn,
        event.oldest_valid_turn,
        event,
        "typing",
    )
    session.last_input_ms, turn.began_wall_ms = event.at_ms, event.at_wall_ms
    session.look.scrollback_read = session.look.had_background = False


@on(e.Sent)
def sent(state: TerminalState, event: e.Sent) -> None:
    turn = state.running.turn
    turn.delivery = "taken" if event.outcome == "echoed" else event.outcome
    turn.echoed |= event.outcome == "echoed"


@on(e.Pressed)
def pressed(state: TerminalState, event: e.Pressed) -> None:
    session = state.running
    same = session.pressed is not None and session.pressed.subject == event.subject
    session.presses = session.presses + 1 if same else 1
    session.pressed, session.last_input_ms = event, event.at_ms


@on(e.PressLost)
def press_lost(state: TerminalState, event: e.PressLost) -> None:
    state.running.pressed = None
