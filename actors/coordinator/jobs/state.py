"""Jobs, and the slots and workspaces that they take up. A job is what one Worker does.

queued     It waits for a slot.
active     It has one.
parked     It has given its slot up while it waits for a person or a usage limit.
stopping   It keeps its slot until its agent is known to have gone.
ended      Its Worker has nothing to do. It is queued for each new attempt, as for its first.
"""

from collections import Counter
from typing import NamedTuple

import msgspec

from ...protocol import coordinator_events as events
from ...protocol.values import Fault, Job, Note, Role, SharedWorkspaceHistory


class Location(NamedTuple):
    """Where a job began, and where it stays."""

    host: str
    port: int
    folder: str
    """Readers that are in a shared workspace at the same time have the same one."""


class Restart(NamedTuple):
    """What a job that had ended is told when it has a slot again."""

    note: Note | None
    by_person: bool


class JobRow(msgspec.Struct):
    id: str
    task: str
    role: Role
    spec: Job | None
    """None for a task's author, whose job follows the plan as it is edited."""
    for_integration: bool
    """Then `task` only labels it, and need not be a task of the plan."""
    phase: events.JobPhase = "ended"
    location: Location | None = None
    restart: Restart | None = None
    agent: str = ""
    orders: int = 0
    """How many `Order` messages its Worker has been sent."""
    attempts: int = 0
    attempts_max: int = 0
    fault: Fault | None = None
    """Of the last attempt that failed."""
    question: str | None = None
    limited: bool = False
    """It waits for a usage limit to reset."""

    @property
    def has_begun(self) -> bool:
        return self.location is not None

    @property
    def host(self) -> str | None:
        return None if self.location is None else self.location.host

    @property
    def is_author(self) -> bool:
        return self.spec is None

    @property
    def repair(self) -> str | None:
        """The repair that it makes or reviews."""
        return self.id if self.role == "repair" else self.spec and self.spec.repair

    @property
    def has_agent(self) -> bool:
        return self.spec is None or self.spec.has_agent

    @property
    def holds_slot(self) -> bool:
        return self.has_agent and self.phase in ("active", "stopping")


class Slots(msgspec.Struct):
    used: int = 0
    used_on: Counter[str] = msgspec.field(default_factory=Counter[str])
    """By host."""
    jobs_started: int = 0

    def count(self, host: str, change: int) -> None:
        self.used += change
        self.used_on[host] += change


class SharedWorkspace(msgspec.Struct):
    """A workspace that the plan names. It holds one editor, or readers that start from the same commits."""

    occupants: list[str] = []
    folder: str = ""
    history: SharedWorkspaceHistory = SharedWorkspaceHistory()
    lock_holder: str | None = None
    """The one job that may prepare the workspace, or launch an agent in it."""
    lock_queue: list[str] = []
