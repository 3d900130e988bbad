"""What the HostManager knows: what the backend can do, and each host."""

from typing import NamedTuple, assert_never

import msgspec

from ..protocol import host_events as events
from ..protocol import messages
from ..protocol.sessions import AgentInfo, Feature, Project
from ..protocol.values import HostNeed, ReadyHost
from . import tickets
from .health.state import Health
from .polling.state import PollState


class Handshake(NamedTuple):
    phase: events.CliPhase = "new"
    topic: int = 0
    """Which of the backend's help topics is being read."""
    tries: int = 0


class HostRow(msgspec.Struct):
    need: HostNeed
    id: str = ""
    label: str = ""
    project: Project | None = None
    agents: dict[str, AgentInfo] = {}
    opened: str | None = None
    """The workspace that this probe has made."""
    ready_host: ReadyHost | None = None
    """All that the last whole probe has learnt."""
    meets_need: bool = False
    """Whether `ready_host` meets the latest `need`."""
    health: Health = msgspec.field(default_factory=Health)
    poll: PollState = msgspec.field(default_factory=PollState)

    @property
    def name(self) -> str:
        return self.need.name

    @property
    def probe_ticket(self) -> str:
        return str(tickets.Probe(self.name, self.health.moves))

    @property
    def poll_ticket(self) -> str:
        return str(tickets.Poll(self.name, self.poll.moves))


class HostsState(msgspec.Struct):
    discover: messages.Discover | None = None
    """What the Coordinator last asked for."""
    handshake: Handshake = Handshake()
    features: tuple[Feature, ...] = ()
    this_host: str = ""
    hosts: dict[str, HostRow] = {}
    host_of_job: dict[str, str] = {}
    """For each watched job."""

    def is_this_machine(self, host: HostRow) -> bool:
        return host.id == self.this_host

    def awaits(self, ticket: str) -> bool:
        """False for a probe or a poll that its host has moved on from."""
        match call := tickets.read_ticket(ticket):
            case tickets.Cli() | tickets.Notice():
                return True
            case tickets.Probe(name, number):
                return name in self.hosts and number == self.hosts[name].health.moves
            case tickets.Poll(name, number):
                return name in self.hosts and number == self.hosts[name].poll.moves
            case _:
                assert_never(call)
