"""The jobs that a host's poll watches, and what it last heard of them."""

import msgspec

from ...protocol import host_events as events
from ...protocol import messages


class PollState(msgspec.Struct):
    mode: events.PollMode = "off"
    moves: int = 0
    """Numbers the tickets, so that the result of an earlier call is known to be late."""
    awaited_job: str | None = None
    """In the mode "agent", which waits on one job alone."""
    watched: dict[str, messages.Watch] = {}
    last_heard: dict[str, str] = {}
    """By job: its agent's status or, where there are no hints, its branch's tip."""
    hints_refused: bool = False
