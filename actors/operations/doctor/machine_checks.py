"""Looks at what a run needs of this machine, and changes nothing."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Literal

import msgspec

from ...agents.programs import PROGRAMS
from ...backends.local.backend import GET_TMUX, LocalBackend
from ...errors import SegueError
from ...git.user_checkout import (
    Checkout,
    branch_in_the_way,
    find_checkout,
    git,
    pin_base,
    require_recent_git,
    uncommitted,
)
from ...process.machine_errors import explained
from ...protocol.failure import Failure
from ...protocol.sessions import Describe
from ...runtime.sync_sessions import SyncSessions
from ...store.folder import disk_error, home

Status = Literal["ok", "note", "warning", "problem"]
"""A problem stops a run. A note is only good to know."""

_GET_GIT = "Install it: `sudo apt install git`, `sudo dnf install git` or `brew install git`."
_FREE_BYTES_MIN = 500 << 20


class Finding(msgspec.Struct, frozen=True):
    subject: str
    status: Status
    text: str
    fix: str = ""

    @classmethod
    def of(cls, subject: str, error: SegueError, status: Status = "problem") -> "Finding":
        return cls(subject, status, error.problem, error.fix)

    def at_most(self, status: Status) -> "Finding":
        """For what the run at hand can do without."""
        return self if self.status in ("ok", "note") else msgspec.structs.replace(self, status=status)


def examine_git() -> Finding:
    if shutil.which("git") is None:
        return Finding("git", "problem", "git is not installed, or not on PATH.", _GET_GIT)
    if (said := git(Path("/"), "--version")) is None:
        return Finding("git", "problem", "`git --version` fails, so git does not work.", _GET_GIT)
    try:
        require_recent_git(said)
    except SegueError as error:
        return Finding.of("git", error)
    return Finding("git", "ok", re.sub("^git version ", "", said))


def examine_tmux() -> Finding:
    if (path := shutil.which("tmux")) is None:
        return Finding("tmux", "problem", "The local backend needs tmux, which is not on PATH.", GET_TMUX)
    reply = SyncSessions(LocalBackend(path, "", "")).ask(Describe())
    if isinstance(reply, Failure):
        return Finding("tmux", "problem", reply.detail.removesuffix(GET_TMUX).strip(), GET_TMUX)
    return Finding("tmux", "ok", path)


def examine_state_folder() -> Finding:
    """It may not exist yet, and is not made here."""
    folder = home()
    existing = next(path for path in (folder / "runs", folder, *folder.parents) if os.path.lexists(path))
    try:
        str(folder).encode()
        with tempfile.TemporaryFile(dir=existing, buffering=0) as probe:
            probe.write(b"\n")
        free_bytes = shutil.disk_usage(existing).free
    except OSError as error:
        return Finding.of("state", disk_error(error, folder))
    except UnicodeEncodeError as error:
        return Finding.of("state", explained(error))
    if free_bytes < _FREE_BYTES_MIN:
        text = f"{folder} has only {free_bytes >> 20} MiB free, and local workspaces are made there."
        return Finding("state", "warning", text, "Free some space, or set SEGUE_HOME.")
    if " " in str(folder):
        text = f"{folder} has a space in it, which breaks some builds, and local workspaces are made there."
        return Finding("state", "warning", text, "Set SEGUE_HOME to a folder without one.")
    return Finding("state", "ok", str(folder))


def examine_repository(directory: Path, base: str | None) -> tuple[Finding, Checkout | None, str]:
    """With the checkout and the base commit, when there are both."""
    try:
        checkout = find_checkout(directory)
        commit = pin_base(checkout, base)
    except SegueError as error:
        return Finding.of("repository", error), None, ""
    finding = Finding("repository", "ok", f"{checkout.root} at {commit[:10]}")
    if in_the_way := branch_in_the_way(checkout):
        finding = Finding.of("repository", in_the_way)
    elif changed := len(uncommitted(checkout)):
        unseen = f"Workers will not see its {changed} uncommitted change{'s' * (changed > 1)}."
        finding = Finding("repository", "note", finding.text, unseen)
    return finding, checkout, commit


def examine_programs() -> list[Finding]:
    """The local backend's built-in agents. None is started, so a login is not checked."""
    found = [
        Finding(name, "ok", path)
        if (path := shutil.which(program.executable))
        else Finding(name, "note", f"{program.title} is not installed: `{program.install}`")
        for name, program in PROGRAMS.items()
    ]
    if all(finding.status != "ok" for finding in found):
        fix = "Install one, or define a program of your own under [agents.NAME] in the plan."
        found.append(Finding("agents", "warning", "No built-in agent program is installed.", fix))
    return found
