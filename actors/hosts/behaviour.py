"""The HostManager's behaviour: the CLI's abilities, the hosts' health, one poll a host, and notices."""

from ..protocol import host_events as e
from ..protocol import messages as m
from ..protocol.effects import Operate
from ..protocol.failure import Failure
from ..protocol.repository import Place, Ran, Run
from ..protocol.sessions import Notify
from . import handshake
from .context import HostManager
from .health import probing
from .polling import polls
from .state import HostRow

_NOTIFY = "notify"
_NOTIFY_TIMEOUT_MS = 60_000
_MESSAGE_CHARS_MAX = 2000


def handle(h: HostManager, message: m.Message) -> None:
    s = h.s
    match message:
        case m.Outcome(ticket, result):
            _outcome(h, ticket, result)
        case m.Alarm(key):
            _alarm(h, key)
        case m.Watch():
            h.emit(e.JobWatched(message))
            host = s.hosts[message.host]
            if host.down is not None and not host.down.unfit:
                probing.strand(h, host, message.job)
            polls.restart(h, host)
        case m.Unwatch(job):
            if job in s.host_of:
                host = s.hosts[s.host_of[job]]
                h.emit(e.JobUnwatched(job))
                if not host.watched or host.polled_job == job:
                    polls.restart(h, host)
        case m.Unreachable(job, name):
            h.emit(e.JobStranded(job, name))
            _suspect(h, s.hosts[name])
        case m.Discover():
            h.emit(e.NeedsSet(message))
            _recheck(h, list(s.hosts.values()))
        case m.Recheck(name):
            _recheck(h, [s.hosts[name]])
        case m.Announce():
            _announce(h, message)
        case _:
            assert isinstance(message, m.Start), message
            if s.discover is not None:
                _recheck(h, [host for host in s.hosts.values() if host.phase == "unfit" or host.resting])


def _recheck(h: HostManager, hosts: list[HostRow]) -> None:
    if h.s.phase in ("new", "refused"):
        handshake.enter(h, "describe")
    elif h.s.phase == "ready":
        for host in hosts:
            probing.recheck(h, host)


def _suspect(h: HostManager, host: HostRow) -> None:
    if host.phase in ("up", "unfit"):
        probing.probe(h, host)


def _outcome(h: HostManager, ticket: str, result: object) -> None:
    kind, _, rest = ticket.partition(".")
    if kind == handshake.TICKET:
        handshake.outcome(h, result)
    elif kind == _NOTIFY:
        if isinstance(result, Ran) and result.exit != 0:
            h.emit(e.Announced(rest, f"The notify command exited {result.exit}: {result.output[-300:]}"))
        elif isinstance(result, Failure):
            h.emit(e.Announced(rest, result.detail))
    elif h.s.awaits(ticket):
        host = h.s.hosts[rest.partition(".")[2]]
        if kind == "host":
            probing.outcome(h, host, result)
        elif polls.outcome(h, host, result) is not None:
            _suspect(h, host)


def _alarm(h: HostManager, key: str) -> None:
    s = h.s
    kind, _, name = key.partition(".")
    if kind == handshake.TICKET:
        handshake.enter(h, s.phase, s.index, s.tries + 1)
    elif kind == "host" and s.hosts[name].resting:
        probing.probe(h, s.hosts[name])
    elif kind == "poll" and s.hosts[name].poll == "resting":
        polls.poll(h, s.hosts[name])


def _announce(h: HostManager, notice: m.Announce) -> None:
    ticket, text = f"{_NOTIFY}.{notice.event}", notice.text[:_MESSAGE_CHARS_MAX].replace("\0", "")
    h.emit(e.Announced(notice.event))
    if "notifications" in h.s.features:
        h.call(
            ticket, Notify("segue needs you" if notice.event == "question" else "segue has finished", text)
        )
    if notice.command is not None:
        env = {"SEGUE_RUN": h.setting.run, "SEGUE_EVENT": notice.event, "SEGUE_MESSAGE": text}
        run = Run(notice.command, "plain", _NOTIFY_TIMEOUT_MS, env)
        h.d.effects.append(Operate(ticket, Place(h.setting.checkout or h.setting.repository), run))
