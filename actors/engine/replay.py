"""The replaying driver: feeds a trace's messages to today's code, and compares what it decides."""

from collections.abc import Iterable
from typing import NamedTuple

from ..protocol.step import Step
from ..protocol.values import Header
from .ledger import Ledger
from .system import Delivery, System


class Divergence(NamedTuple):
    recorded: Step
    decided: Step | None
    """None when today's code makes no step of the message."""
    error: str | None = None


def first_divergence(header: Header, steps: Iterable[Step]) -> Divergence | None:
    system = System(Ledger(header))
    for recorded in steps:
        try:
            decided = system.step(
                Delivery(recorded.actor, recorded.message, recorded.cause), recorded.t, recorded.at
            )
        except Exception as error:
            return Divergence(recorded, None, f"{type(error).__name__}: {error}")
        if decided != recorded:
            return Divergence(recorded, decided)
    return None
