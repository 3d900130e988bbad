"""One step: an actor took one message, and this is all that came of it."""

from ..record import Record
from .coordinator_events import CoordinatorEvent
from .effects import Effect
from .forge_events import ForgeEvent
from .host_events import HostEvent
from .messages import Message
from .worker_events import WorkerEvent

Event = CoordinatorEvent | HostEvent | WorkerEvent | ForgeEvent


class Send(Record, frozen=True):
    to: str
    message: Message


class Step(Record, frozen=True):
    seq: int
    t: int
    """The run's clock, in milliseconds. It stands still while segue is down or the machine sleeps."""
    at: int
    """Epoch milliseconds."""
    actor: str
    cause: str | None
    """`12.s0` is the first send of step 12, and `12.e1` its second effect. None is the outside world."""
    message: Message
    events: tuple[Event, ...] = ()
    sends: tuple[Send, ...] = ()
    effects: tuple[Effect, ...] = ()


def cause_seq(cause: str) -> int:
    return int(cause.partition(".")[0])
