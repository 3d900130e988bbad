"""One step of the HostManager."""

from typing import TypeVar

from ..backends.backend import Backend
from ..protocol.decision import Decision
from ..protocol.failure import Failure
from ..protocol.sessions import Output, Request
from ..protocol.values import RunEnvironment
from .state import HostsState

Reply = TypeVar("Reply")


class HostManager:
    __slots__ = ("backend", "decision", "emit", "environment", "state")

    def __init__(
        self, state: HostsState, decision: Decision, environment: RunEnvironment, backend: Backend
    ) -> None:
        self.state = state
        self.decision = decision
        self.emit = decision.emit
        self.environment = environment
        self.backend = backend

    def call(self, ticket: str, request: Request[object]) -> None:
        self.decision.effects.append(self.backend.call(ticket, request, self.state.features))

    def parse(self, request: Request[Reply], result: object) -> Reply | Failure:
        assert isinstance(result, Output), result
        return self.backend.parse(request, result)
