"""Runs programs so that none hangs segue, floods it or outlives it unnoticed.

Each program leads a session of its own, which has no terminal. What is left in that session when the
program ends is killed. A daemon, such as a tmux server, has left the session and so lives on.

A program starts behind a gate: a shell that waits for one line and then becomes the program. The line is
written only after the process is in the registry. If segue dies first, the gate reads the end of its input
and exits, so whatever runs is on record for `reap`.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import psutil

from ..policy.git_environment import without_repository
from . import open_files
from .family import (
    MARK,
    birth_of,
    end_family,
    family_of,
    is_marked,
    kill_group,
    kill_session,
    outlasting,
    session_members,
)
from .streams import Streams, append_only

OUTPUT_BYTES_MAX = 16 << 20
ORPHAN_PATIENCE_MS = 500
_TURN_POLL_S = 0.2
_GATE = "read -r _ || exit; "


class Clock(Protocol):
    def now_ms(self) -> int: ...


class Finished(NamedTuple):
    exit: int
    """Negative when a signal ended it, and 127 when it could not start."""
    stdout: bytes = b""
    stderr: bytes = b""
    timed_out: bool = False
    cut: bool = False
    """Whether something before `stdout` was dropped."""
    beginning: bytes = b""
    """What was kept from before the cut."""


class Processes:
    """Safe to use from any thread. `registry` is a folder that belongs to one run."""

    def __init__(self, registry: Path, clock: Clock) -> None:
        self._registry = registry
        self._clock = clock
        self._guard = threading.Lock()
        self._running: set[int] = set()
        self.at_once = open_files.programs_at_once(open_files.raise_limit())
        self._turns = threading.Semaphore(self.at_once)
        self.stopped = False
        """After `stop`, results say nothing about the programs, and no new one starts."""

    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: Path | str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        timeout_ms: int,
        output_bytes_max: int = OUTPUT_BYTES_MAX,
        beginning_bytes: int = 0,
        merge_stderr: bool = False,
        stdout_to_file: bool = False,
        unwanted: Callable[[], bool] | None = None,
        only_reads: bool = False,
    ) -> Finished:
        """Keeps the last `output_bytes_max` of each stream, and the first `beginning_bytes` of piped stdout.

        `env` is the whole environment.
        A program that has become `unwanted` is ended as if its time were up. Waiting for a turn is not timed.
        A program of segue's own that `only_reads` can do no harm as an orphan, so it is spared the gate.
        Raises `OSError` when there are no file descriptors, since that says nothing about the program.
        """
        mark = secrets.token_hex(8)
        variables = {**(without_repository(os.environ) if env is None else env), MARK: mark}
        with contextlib.ExitStack() as stack:
            while not self._turns.acquire(timeout=_TURN_POLL_S):
                if self.stopped or (unwanted and unwanted()):
                    return Finished(-signal.SIGKILL, timed_out=not self.stopped)
            stack.callback(self._turns.release)
            try:
                _require_program(argv[0], cwd, variables)
                if stdout_to_file or not only_reads:
                    self._registry.mkdir(mode=0o700, parents=True, exist_ok=True)
                file = None
                if stdout_to_file:
                    file = stack.enter_context(tempfile.TemporaryFile("a+b", 0, dir=self._registry))
                    append_only(file)
                child = stack.enter_context(
                    subprocess.Popen(
                        argv if only_reads else _behind_gate(argv),
                        bufsize=0,
                        cwd=cwd,
                        env=variables,
                        stdin=subprocess.PIPE,
                        stdout=file or subprocess.PIPE,
                        stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                        start_new_session=True,
                    )
                )
                if not only_reads:
                    # The name is the whole record: it appears at once, and needs no room on a full disk.
                    record = self._registry / f"{child.pid}_{birth_of(child.pid)}_{mark}"
                    record.touch(0o600)
                    stack.callback(record.unlink, missing_ok=True)
                streams = Streams(child, file, output_bytes_max, beginning_bytes)
                stack.callback(streams.close)
            except (OSError, ValueError) as error:
                if isinstance(error, OSError) and error.errno in open_files.ERRORS:
                    raise
                words = f"cannot start {argv[0]}: {error}\n".encode(errors="replace")
                return Finished(127, words, b"") if merge_stderr else Finished(127, b"", words)
            with self._guard:
                if self.stopped:
                    return Finished(-signal.SIGKILL)
                self._running.add(child.pid)
            try:
                streams.feed(stdin if only_reads else b"\n" + stdin)
                timed_out = not self._attend(streams, timeout_ms, unwanted)
                if timed_out:
                    end_family(family_of([child.pid]))
            finally:
                (kill_group if only_reads else kill_session)(child.pid)
                with self._guard:
                    self._running.discard(child.pid)
            stdout, stderr, cut, beginning = streams.rest()
            code = child.wait()
            return Finished(
                -signal.SIGKILL if timed_out and code >= 0 else code,
                stdout,
                stderr,
                timed_out,
                cut,
                beginning,
            )

    def stop(self) -> None:
        with self._guard:
            self.stopped = True
            leaders = list(self._running)
        end_family(family_of(leaders))

    def reap(self) -> int:
        """Ends what an earlier, killed segue left running. Gives the number of processes found."""
        with self._guard:
            records = [
                (path, int(parts[0]), parts[1], parts[2])
                for path in self._registry.glob("*_*_*")
                if (parts := path.name.split("_"))[0].isdigit() and int(parts[0]) not in self._running
            ]

        def orphans() -> list[psutil.Process]:
            # A pid may have been reused: only its start time, or our mark, shows that it is ours.
            return family_of(
                pid
                for _, pid, birth, mark in records
                if birth_of(pid) == birth or any(is_marked(member, mark) for member in session_members([pid]))
            )

        found = orphans()
        if found:
            outlasting(found, ORPHAN_PATIENCE_MS)
            end_family(orphans())
        for path, *_ in records:
            path.unlink(missing_ok=True)
        return len(found)

    def _attend(self, streams: Streams, timeout_ms: int, unwanted: Callable[[], bool] | None) -> bool:
        due_ms = self._clock.now_ms() + timeout_ms
        while (left_ms := due_ms - self._clock.now_ms()) > 0 and not (unwanted and unwanted()):
            if streams.pump(min(left_ms, 50 if unwanted else 1000)):
                return True
        return streams.pump(0)


def _behind_gate(argv: Sequence[str]) -> Sequence[str]:
    """Most programs are scripts, whose own shell can be the gate."""
    match argv:
        case ("/bin/sh", "-c", script):
            return "/bin/sh", "-c", _GATE + script
        case _:
            return "/bin/sh", "-c", f'{_GATE}exec "$@"', "sh", *argv


def _require_program(program: str, cwd: Path | str | None, env: Mapping[str, str]) -> None:
    name = os.path.join(cwd or "", program) if os.sep in program else program
    if shutil.which(name, path=env.get("PATH", os.defpath)) is None:
        raise FileNotFoundError("no such program, or it is not executable")
