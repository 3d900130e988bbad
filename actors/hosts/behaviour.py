"""The HostManager's behaviour: the CLI's abilities, the hosts' health, one poll a host, and notices."""

from typing import assert_never

from ..protocol import host_events as events
from ..protocol import messages
from . import handshake, notices, tickets
from .context import HostManager
from .health import outages, probing
from .polling import polls
from .state import HostRow

_Received = (
    messages.Start
    | messages.Outcome
    | messages.Alarm
    | messages.Watch
    | messages.Unwatch
    | messages.Unreachable
    | messages.Discover
    | messages.Recheck
    | messages.Announce
)


def handle(manager: HostManager, message: messages.Message) -> None:
    assert isinstance(message, _Received), message
    state = manager.state
    match message:
        case messages.Outcome(ticket, result):
            _outcome(manager, ticket, result)
        case messages.Alarm(key):
            _alarm(manager, key)
        case messages.Watch():
            manager.emit(events.JobWatched(message))
            host = state.hosts[message.host]
            if host.health.down is not None and not host.health.down.unfit:
                outages.strand(manager, host, message.job)
            polls.restart(manager, host)
        case messages.Unwatch(job):
            if job in state.host_of_job:
                host = state.hosts[state.host_of_job[job]]
                manager.emit(events.JobUnwatched(job))
                if not host.poll.watched or host.poll.awaited_job == job:
                    polls.restart(manager, host)
        case messages.Unreachable(job, name):
            manager.emit(events.JobStranded(job, name))
            _probe_if_idle(manager, state.hosts[name])
        case messages.Discover():
            manager.emit(events.NeedsSet(message))
            _recheck(manager, list(state.hosts.values()))
        case messages.Recheck(name):
            _recheck(manager, [state.hosts[name]])
        case messages.Announce():
            notices.announce(manager, message)
        case messages.Start():
            if state.discover is not None:
                _recheck(manager, [host for host in state.hosts.values() if host.health.has_failed])
        case _:
            assert_never(message)


def _recheck(manager: HostManager, hosts: list[HostRow]) -> None:
    state = manager.state
    if state.handshake.phase in ("new", "refused"):
        handshake.enter(manager, "describe")
    elif state.handshake.phase == "ready":
        for host in hosts:
            probing.recheck(manager, host)


def _probe_if_idle(manager: HostManager, host: HostRow) -> None:
    if host.health.phase in ("up", "unfit"):
        probing.probe(manager, host)


def _outcome(manager: HostManager, ticket: str, result: object) -> None:
    state = manager.state
    if not state.awaits(ticket):
        return
    match call := tickets.read_ticket(ticket):
        case tickets.Cli():
            handshake.outcome(manager, result)
        case tickets.Notice(event):
            notices.outcome(manager, event, result)
        case tickets.Probe(name):
            probing.outcome(manager, state.hosts[name], result)
        case tickets.Poll(name):
            if polls.outcome(manager, state.hosts[name], result) is not None:
                _probe_if_idle(manager, state.hosts[name])
        case _:
            assert_never(call)


def _alarm(manager: HostManager, key: str) -> None:
    state = manager.state
    match timer := tickets.read_timer(key):
        case tickets.Cli():
            handshake.try_again(manager)
        case tickets.NextProbe(name):
            if (host := state.hosts[name]).health.resting:
                probing.probe(manager, host)
        case tickets.NextPoll(name):
            if (host := state.hosts[name]).poll.mode == "resting":
                polls.poll(manager, host)
        case _:
            assert_never(timer)
