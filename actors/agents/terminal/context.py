"""One step of the terminal channel."""

from abc import ABC

from ...protocol.sessions import Feature, Terminal
from ..channel import Channel, Owner
from .observation import Observation
from .state import Session, TerminalState


class TerminalStep(Channel[TerminalState], ABC):
    __slots__ = ("_observed", "emit", "now_ms", "record_is_behind")

    def __init__(self, owner: Owner, state: TerminalState) -> None:
        super().__init__(owner, state)
        self.emit = owner.emit
        self.now_ms = owner.now_ms
        self.record_is_behind = False
        """The program's record of its usage lacks the end of the latest turn."""
        self._observed: Observation | None = None

    @property
    def session(self) -> Session:
        return self.state.running

    @property
    def observed(self) -> Observation:
        """What this step's read showed. Nothing is typed or pressed without one."""
        assert self._observed is not None
        return self._observed

    @observed.setter
    def observed(self, observation: Observation) -> None:
        self._observed = observation

    @property
    def may_suggest(self) -> bool:
        """A launch of segue's own turns suggestions off."""
        return self.owner.agent.config is None

    def can(self, feature: Feature) -> bool:
        return feature in self.owner.ready_host.features

    def terminal(self, id: str | None = None) -> Terminal:
        return Terminal(
            self.owner.ready_host.id, self.owner.surroundings.workspace.id, id or self.session.terminal
        )
