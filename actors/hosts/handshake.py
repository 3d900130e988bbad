"""Learns what the backend's program can do, who is logged in, and which host this machine is."""

from typing import Any

from ..protocol import host_events as e
from ..protocol.failure import Failure
from ..protocol.sessions import Describe, Help, Request, ThisHost, WhoAmI
from .context import HostManager
from .health import probing

TICKET = "cli"
TOO_OLD = "This Superset CLI cannot list, read, send to and close terminals."
_TRIES_MAX = 4
_RETRY_MS = 1_000


def enter(h: HostManager, phase: e.CliPhase, index: int = 0, tries: int = 0) -> None:
    h.emit(e.CliMoved(phase, index, tries))
    if phase == "ready":
        for host in h.s.hosts.values():
            probing.probe(h, host)
    else:
        h.call(TICKET, _request(h))


def _request(h: HostManager) -> Request[object]:
    match h.s.phase:
        case "describe":
            return Describe()
        case "help":
            return Help(h.backend.help_topics[h.s.index])
        case "account":
            return WhoAmI()
        case _:
            return ThisHost()


def outcome(h: HostManager, result: object) -> None:
    s = h.s
    reply: Any = h.parse(_request(h), result)
    if isinstance(reply, Failure):
        _failed(h, reply)
    elif s.phase == "account":
        h.emit(e.CliLearnt(account=reply))
        enter(h, "identity")
    elif s.phase == "identity":
        h.emit(e.CliLearnt(this_host=reply))
        enter(h, "ready")
    else:
        h.emit(e.CliLearnt(tuple(dict.fromkeys((*s.features, *reply)))))
        if s.phase == "help" and s.index + 1 < len(h.backend.help_topics):
            enter(h, "help", s.index + 1)
        elif "terminals" not in s.features:
            _refuse(h, TOO_OLD, "Run `superset update`, or use `--backend local`.")
        else:
            enter(h, "account" if "workspaces" in s.features else "ready")


def _failed(h: HostManager, failure: Failure) -> None:
    s = h.s
    if failure.kind == "unsupported" and s.phase == "describe":
        enter(h, "help")
    elif failure.kind == "auth":
        _refuse(h, f"Superset: {failure.detail}", probing.LOG_IN + " Or use `--backend local`.")
    elif failure.kind in ("unknown", "unreachable") and s.tries + 1 < _TRIES_MAX:
        h.d.alarm(TICKET, _RETRY_MS << s.tries)
    else:
        _refuse(h, failure.detail, "`segue doctor` checks the set-up.")


def _refuse(h: HostManager, problem: str, fix: str) -> None:
    h.emit(e.CliMoved("refused"))
    for host in h.s.hosts.values():
        probing.unfit(h, host, problem, fix)
