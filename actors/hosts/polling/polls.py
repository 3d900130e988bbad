"""One poll for all of a host's workers. It yields only hints: what counts is what a Worker then reads.

| The backend has | The poll |
|---|---|
| hints that cost nothing | waits in the driver until they change |
| `snapshot` | takes one every few seconds, or `agents wait`s when there is only one worker |
| neither, on this machine | waits for a new commit on any worker's branch |
"""

from msgspec.structs import replace

from ...protocol import host_events as e
from ...protocol import messages as m
from ...protocol.effects import Operate, fingerprint
from ...protocol.failure import Failure
from ...protocol.repository import AwaitTips, Tips
from ...protocol.sessions import AwaitAgent, Hints, Output
from ...protocol.values import WORKER_PREFIX
from ..context import HostManager
from ..state import HostRow

_SNAPSHOT_GAP_MS = 3_600
_AT_REST_GAP_MS = 20_000
_CHEAP_GAP_MS = 100
_WAIT_S = 60
_TIPS_WAIT_MS = 120_000


def restart(h: HostManager, host: HostRow) -> None:
    """For when the workers have changed. A short call that is under way is left to finish."""
    if not host.watched or host.phase != "up":
        if host.poll != "off":
            h.emit(e.PollMoved(host.name, "off"))
    elif host.poll in ("off", "agent", "tips") or _in_long_rest(host):
        cheap = "cheap_reads" in h.s.features
        _rest(h, host, _CHEAP_GAP_MS if cheap or not _has_hints(h, host) else _SNAPSHOT_GAP_MS)


def _in_long_rest(host: HostRow) -> bool:
    words = host.words.values()
    at_rest = sum(word in ("idle", "blocked") for word in words)
    return host.poll == "resting" and at_rest > 0 and at_rest >= len(words) - 1


def _has_hints(h: HostManager, host: HostRow) -> bool:
    return "hints" in h.s.features and not host.hintless


def _rest(h: HostManager, host: HostRow, delay_ms: int) -> None:
    if _has_hints(h, host) or (host.site is not None and host.site.repository.host is None):
        h.emit(e.PollMoved(host.name, "resting"))
        h.d.alarm(f"poll.{host.name}", delay_ms)


def poll(h: HostManager, host: HostRow, unless: str | None = None) -> None:
    assert host.site is not None
    if not host.watched or host.phase != "up":
        h.emit(e.PollMoved(host.name, "off"))
    elif not _has_hints(h, host):
        h.emit(e.PollMoved(host.name, "tips"))
        known = {watch.branch: host.words[job] for job, watch in host.watched.items() if watch.branch}
        h.d.effects.append(Operate(host.poll_ticket, host.site.repository, AwaitTips(known, _TIPS_WAIT_MS)))
    elif "agent_wait" in h.s.features and list(host.words.values()) == ["working"]:
        h.emit(e.PollMoved(host.name, "agent", next(iter(host.watched))))
        h.call(host.poll_ticket, _awaited_agent(host))
    else:
        h.emit(e.PollMoved(host.name, "hints"))
        call = h.backend.call(host.poll_ticket, Hints(host.site.id), h.s.features)
        h.d.effects.append(replace(call, unless=unless))


def _awaited_agent(host: HostRow) -> AwaitAgent:
    assert host.polled_job is not None
    return AwaitAgent(host.watched[host.polled_job].terminal, _WAIT_S)


def outcome(h: HostManager, host: HostRow, result: object) -> Failure | None:
    """Gives the failure, if it suggests that the host is away."""
    assert host.site is not None
    if host.poll == "tips":
        _tips(h, host, result)
        return None
    reply = h.parse(_awaited_agent(host) if host.poll == "agent" else Hints(host.site.id), result)
    if isinstance(reply, Failure):
        return _failed(h, host, reply)
    if isinstance(reply, str):
        _hint(h, host, {host.polled_job or "": reply})
    else:
        _hint(h, host, {job: reply.get(watch.terminal.id, "none") for job, watch in host.watched.items()})
    if "cheap_reads" in h.s.features:
        assert isinstance(result, Output)
        poll(h, host, fingerprint(result))
    elif all(word in ("idle", "blocked") for word in host.words.values()):
        _rest(h, host, _AT_REST_GAP_MS)
    else:
        _rest(h, host, _SNAPSHOT_GAP_MS)
    return None


def _failed(h: HostManager, host: HostRow, failure: Failure) -> Failure | None:
    if failure.kind == "waited":
        poll(h, host)
        return None
    if failure.kind in ("unreachable", "auth"):
        h.emit(e.PollMoved(host.name, "off"))
        return failure
    if failure.kind == "unsupported":
        h.emit(e.HintsRefused(host.name))
        h.emit(e.PollMoved(host.name, "off"))
    if failure.kind != "unknown":  # No worker may go on trusting an old hint.
        _hint(h, host, dict.fromkeys(host.watched, "none"))
    _rest(h, host, _SNAPSHOT_GAP_MS)
    return None


def _hint(h: HostManager, host: HostRow, words: dict[str, str]) -> None:
    changed = {job: word for job, word in words.items() if word != host.words[job]}
    if changed:
        h.emit(e.PollHeard(host.name, changed))
    for job, word in changed.items():
        h.d.send(WORKER_PREFIX + job, m.Hint(word))


def _tips(h: HostManager, host: HostRow, result: object) -> None:
    if not isinstance(result, Tips):
        _rest(h, host, _TIPS_WAIT_MS)
        return
    tips = {job: result.commits.get(watch.branch, "") for job, watch in host.watched.items()}
    changed = {job: tip for job, tip in tips.items() if tip != host.words[job]}
    for job in changed:
        if host.words[job]:
            h.d.send(WORKER_PREFIX + job, m.Hint("commit"))
    if changed:
        h.emit(e.PollHeard(host.name, changed))
    poll(h, host)
