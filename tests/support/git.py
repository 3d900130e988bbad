"""Real repositories for tests, cut off from the git settings of whoever runs them."""

import contextlib
import copy
import os
import subprocess
import time
from pathlib import Path
from unittest import mock

import psutil

from segue.actors.git.repository import GitRepository
from segue.actors.git.shell import LocalShell
from segue.actors.git.terminal import TerminalShell
from segue.actors.process.processes import Processes
from segue.actors.protocol import repository as port
from segue.actors.protocol.failure import Failure
from segue.actors.runtime.clock import AwakeClock

REF_FORMAT = {"GIT_DEFAULT_REF_FORMAT": os.environ.get("GIT_DEFAULT_REF_FORMAT", "files")}
"""Set it to `reftable` to have the tests make such repositories."""
REFTABLE = "reftable" in REF_FORMAT.values()
_NO_HOME = dict.fromkeys(("GIT_CONFIG_GLOBAL", "HOME", "XDG_CONFIG_HOME"), os.devnull)
"""git knows the first only since 2.32."""
ISOLATED = {**_NO_HOME, "GIT_CONFIG_NOSYSTEM": "1", **REF_FORMAT}
FILES = {"a.txt": "a\n", "b.txt": "b\n", "src/c.txt": "c\n", ".gitignore": "*.log\n"}


def git(path, *words, check=True):
    """Runs git as a person with a name and no hooks, and gives its output."""
    settings = ["user.name=Tester", "user.email=tester@example.com", "core.hooksPath=/dev/null"]
    settings += ["commit.gpgSign=false", "protocol.file.allow=always"]
    done = subprocess.run(
        ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, words)],
        cwd=path,
        env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | ISOLATED,
        capture_output=True,
    )
    assert not check or done.returncode == 0, done.stderr.decode(errors="replace")
    return os.fsdecode(done.stdout).strip()


def write(folder, files):
    """None deletes."""
    for name, content in files.items():
        path = Path(folder, name)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Work"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def make_repository(path, files=FILES):
    """A repository with one commit on `main`, which it gives."""
    Path(path).mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", "main", "--template=")
    return commit(path, files, "Initial commit")


def wait_until(condition, seconds=30):
    due = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < due, "it never happened"
        time.sleep(0.01)


def files_in(folder):
    """Path to content, without git's and segue's own."""
    found = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", port.EXCHANGE)]
        for path in (Path(parent, name) for name in names if name != ".git"):
            found[str(path.relative_to(folder))] = path.read_text()
    return found


def refusal(reply, kind="refused"):
    """The words of a failure."""
    assert isinstance(reply, Failure) and reply.kind == kind, reply
    return reply.detail


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def pids_in(path, count=1):
    """Waits for that many process ids in a file."""
    wait_until(lambda: path.exists() and path.read_text().count("\n") >= count)
    return [int(word) for word in path.read_text().split()]


class Project:
    """A repository at `root`, and the port on it: directly, or through the terminals of `host`."""

    def __init__(self, folder, processes, files=FILES, host=None):
        self.folder = folder.resolve()
        self.root = self.folder / "root"
        self.store = self.folder / "store"
        self.processes = processes
        self.base = make_repository(self.root, files)
        self.host = host
        self.repository = GitRepository(self.root, self.store, self.shell_for)

    def shell_for(self, place):
        return TerminalShell(self.host, place) if place.host else LocalShell(self.processes)

    def perform(self, path, operation):
        where = (self.host.host, self.host.workspace) if self.host else ()
        return self.repository.perform(port.Place(str(path), *where), operation)

    def workspace(self, name="task", start=None, copies=()):
        path, start = self.folder / name, start or self.base
        assert self.perform(self.root, port.MoveBranch(name, start)) == port.Done()
        assert self.perform(self.root, port.Checkout(str(path), start, name)) == port.Done()
        assert self.perform(path, port.Provision(name, copies)) == port.Done()
        return path

    def collect(self, path, **fields):
        return self.perform(path, port.Collect(**{"start": self.base, "message": "Work"} | fields))

    def run(self, path, command, purpose="check", timeout_ms=60_000, **fields):
        return self.perform(path, port.Run(command, purpose, timeout_ms, **fields))

    def other_run(self, processes):
        """The same repository as another run sees it."""
        other = copy.copy(self)
        other.processes = processes
        other.repository = GitRepository(self.root, self.folder / "other-store", other.shell_for)
        return other

    def hook(self, name, script):
        write(self.root, {f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)


@contextlib.contextmanager
def running_processes(registry):
    with contextlib.closing(AwakeClock()) as clock, mock.patch.dict(os.environ, ISOLATED):
        processes = Processes(registry, clock)
        try:
            yield processes
        finally:
            processes.stop()
