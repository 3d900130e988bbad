"""A table from event type to the function that applies it, since folding is the hottest path."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

State = TypeVar("State")
Event = TypeVar("Event")


class Appliers(Generic[State]):
    def __init__(self) -> None:
        self.table: dict[type, Callable[[State, Any], None]] = {}

    def on(
        self, kind: type[Event]
    ) -> Callable[[Callable[[State, Event], None]], Callable[[State, Event], None]]:
        def register(apply: Callable[[State, Event], None]) -> Callable[[State, Event], None]:
            self.table[kind] = apply
            return apply

        return register

    def ignore(self, *kinds: type) -> None:
        """For events that are only there for the record."""
        for kind in kinds:
            self.table[kind] = lambda state, event: None
