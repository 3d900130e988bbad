"""A job's workspace, and how ready it is."""

from enum import IntEnum, auto

import msgspec

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.sessions import Workspace
from ...protocol.values import SharedWorkspaceHistory


class Readiness(IntEnum):
    UNCONFIRMED = auto()
    CONFIRMED = auto()
    """It is at the job's start commit."""
    PREPARED = auto()
    """Files are copied, and set-up has run."""


class Sharing(msgspec.Struct):
    """For a workspace that the plan names for several tasks. One job at a time prepares or launches there."""

    holds_lock: bool = False
    history: SharedWorkspaceHistory = SharedWorkspaceHistory()
    has_unowned_edits: bool = False
    advanced: bool = False
    """This job has brought the workspace to its start commit, and the Coordinator has not heard so yet."""


class WorkspaceState(msgspec.Struct):
    sharing: Sharing = msgspec.field(default_factory=Sharing)
    start: str = ""
    found: Workspace | None = None
    made: bool = False
    """Whether segue made it."""
    taken_over: bool = False
    """From the task that this one follows up."""
    branch: str | None = None
    readiness: Readiness = Readiness.UNCONFIRMED
    asked_for: bool = False
    """Superset has been asked for one on the present branch, whether or not its reply came."""
    dropped: list[Workspace] = []
    was_deleted: bool = False
    """So the branch holds work, and a new workspace is made for it as it is."""
    set_up_again: bool = False
    script_failed: bool = False
    script_awaited_ms: int = 0
    """When the wait for the project's set-up script began."""

    @property
    def confirmed(self) -> bool:
        return self.readiness >= Readiness.CONFIRMED

    @property
    def prepared(self) -> bool:
        return self.readiness is Readiness.PREPARED


APPLIERS = Appliers[WorkspaceState]()
on = APPLIERS.on


@on(e.WorkspaceLockChanged)
def lock_changed(state: WorkspaceState, event: e.WorkspaceLockChanged) -> None:
    sharing = state.sharing
    sharing.holds_lock, sharing.history = event.history is not None, event.history or sharing.history
    sharing.has_unowned_edits |= sharing.history.has_unowned_edits
    sharing.advanced = False


@on(e.UnownedEditsFound)
def unowned_edits_found(state: WorkspaceState, event: e.UnownedEditsFound) -> None:
    state.sharing.has_unowned_edits = True


@on(e.ScriptFailed)
def script_failed(state: WorkspaceState, event: e.ScriptFailed) -> None:
    state.script_failed = True


@on(e.Waiting)
def waiting(state: WorkspaceState, event: e.Waiting) -> None:
    state.script_awaited_ms = event.since_ms


@on(e.StartChosen)
def start_chosen(state: WorkspaceState, event: e.StartChosen) -> None:
    state.start = event.commit


@on(e.Moved)
def moved(state: WorkspaceState, event: e.Moved) -> None:
    if event.phase == "create":
        state.asked_for = True


@on(e.WorkspaceFound)
def found(state: WorkspaceState, event: e.WorkspaceFound) -> None:
    state.found, state.made = event.workspace, event.made


@on(e.WorkspaceTakenOver)
def taken_over(state: WorkspaceState, event: e.WorkspaceTakenOver) -> None:
    state.taken_over = True


@on(e.WorkspaceConfirmed)
def confirmed(state: WorkspaceState, event: e.WorkspaceConfirmed) -> None:
    state.start, state.branch = event.commit, event.branch
    state.readiness = max(state.readiness, Readiness.CONFIRMED)
    state.sharing.advanced = state.made and state.sharing.holds_lock and not state.was_deleted


@on(e.WorkspaceDropped)
def dropped(state: WorkspaceState, event: e.WorkspaceDropped) -> None:
    assert state.found is not None
    state.dropped.append(state.found)
    state.found, state.asked_for = None, False


@on(e.WorkspaceLost)
def lost(state: WorkspaceState, event: e.WorkspaceLost) -> None:
    state.found, state.readiness = None, Readiness.UNCONFIRMED
    state.was_deleted = state.set_up_again = True


@on(e.Prepared)
def prepared(state: WorkspaceState, event: e.Prepared) -> None:
    state.readiness, state.set_up_again = Readiness.PREPARED, False


@on(e.Unprepared)
def unprepared(state: WorkspaceState, event: e.Unprepared) -> None:
    state.readiness, state.set_up_again = Readiness.CONFIRMED, True


@on(e.Ended)
def ended(state: WorkspaceState, event: e.Ended) -> None:
    state.sharing.holds_lock = False
