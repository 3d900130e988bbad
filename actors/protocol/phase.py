"""A phase of a job: the one call that it makes, and what follows from the result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from .failure import Failure
from .repository import Operation, Place
from .sessions import Request

Call = Request[object] | tuple[Place, Operation]
Context = TypeVar("Context")


@dataclass(frozen=True, slots=True)
class Phase(Generic[Context]):
    call: Callable[[Context, int], Call | None]
    """Takes the phase's index. Gives None when the job does not need this phase."""
    done: Callable[[Context, Any], None]
    failed: Callable[[Context, Failure], None] | None = None
    """By default the call is made again if that can help, and the job ends if it cannot."""
    refused: Callable[[Context, Failure], None] | None = None
    """For a phase that has its own way on from a call that would only fail again."""
    purpose: str = ""
    """Completes "segue could not …"."""
    stoppable: bool = True
    """False while an agent may be starting and must be found first, or when the job is ending anyway."""
    parsed_as: Callable[[Context], Request[object]] | None = None
    """Stands for a `call` that is costly to make again, when only its output is to be read."""
    metered: bool = False
    """Its call also reads what the agent has used, if the channel `has_records`."""
    on_news: Literal["go on", "wake", "call again"] = "go on"
    """With "call again", a call that is under way is void, since it began before the news."""
