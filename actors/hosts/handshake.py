"""Learns what the backend's program can do, who is logged in, and which host this machine is."""

from typing import Any, assert_never

from ..protocol import host_events as events
from ..protocol.failure import Failure
from ..protocol.sessions import Describe, Help, Request, ThisHost, WhoAmI
from . import tickets
from .context import HostManager
from .health import outages, probing

TOO_OLD = "This Superset CLI cannot list, read, send to and close terminals."
_TRIES_MAX = 4
_RETRY_MS = 1_000


def enter(manager: HostManager, phase: events.CliPhase, topic: int = 0, tries: int = 0) -> None:
    manager.emit(events.CliMoved(phase, topic, tries))
    if phase == "ready":
        for host in manager.state.hosts.values():
            probing.probe(manager, host)
    else:
        manager.call(str(tickets.Cli()), _request(manager))


def try_again(manager: HostManager) -> None:
    phase, topic, tries = manager.state.handshake
    enter(manager, phase, topic, tries + 1)


def _request(manager: HostManager) -> Request[object]:
    state = manager.state
    match phase := state.handshake.phase:
        case "describe":
            return Describe()
        case "help":
            return Help(manager.backend.help_topics[state.handshake.topic])
        case "account":
            return WhoAmI()
        case "identity":
            return ThisHost()
        case "new" | "ready" | "refused":
            raise AssertionError(f"The phase {phase} makes no call.")
        case _:
            assert_never(phase)


def outcome(manager: HostManager, result: object) -> None:
    state = manager.state
    reply: Any = manager.parse(_request(manager), result)
    if isinstance(reply, Failure):
        _failed(manager, reply)
    elif state.handshake.phase == "account":
        manager.emit(events.CliLearnt(account=reply))
        enter(manager, "identity")
    elif state.handshake.phase == "identity":
        manager.emit(events.CliLearnt(this_host=reply))
        enter(manager, "ready")
    else:
        manager.emit(events.CliLearnt(tuple(dict.fromkeys((*state.features, *reply)))))
        if state.handshake.phase == "help" and state.handshake.topic + 1 < len(manager.backend.help_topics):
            enter(manager, "help", state.handshake.topic + 1)
        elif "terminals" not in state.features:
            _refuse(manager, TOO_OLD, "Run `superset update`, or use `--backend local`.")
        else:
            enter(manager, "account" if "workspaces" in state.features else "ready")


def _failed(manager: HostManager, failure: Failure) -> None:
    state = manager.state
    if failure.kind == "unsupported" and state.handshake.phase == "describe":
        enter(manager, "help")
    elif failure.kind == "auth":
        _refuse(manager, f"Superset: {failure.detail}", outages.LOG_IN + " Or use `--backend local`.")
    elif failure.kind in ("unknown", "unreachable") and state.handshake.tries + 1 < _TRIES_MAX:
        manager.decision.alarm(str(tickets.Cli()), _RETRY_MS << state.handshake.tries)
    else:
        _refuse(manager, failure.detail, "`segue doctor` checks the set-up.")


def _refuse(manager: HostManager, problem: str, fix: str) -> None:
    manager.emit(events.CliMoved("refused"))
    for host in manager.state.hosts.values():
        outages.mark_unfit(manager, host, problem, fix)
