"""What a task is spending its time on, in words."""

from ....actors.engine.activity import Doing

WORDS: dict[Doing, str] = {
    "prepare": "preparing",
    "agent": "agent at work",
    "verify": "verifying",
    "review": "in review",
    "repair": "repairing",
    "slot": "queued",
    "person": "waiting on a person",
    "host": "waiting on a host",
    "limit": "waiting on a limit",
}
WAITS: tuple[Doing, ...] = ("person", "host", "limit")
