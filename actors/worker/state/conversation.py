"""A job's agent and the notes for it, whatever channel reaches it."""

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.values import Note, OpenAgent
from .spending import Spending


class Notes(msgspec.Struct):
    """All that the job's agents are told after the first prompt, in order."""

    all: list[Note] = []
    written: int = 0
    """So many have their files in the workspace."""
    told: int = 0
    reminders: int = 0
    """Since the last real news."""
    turn: int = 1
    free_turns: tuple[str, ...] = ()
    """What the agent has been sent back about, at the cost of no attempt."""

    @property
    def waiting(self) -> list[Note]:
        return self.all[self.told :]

    @property
    def has_news(self) -> bool:
        """Whether something waits that the agent's present report cannot have answered."""
        return self.told < len(self.all) and any(not note.reminder for note in self.waiting)


class Conversation(msgspec.Struct):
    agent: str
    notes: Notes = msgspec.field(default_factory=Notes)
    spending: Spending = msgspec.field(default_factory=Spending)
    handle: str | None = None
    """How the channel names the running agent, such as by its terminal. None when there is no agent."""
    launches: int = 0
    token: str = ""
    """Of the latest launch."""
    taken_over: OpenAgent | None = None
    """Set while the agent is one from the task that this one follows up."""
    session: e.SessionNamed | None = None
    """The running agent's, or the one that it left."""
    free_launches: int = 0
    leaving: e.AgentLeaving | None = None
    activity: str = ""
    worked_ms: int = 0
    interrupted_ms: int | None = None
    limited_wall_ms: int | None = None

    @property
    def session_id(self) -> str | None:
        """None unless the session is this agent's: no other can resume it."""
        return self.session.id if self.session and self.session.agent == self.agent else None

    @property
    def first_turn(self) -> int:
        """Of the agent that is being launched."""
        return self.notes.turn + 1 if self.session_id else 1


APPLIERS = Appliers[Conversation]()
on = APPLIERS.on


@on(e.LaunchIntended)
def launch_intended(state: Conversation, event: e.LaunchIntended) -> None:
    state.launches += 1
    state.token, state.notes.told = event.token, state.notes.written


@on(e.Launched)
def launched(state: Conversation, event: e.Launched) -> None:
    state.agent, state.handle, state.activity = event.agent, event.terminal, ""
    state.leaving = state.interrupted_ms = None
    state.taken_over = None
    state.session = state.session if event.turn > 1 else None
    state.notes.reminders, state.notes.turn = 0, event.turn


@on(e.SessionNamed)
def session_named(state: Conversation, event: e.SessionNamed) -> None:
    state.session = event


@on(e.SessionDropped)
def session_dropped(state: Conversation, event: e.SessionDropped) -> None:
    state.session = None


@on(e.AgentTakenOver)
def agent_taken_over(state: Conversation, event: e.AgentTakenOver) -> None:
    agent = event.agent
    state.launches += 1
    state.handle, state.token, state.taken_over = agent.handle, agent.token, agent
    state.notes.turn, state.leaving = agent.turn, None


@on(e.AgentLeaving)
def agent_leaving(state: Conversation, event: e.AgentLeaving) -> None:
    state.leaving = event
    state.agent = event.successor or state.agent
    state.free_launches += event.free


@on(e.AgentGone)
def agent_gone(state: Conversation, event: e.AgentGone) -> None:
    state.handle = state.leaving = None


@on(e.WorkspaceLost)
def workspace_lost(state: Conversation, event: e.WorkspaceLost) -> None:
    state.handle, state.session, state.notes.written = None, None, 0


@on(e.Looked)
def looked(state: Conversation, event: e.Looked) -> None:
    state.worked_ms = event.worked_ms
    if event.activity is not None:
        state.activity = event.activity


@on(e.Interrupted)
def interrupted(state: Conversation, event: e.Interrupted) -> None:
    state.interrupted_ms = event.at_ms


@on(e.Limited)
def limited(state: Conversation, event: e.Limited) -> None:
    state.limited_wall_ms = event.until_wall_ms


@on(e.Noted)
def noted(state: Conversation, event: e.Noted) -> None:
    notes, note = state.notes, event.note
    notes.written += notes.written == len(notes.all) and not note.details and not note.findings
    notes.all.append(note)
    if event.cause in ("reminder", "error"):
        notes.reminders += 1
    elif not note.reminder:
        notes.reminders = 0


@on(e.SentBack)
def sent_back(state: Conversation, event: e.SentBack) -> None:
    state.notes.free_turns += (event.about,)


@on(e.NotesWritten)
def notes_written(state: Conversation, event: e.NotesWritten) -> None:
    state.notes.written = event.notes


@on(e.Typed)
def said(state: Conversation, event: e.Typed) -> None:
    notes = state.notes
    if event.turn != notes.turn:
        notes.turn, notes.told = event.turn, notes.written


@on(e.Reported)
def reported(state: Conversation, event: e.Reported) -> None:
    if not event.claim.by_person:
        state.notes.told = len(state.notes.all)


@on(e.AttemptBegun)
def attempt_begun(state: Conversation, event: e.AttemptBegun) -> None:
    state.worked_ms = state.notes.reminders = state.free_launches = 0
    state.interrupted_ms = None


@on(e.Ended)
def ended(state: Conversation, event: e.Ended) -> None:
    state.limited_wall_ms = state.leaving = None
