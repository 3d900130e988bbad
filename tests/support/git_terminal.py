"""Hosts for `TerminalShell` to reach: a stand-in on tmux, and a real Superset when one is named."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.protocol import sessions as s
from segue.actors.protocol.failure import Failure
from support.git import ISOLATED

SHELLS = {"bash": "--norc --noprofile", "zsh": "-f", "fish": "--no-config"}


class TmuxHost:
    """Acts as Superset 1.24 does: 1,000 rows of scrollback, no waits, and a long command read from a file."""

    host, workspace = "far", "workspace"

    def __init__(self, folder, shell, columns):
        self.folder, self.shell, self.columns = folder, shell, columns
        self.open = set()
        self._numbers = itertools.count()
        (folder / "conf").write_text("set -g history-limit 1000\nset -s exit-empty off\n")
        self.tmux("start-server")

    def tmux(self, *words):
        home = dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(self.folder))
        return subprocess.run(
            ["tmux", "-S", self.folder / "socket", "-f", self.folder / "conf", *words],
            env=ISOLATED | home | {"PATH": os.environ["PATH"], "SHELL": "/bin/sh"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def __call__(self, request):
        match request:
            case s.CreateTerminal(command=command):
                name = f"t{next(self._numbers)}"
                (self.folder / name).write_text(f"{command}\n")
                start = f"exec {self.shell} {SHELLS[self.shell]}"
                made = self.tmux(
                    *("new-session", "-d", "-s", name, "-x", str(self.columns), "-y", "32", start, ";"),
                    *("send-keys", "-t", f"={name}:", f"source {self.folder / name}", "Enter"),
                )
                assert made.returncode == 0, made.stderr
                self.open.add(name)
                return name
            case s.ReadScreen(terminal):
                read = self.tmux("capture-pane", "-p", "-S", "-", "-t", f"={terminal.id}:")
                return Failure("gone", read.stderr) if read.returncode else s.Screen(read.stdout)
            case s.CloseTerminal(terminal):
                self.tmux("kill-session", "-t", f"={terminal.id}")
                self.open.discard(terminal.id)
                return None
        return Failure("unsupported", "Unknown command")


class SupersetHost:
    """A workspace here, or on SEGUE_LIVE_HOST: the id of a host with the same temporary folder."""

    def __init__(self, program):
        self._backend = SupersetBackend(program)
        self.host = os.environ.get("SEGUE_LIVE_HOST") or self(s.ThisHost())
        assert not isinstance(self.host, Failure), self.host
        workspaces = self(s.ListWorkspaces(self.host))
        assert workspaces and not isinstance(workspaces, Failure), f"It needs a workspace: {workspaces}"
        self.workspace = workspaces[0].id

    def __call__(self, request):
        call = self._backend.call("", request, ())
        with tempfile.TemporaryFile("w+") as stdout:  # Through a pipe, a long reply can be cut short.
            done = subprocess.run(
                call.argv,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=subprocess.PIPE,
                text=True,
                timeout=call.timeout_ms / 1000,
            )
            stdout.seek(0)
            return self._backend.parse(request, s.Output(done.returncode, stdout.read(), done.stderr))


@contextlib.contextmanager
def terminal_host(kind="bash", columns=120):
    """`kind` is a shell for the stand-in, or "superset"."""
    if kind == "superset":
        yield SupersetHost(os.environ.get("SEGUE_LIVE_SUPERSET") or pytest.skip("set SEGUE_LIVE_SUPERSET"))
        return
    for program in ("tmux", "ps", kind):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    with tempfile.TemporaryDirectory(prefix="segue-test-") as folder:  # A socket's path must be short.
        host = TmuxHost(Path(folder), kind, columns)
        try:
            yield host
        finally:
            host.tmux("kill-server")
