"""What a run still holds on this machine. Superset is not asked, since a listing must be quick."""

import contextlib
import os
import subprocess
from collections import Counter

import msgspec

from ...engine.ledger import Ledger
from ...git.reading_git import read_git
from ...protocol import layout
from ...protocol.values import RunEnvironment

_TMUX_TIMEOUT_S = 10


class Holdings(msgspec.Struct, frozen=True):
    agents: int | None
    """Open terminals. None when that is not known."""
    workspaces: int
    branches: int


def count_branches(repository: str) -> Counter[str]:
    """By what the names of a run's branches begin with."""
    names = (
        read_git(repository, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads/segue/") or ""
    ).split()
    return Counter(name.rpartition("/")[0] + "/" for name in names)


def holdings(ledger: Ledger, branches: Counter[str]) -> Holdings:
    environment = ledger.header.environment
    paths = {
        workspace.path
        for worker in ledger.overview.workers.values()
        if worker.ready_host.repository.host is None
        for workspace in (*worker.workspace.dropped, worker.workspace.made and worker.workspace.current)
        if workspace and workspace.path and not workspace.main
    }
    return Holdings(
        _terminals(environment), sum(map(os.path.isdir, paths)), branches[layout.branch(environment.run, "")]
    )


def _terminals(environment: RunEnvironment) -> int | None:
    if environment.backend != "local":
        return None
    if not os.path.exists(environment.socket):
        return 0
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        argv = (environment.program, "-S", environment.socket, "list-sessions", "-F", "x")
        listed = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TMUX_TIMEOUT_S)
        return len(listed.stdout.split())
    return None
