"""What holds for the run as a whole."""

import msgspec

from ...protocol import coordinator_events as events
from ...protocol.values import RunWarning
from ..following.state import Following


class Run(msgspec.Struct):
    started: bool = False
    paused: bool = False
    """No new job begins. It outlasts the run's end, and holds again if the run is reopened."""
    cancelled: bool = False
    """Set at once, while `ending` waits until the agents have been closed."""
    halted: events.RunHalted | None = None
    ending: events.Ending | None = None
    commands: dict[str, str | None] = {}
    """Each command's id, and why it was refused, if it was."""
    added_rules: tuple[str, ...] = ()
    """What a person has allowed beyond the plan's `[permissions]`."""
    warned: dict[tuple[str, str], events.Warned] = {}
    """By kind and text."""
    following: Following | None = None
    """Of a pull request. It is forgotten when the run is reopened."""

    @property
    def is_following(self) -> bool:
        return self.following is not None and self.following.ending is None

    @property
    def warnings(self) -> dict[RunWarning, str | None]:
        """Each with its task, if it has one."""
        return {event.warning: event.task for event in self.warned.values()}
