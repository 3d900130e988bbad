"""The names of the Coordinator's calls and timers. Traces store them, so their spelling is permanent."""

from typing import Final, Literal

import msgspec

Call = Literal["push", "land", "inspect"]
"""A call's ticket is also the key of the timer after which it is made again."""
TimerKey = Literal[Call, "limits", "gather"]

PUSH: Final = "push"
MOVE_BRANCH: Final = "land"
INSPECT_BRANCH: Final = "inspect"
LIFT_LIMITS: Final = "limits"
GATHER: Final = "gather"


def call_named(ticket: str) -> Call:
    return msgspec.convert(ticket, Call)


def timer_named(key: str) -> TimerKey:
    return msgspec.convert(key, TimerKey)
