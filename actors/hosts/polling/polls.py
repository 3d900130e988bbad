"""One poll for all of a host's workers. It yields only hints: what counts is what a Worker then reads.

| The backend has | The poll |
|---|---|
| hints that cost nothing | waits in the driver until they change |
| `snapshot` | takes one every few seconds, or `agents wait`s when there is only one worker |
| neither, on this machine | waits for a new commit on any worker's branch |
"""

from msgspec.structs import replace

from ...protocol import host_events as events
from ...protocol import messages
from ...protocol.effects import Operate, fingerprint
from ...protocol.failure import Failure
from ...protocol.repository import AwaitTips, Tips
from ...protocol.sessions import AwaitAgent, Hints, Output
from ...protocol.values import WORKER_PREFIX
from .. import tickets
from ..context import HostManager
from ..state import HostRow

_SNAPSHOT_GAP_MS = 3_600
_AT_REST_GAP_MS = 20_000
_CHEAP_GAP_MS = 100
_WAIT_S = 60
_TIPS_WAIT_MS = 120_000


def restart(manager: HostManager, host: HostRow) -> None:
    """For when the workers have changed. A short call that is under way is left to finish."""
    if not host.poll.watched or host.health.phase != "up":
        if host.poll.mode != "off":
            manager.emit(events.PollMoved(host.name, "off"))
    elif host.poll.mode in ("off", "agent", "tips") or _in_long_rest(host):
        cheap = "cheap_reads" in manager.state.features
        _rest(manager, host, _CHEAP_GAP_MS if cheap or not _has_hints(manager, host) else _SNAPSHOT_GAP_MS)


def _in_long_rest(host: HostRow) -> bool:
    words = host.poll.last_heard.values()
    at_rest = sum(word in ("idle", "blocked") for word in words)
    return host.poll.mode == "resting" and at_rest > 0 and at_rest >= len(words) - 1


def _has_hints(manager: HostManager, host: HostRow) -> bool:
    return "hints" in manager.state.features and not host.poll.hints_refused


def _rest(manager: HostManager, host: HostRow, delay_ms: int) -> None:
    if _has_hints(manager, host) or (host.ready_host is not None and host.ready_host.repository.host is None):
        manager.emit(events.PollMoved(host.name, "resting"))
        manager.decision.alarm(str(tickets.NextPoll(host.name)), delay_ms)


def poll(manager: HostManager, host: HostRow, unless: str | None = None) -> None:
    state = manager.state
    assert host.ready_host is not None
    if not host.poll.watched or host.health.phase != "up":
        manager.emit(events.PollMoved(host.name, "off"))
    elif not _has_hints(manager, host):
        manager.emit(events.PollMoved(host.name, "tips"))
        known = {
            watch.branch: host.poll.last_heard[job]
            for job, watch in host.poll.watched.items()
            if watch.branch
        }
        manager.decision.effects.append(
            Operate(host.poll_ticket, host.ready_host.repository, AwaitTips(known, _TIPS_WAIT_MS))
        )
    elif "agent_wait" in state.features and list(host.poll.last_heard.values()) == ["working"]:
        manager.emit(events.PollMoved(host.name, "agent", next(iter(host.poll.watched))))
        manager.call(host.poll_ticket, _awaited_agent(host))
    else:
        manager.emit(events.PollMoved(host.name, "hints"))
        request = Hints(host.ready_host.id, tuple(watch.terminal.id for watch in host.poll.watched.values()))
        call = manager.backend.call(host.poll_ticket, request, state.features)
        manager.decision.effects.append(replace(call, unless=unless))


def _awaited_agent(host: HostRow) -> AwaitAgent:
    assert host.poll.awaited_job is not None
    return AwaitAgent(host.poll.watched[host.poll.awaited_job].terminal, _WAIT_S)


def outcome(manager: HostManager, host: HostRow, result: object) -> Failure | None:
    """Gives the failure, if it suggests that the host is away."""
    assert host.ready_host is not None
    if host.poll.mode == "tips":
        _read_tips(manager, host, result)
        return None
    reply = manager.parse(
        _awaited_agent(host) if host.poll.mode == "agent" else Hints(host.ready_host.id), result
    )
    if isinstance(reply, Failure):
        return _failed(manager, host, reply)
    if isinstance(reply, str):
        _send_hints(manager, host, {host.poll.awaited_job or "": reply})
    else:
        _send_hints(
            manager,
            host,
            {job: reply.get(watch.terminal.id, "none") for job, watch in host.poll.watched.items()},
        )
    if "cheap_reads" in manager.state.features:
        assert isinstance(result, Output)
        poll(manager, host, fingerprint(result))
    elif all(word in ("idle", "blocked") for word in host.poll.last_heard.values()):
        _rest(manager, host, _AT_REST_GAP_MS)
    else:
        _rest(manager, host, _SNAPSHOT_GAP_MS)
    return None


def _failed(manager: HostManager, host: HostRow, failure: Failure) -> Failure | None:
    if failure.kind == "waited":
        poll(manager, host)
        return None
    if failure.kind in ("unreachable", "auth"):
        manager.emit(events.PollMoved(host.name, "off"))
        return failure
    if failure.kind == "unsupported":
        manager.emit(events.HintsRefused(host.name))
        manager.emit(events.PollMoved(host.name, "off"))
    if failure.kind != "unknown":  # No worker may go on trusting an old hint.
        _send_hints(manager, host, dict.fromkeys(host.poll.watched, "none"))
    _rest(manager, host, _SNAPSHOT_GAP_MS)
    return None


def _send_hints(manager: HostManager, host: HostRow, words: dict[str, str]) -> None:
    changed = {job: word for job, word in words.items() if word != host.poll.last_heard[job]}
    if changed:
        manager.emit(events.PollHeard(host.name, changed))
    for job, word in changed.items():
        manager.decision.send(WORKER_PREFIX + job, messages.Hint(word))


def _read_tips(manager: HostManager, host: HostRow, result: object) -> None:
    if not isinstance(result, Tips):
        _rest(manager, host, _TIPS_WAIT_MS)
        return
    tips = {job: result.commits.get(watch.branch, "") for job, watch in host.poll.watched.items()}
    changed = {job: tip for job, tip in tips.items() if tip != host.poll.last_heard[job]}
    for job in changed:
        if host.poll.last_heard[job]:
            manager.decision.send(WORKER_PREFIX + job, messages.Hint("commit"))
    if changed:
        manager.emit(events.PollHeard(host.name, changed))
    poll(manager, host)
