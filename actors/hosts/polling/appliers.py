"""How events change a host's poll."""

from ...protocol import host_events as events
from ...protocol.appliers import Appliers
from ..state import HostsState

APPLIERS = Appliers[HostsState]()
on = APPLIERS.on


@on(events.JobWatched)
def job_watched(state: HostsState, event: events.JobWatched) -> None:
    watch = event.watch
    state.host_of_job[watch.job] = watch.host
    state.hosts[watch.host].poll.watched[watch.job] = watch
    state.hosts[watch.host].poll.last_heard[watch.job] = ""


@on(events.JobUnwatched)
def job_unwatched(state: HostsState, event: events.JobUnwatched) -> None:
    host = state.hosts[state.host_of_job.pop(event.job)]
    del host.poll.watched[event.job], host.poll.last_heard[event.job]


@on(events.PollMoved)
def poll_moved(state: HostsState, event: events.PollMoved) -> None:
    host = state.hosts[event.host]
    host.poll.mode, host.poll.awaited_job = event.mode, event.job
    host.poll.moves += 1


@on(events.PollHeard)
def poll_heard(state: HostsState, event: events.PollHeard) -> None:
    state.hosts[event.host].poll.last_heard.update(event.words)


@on(events.HintsRefused)
def hints_refused(state: HostsState, event: events.HintsRefused) -> None:
    state.hosts[event.host].poll.hints_refused = True
