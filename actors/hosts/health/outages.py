"""What follows from a probe: the host is up, away or unfit, and who is told.

A host that is away is probed again, ever more slowly, and a person is asked only when it stays away. An
unfit host has something wrong in its set-up, which no waiting mends. Workers that cannot reach their host
are stranded: they do nothing until they are told that it is back.
"""

from msgspec.structs import replace

from ...protocol import host_events as events
from ...protocol import messages
from ...protocol.failure import Failure
from ...protocol.values import COORDINATOR, WORKER_PREFIX, ReadyHost
from .. import tickets
from ..context import HostManager
from ..polling import polls
from ..state import HostRow

LOG_IN = "Run `superset auth login`."
_START_SERVICE = "Open the Superset app, or run `superset start`."
_BACKOFF_MS_MAX = 60_000
_TRIES_AT_START = 4
_LOCAL_PATIENCE_MS = 5 * 60_000
_REMOTE_PATIENCE_MS = 2 * 60 * 60_000
_WAKE_PATIENCE_MS = 5 * 60_000


def mark_up(manager: HostManager, host: HostRow, ready_host: ReadyHost) -> None:
    if host.ready_host is not None and ready_host is not host.ready_host:
        # A job keeps the agent that it has, even when an edited plan no longer names it.
        ready_host = replace(ready_host, agents=host.ready_host.agents | ready_host.agents)
    news, stranded = host.health.down is not None or not host.meets_need, list(host.health.stranded)
    manager.emit(events.HostMoved(host.name, "up"))
    manager.emit(events.HostFound(ready_host))
    if news:
        manager.decision.send(COORDINATOR, messages.HostUp(ready_host))
    for job in stranded:
        manager.decision.send(WORKER_PREFIX + job, messages.Reachable(True))
    polls.restart(manager, host)


def probe_failed(manager: HostManager, host: HostRow, failure: Failure) -> None:
    label, here = host.label or host.name, manager.state.is_this_machine(host)
    reason = f"Superset does not answer for {label}: {failure.detail}"
    hopeless = failure.kind not in ("unknown", "unreachable") or (
        here and host.health.tries + 1 >= _TRIES_AT_START
    )
    remedy = LOG_IN if failure.kind == "auth" else _START_SERVICE if here else "`segue doctor` checks it."
    if host.ready_host is None and hopeless:
        mark_unfit(manager, host, reason, remedy)
    elif failure.kind == "auth":
        mark_away(manager, host, reason, remedy)
    elif (
        host.health.down is None
        and host.health.tries == 0
        and (host.ready_host is None or failure.kind == "unknown")
    ):
        _probe_later(manager, host)
    else:
        mark_away(manager, host, reason)


def mark_away(manager: HostManager, host: HostRow, reason: str, remedy: str = "") -> None:
    state = manager.state
    away_ms = manager.decision.now_ms - host.health.down_since_ms if host.health.down else 0
    if state.is_this_machine(host):
        overdue, way = away_ms >= _LOCAL_PATIENCE_MS, _START_SERVICE
    else:
        never_up = host.ready_host is None and (
            bool(host.health.wake_problem) or away_ms >= _WAKE_PATIENCE_MS
        )
        overdue, way = never_up or away_ms >= _REMOTE_PATIENCE_MS, f"Bring {host.label or host.name} online."
    if overdue and not remedy:
        remedy = f"{way} segue goes on by itself once it is back."
        reason += f" Waking it failed: {host.health.wake_problem}" if host.health.wake_problem else ""
    if not (state.is_this_machine(host) and host.ready_host is None):  # Soon it is either up or unfit.
        report_down(manager, host, messages.HostDown(host.name, reason, remedy))
    _probe_later(manager, host)


def _probe_later(manager: HostManager, host: HostRow) -> None:
    delay_ms = min(1000 << min(host.health.tries, 10), _BACKOFF_MS_MAX)
    manager.emit(events.HostMoved(host.name, host.health.phase, resting=True))
    manager.decision.alarm(str(tickets.NextProbe(host.name)), delay_ms)


def mark_unfit(manager: HostManager, host: HostRow, problem: str, fix: str) -> None:
    manager.emit(events.HostMoved(host.name, "unfit"))
    report_down(manager, host, messages.HostDown(host.name, problem, fix, unfit=True))


def report_down(manager: HostManager, host: HostRow, down: messages.HostDown) -> None:
    """Tells the Coordinator when the host goes, and again when it begins to need a person."""
    if host.health.down is not None and not down.unfit and (host.health.down.remedy or not down.remedy):
        return
    manager.emit(events.HostLost(down, manager.decision.now_ms))
    manager.decision.send(COORDINATOR, down)
    for job in () if down.unfit and host.ready_host is not None else host.poll.watched:
        strand(manager, host, job)


def strand(manager: HostManager, host: HostRow, job: str) -> None:
    if job not in host.health.stranded:
        manager.emit(events.JobStranded(job, host.name))
        manager.decision.send(WORKER_PREFIX + job, messages.Reachable(False))
