"""The Superset account, for commands that have no run: its CLI, and its hosts."""

import subprocess
import time
from typing import NamedTuple, TypeVar

from ..backends.superset.backend import SupersetBackend
from ..errors import SegueError
from ..hosts.matching import find_host
from ..protocol.failure import Failure
from ..protocol.sessions import HostInfo, ListHosts, ThisHost, WakeHost
from ..runtime.sync_sessions import SyncSessions
from .run.preflight import find_superset

Reply = TypeVar("Reply")

GET_SUPERSET = "Install it (https://docs.superset.sh/cli)."
REMOTE_NEEDS = "macOS or glibc Linux on x64 or arm64, with curl, and on Linux /etc/machine-id"

_REMEDIES = {
    "auth": "Run `superset auth login`.",
    "unsupported": "`superset update` brings a newer CLI.",
    "unreachable": "Check the network, and that Superset is running: open the app, or run `superset start`.",
    "unknown": "Try again.",
}
_WAKE_GAP_S = 2
_SSH_TIMEOUT_S = 40
_SSH_PROBE = """\
case $(uname -s) in
  Darwin) ;;
  Linux)
    [ -s /etc/machine-id ] || echo 'lacks: /etc/machine-id'
    if ldd --version 2>&1 | grep -qi musl; then echo 'lacks: glibc'; fi ;;
  *) echo 'lacks: macOS or Linux' ;;
esac
case $(uname -m) in x86_64 | amd64 | arm64 | aarch64) ;; *) echo 'lacks: an x64 or arm64 processor' ;; esac
command -v curl >/dev/null || echo 'lacks: curl'
"""


class ListedHost(NamedTuple):
    info: HostInfo
    is_this_machine: bool


def must(reply: Reply | Failure, problem: str) -> Reply:
    if isinstance(reply, Failure):
        has_hint = "Run: superset" in reply.detail
        raise SegueError(f"{problem}: {reply.detail}", "" if has_hint else _REMEDIES.get(reply.kind, ""))
    return reply


def connect(program: str | None = None) -> SyncSessions:
    """The CLI, with its features learnt. By default it is the one on PATH."""
    if program is None:
        program, problem = find_superset()
        if program is None:
            raise (
                SegueError(problem) if problem else SegueError("Superset's CLI is not on PATH.", GET_SUPERSET)
            )
    superset = SyncSessions(SupersetBackend(program))
    must(superset.learn_features(), "Superset's CLI does not say what it can do")
    return superset


def list_hosts(superset: SyncSessions) -> list[ListedHost]:
    hosts, here = _hosts(superset), superset.ask(ThisHost())
    return [ListedHost(host, host.id == here) for host in hosts]


def host_named(superset: SyncSessions, name: str) -> HostInfo:
    return find_host(name, _hosts(superset))


def _hosts(superset: SyncSessions) -> tuple[HostInfo, ...]:
    return must(superset.ask(ListHosts()), "Superset does not list its hosts")


def wake(superset: SyncSessions, host: HostInfo, patience_s: float) -> HostInfo:
    """Runs the host's wake command once. That proves nothing, so it then waits to see the host online."""
    failure = superset.ask(WakeHost(host.id))
    if failure is not None and failure.kind != "unknown":
        fix = _REMEDIES.get(failure.kind, "`superset hosts set-wake HOST COMMAND` sets its wake command.")
        raise SegueError(f"Waking {host.name} failed: {failure.detail}", fix)
    due = time.monotonic() + patience_s
    while not (host := host_named(superset, host.id)).online:
        if time.monotonic() >= due:
            problem = f"{host.name} is still offline, {patience_s:g} s after its wake command."
            raise SegueError(problem, "Check the machine, and that its Superset host service starts with it.")
        time.sleep(min(_WAKE_GAP_S, patience_s))
    return host


def check_target(target: str) -> None:
    if target.startswith("-") or target.split() != [target]:
        raise SegueError(
            f"{target!r} is not an SSH target.", "Give user@machine, or a name from ~/.ssh/config."
        )


def check_ssh(target: str) -> None:
    """Logs in without a prompt and looks for what Superset needs. It changes nothing there."""
    argv = ("ssh", "-o", "BatchMode=yes", "-o", "ConnectTimeout=15", "--", target, "sh -s")
    fix = f"Make `ssh {target}` work without a prompt: with a key, and a host key that is known."
    try:
        done = subprocess.run(
            argv, input=_SSH_PROBE, capture_output=True, text=True, errors="replace", timeout=_SSH_TIMEOUT_S
        )
    except OSError:
        raise SegueError("ssh is not installed, or not on PATH.", "Install OpenSSH's client.") from None
    except subprocess.TimeoutExpired:
        raise SegueError(f"SSH to {target} gave no answer in {_SSH_TIMEOUT_S} s.", fix) from None
    if done.returncode != 0:
        raise SegueError(f"SSH to {target} failed: {done.stderr.strip() or f'exit {done.returncode}'}", fix)
    lines = done.stdout.splitlines()
    if lacks := [line.removeprefix("lacks: ") for line in lines if line.startswith("lacks: ")]:
        raise SegueError(f"{target} lacks {', '.join(lacks)}.", f"A host needs {REMOTE_NEEDS}.")
