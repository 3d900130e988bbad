"""What the HostManager knows, and how each event changes it."""

import msgspec

from ..protocol import host_events as e
from ..protocol.appliers import Appliers
from ..protocol.messages import Discover, HostDown, Watch
from ..protocol.sessions import AgentInfo, Feature, Project
from ..protocol.values import HostNeed, Site


class HostRow(msgspec.Struct):
    need: HostNeed
    phase: e.HostPhase = "new"
    resting: bool = False
    moves: int = 0
    tries: int = 0
    id: str = ""
    label: str = ""
    project: Project | None = None
    agents: dict[str, AgentInfo] = {}
    site: Site | None = None
    current: bool = False
    """Whether `site` meets the latest `need`."""
    down: HostDown | None = None
    down_ms: int = 0
    wakes: int = 0
    wake_problem: str = ""
    stranded: dict[str, None] = {}

    watched: dict[str, Watch] = {}
    words: dict[str, str] = {}
    poll: e.PollMode = "off"
    polled_job: str | None = None
    polls: int = 0
    hintless: bool = False

    @property
    def name(self) -> str:
        return self.need.name

    @property
    def ticket(self) -> str:
        return f"host.{self.moves}.{self.name}"

    @property
    def poll_ticket(self) -> str:
        return f"poll.{self.polls}.{self.name}"


class HostsState(msgspec.Struct):
    discover: Discover | None = None
    phase: e.CliPhase = "new"
    index: int = 0
    tries: int = 0
    features: tuple[Feature, ...] = ()
    account: str = ""
    this_host: str = ""
    hosts: dict[str, HostRow] = {}
    host_of: dict[str, str] = {}
    """For each watched job."""

    def awaits(self, ticket: str) -> bool:
        kind, _, rest = ticket.partition(".")
        host = self.hosts.get(rest.partition(".")[2])
        return kind not in ("host", "poll") or (
            host is not None and ticket in (host.ticket, host.poll_ticket)
        )


APPLIERS = Appliers[HostsState]()
APPLIERS.ignore(e.Announced)
on = APPLIERS.on


@on(e.NeedsSet)
def needs_set(s: HostsState, event: e.NeedsSet) -> None:
    s.discover = event.discover
    for need in event.discover.needs:
        host = s.hosts.setdefault(need.name, HostRow(need))
        host.need, host.current = need, False


@on(e.CliMoved)
def cli_moved(s: HostsState, event: e.CliMoved) -> None:
    s.phase, s.index, s.tries = event.phase, event.index, event.tries


@on(e.CliLearnt)
def cli_learnt(s: HostsState, event: e.CliLearnt) -> None:
    s.features = s.features if event.features is None else event.features
    s.account = event.account or s.account
    s.this_host = event.this_host or s.this_host


@on(e.HostMoved)
def host_moved(s: HostsState, event: e.HostMoved) -> None:
    host = s.hosts[event.host]
    host.phase, host.resting = event.phase, event.resting
    host.moves += 1
    host.tries += event.resting
    if event.phase == "new":
        host.tries, host.wakes, host.wake_problem = 0, 0, ""


@on(e.HostLearnt)
def host_learnt(s: HostsState, event: e.HostLearnt) -> None:
    host = s.hosts[event.host]
    host.id, host.label = event.id or host.id, event.label or host.label
    host.project = event.project or host.project
    host.agents = host.agents if event.agents is None else event.agents


@on(e.HostWoken)
def host_woken(s: HostsState, event: e.HostWoken) -> None:
    s.hosts[event.host].wakes += 1
    s.hosts[event.host].wake_problem = event.problem


@on(e.HostFound)
def host_found(s: HostsState, event: e.HostFound) -> None:
    host = s.hosts[event.site.name]
    host.site, host.current, host.down, host.stranded = event.site, True, None, {}
    host.tries, host.wakes, host.wake_problem = 0, 0, ""


@on(e.HostLost)
def host_lost(s: HostsState, event: e.HostLost) -> None:
    host = s.hosts[event.down.host]
    host.down_ms = event.at_ms if host.down is None else host.down_ms
    host.down = event.down


@on(e.JobWatched)
def job_watched(s: HostsState, event: e.JobWatched) -> None:
    watch = event.watch
    s.host_of[watch.job] = watch.host
    s.hosts[watch.host].watched[watch.job] = watch
    s.hosts[watch.host].words[watch.job] = ""


@on(e.JobUnwatched)
def job_unwatched(s: HostsState, event: e.JobUnwatched) -> None:
    host = s.hosts[s.host_of.pop(event.job)]
    del host.watched[event.job], host.words[event.job]


@on(e.JobStranded)
def job_stranded(s: HostsState, event: e.JobStranded) -> None:
    s.hosts[event.host].stranded[event.job] = None


@on(e.PollMoved)
def poll_moved(s: HostsState, event: e.PollMoved) -> None:
    host = s.hosts[event.host]
    host.poll, host.polled_job = event.mode, event.job
    host.polls += 1


@on(e.PollHeard)
def poll_heard(s: HostsState, event: e.PollHeard) -> None:
    s.hosts[event.host].words.update(event.words)


@on(e.HintsRefused)
def hints_refused(s: HostsState, event: e.HintsRefused) -> None:
    s.hosts[event.host].hintless = True
