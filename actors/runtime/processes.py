"""Runs programs so that none hangs segue, floods it or outlives it unnoticed.

Each program leads a session of its own, which has no terminal. What is left in that session when the
program ends is killed. A daemon, such as a tmux server, has left the session and so lives on.

A program starts behind a gate: a shell that waits for one line and then becomes the program. The line is
written only after the process is in the registry. If segue dies first, the gate reads the end of its input
and exits, so whatever runs is on record for `reap`.
"""

import contextlib
import fcntl
import functools
import os
import secrets
import selectors
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple, Protocol

import psutil

OUTPUT_BYTES_MAX = 16 << 20
GRACE_MS = 2_000
"""Between SIGTERM and SIGKILL: enough for git to remove its locks."""
ORPHAN_PATIENCE_MS = 500
_GATE = 'read -r _ && exec "$@"'
_MARK = "SEGUE_PROCESS"
_CHUNK_BYTES = 1 << 16
_DRAIN_CHUNKS_MAX = 32


class Clock(Protocol):
    def now_ms(self) -> int: ...


class Finished(NamedTuple):
    exit: int
    """Negative when a signal ended it, and 127 when it could not start."""
    stdout: bytes = b""
    stderr: bytes = b""
    timed_out: bool = False
    cut: bool = False
    """Whether the beginning of `stdout` was dropped."""


class Processes:
    """Safe to use from any thread. `registry` is a folder that belongs to one run."""

    def __init__(self, registry: Path, clock: Clock) -> None:
        self._registry = registry
        self._clock = clock
        self._guard = threading.Lock()
        self._running: set[int] = set()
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
        merge_stderr: bool = False,
        stdout_to_file: bool = False,
    ) -> Finished:
        """Keeps the last `output_bytes_max` of each stream. `env` is the whole environment."""
        mark = secrets.token_hex(8)
        environment = {**(os.environ if env is None else env), _MARK: mark}
        with contextlib.ExitStack() as stack:
            try:
                _require_program(argv[0], cwd, environment)
                self._registry.mkdir(mode=0o700, parents=True, exist_ok=True)
                file = None
                if stdout_to_file:
                    file = stack.enter_context(tempfile.TemporaryFile("a+b", 0, dir=self._registry))
                    _append_only(file)
                child = stack.enter_context(
                    subprocess.Popen(
                        ["/bin/sh", "-c", _GATE, "sh", *argv],
                        bufsize=0,
                        cwd=cwd,
                        env=environment,
                        stdin=subprocess.PIPE,
                        stdout=file or subprocess.PIPE,
                        stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                        start_new_session=True,
                    )
                )
                # The name is the whole record: it appears at once, and needs no room on a full disk.
                record = self._registry / f"{child.pid}_{_birth(child.pid)}_{mark}"
                record.touch(0o600)
                stack.callback(record.unlink, missing_ok=True)
                streams = stack.enter_context(contextlib.closing(_Streams(child, file, output_bytes_max)))
            except (OSError, ValueError) as error:
                words = f"cannot start {argv[0]}: {error}\n".encode(errors="replace")
                return Finished(127, words, b"") if merge_stderr else Finished(127, b"", words)
            with self._guard:
                if self.stopped:
                    return Finished(-signal.SIGKILL)
                self._running.add(child.pid)
            try:
                streams.feed(b"\n" + stdin)
                timed_out = not self._attend(streams, timeout_ms)
                if timed_out:
                    _end(_family([child.pid]))
            finally:
                _kill_session(child.pid)
                with self._guard:
                    self._running.discard(child.pid)
            stdout, stderr, cut = streams.rest()
            code = child.wait()
            return Finished(
                -signal.SIGKILL if timed_out and code >= 0 else code, stdout, stderr, timed_out, cut
            )

    def stop(self) -> None:
        with self._guard:
            self.stopped = True
            leaders = list(self._running)
        _end(_family(leaders))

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
            return _family(
                pid
                for _, pid, birth, mark in records
                if _birth(pid) == birth or any(_marked(member, mark) for member in _session([pid]))
            )

        found = orphans()
        if found:
            _outlasting(found, ORPHAN_PATIENCE_MS)
            _end(orphans())
        for path, *_ in records:
            path.unlink(missing_ok=True)
        return len(found)

    def _attend(self, streams: "_Streams", timeout_ms: int) -> bool:
        due_ms = self._clock.now_ms() + timeout_ms
        while (left_ms := due_ms - self._clock.now_ms()) > 0:
            if streams.pump(min(left_ms, 1000)):
                return True
        return streams.pump(0)


class _Streams:
    """A child's input, output and end, all behind one `select`."""

    def __init__(self, child: "subprocess.Popen[bytes]", file: IO[bytes] | None, bytes_max: int) -> None:
        self._child = child
        self._file = file
        self._bytes_max = bytes_max
        self._input = memoryview(b"")
        self._stdout, self._stderr = bytearray(), bytearray()
        self._cut = False
        self._ended = _end_notice(child)
        self._selector = selectors.PollSelector()
        self._selector.register(self._ended, selectors.EVENT_READ)
        for pipe, kept in ((child.stdout, self._stdout), (child.stderr, self._stderr)):
            if pipe:
                self._selector.register(pipe, selectors.EVENT_READ, kept)

    def feed(self, data: bytes) -> None:
        assert self._child.stdin
        self._input = memoryview(data)
        os.set_blocking(self._child.stdin.fileno(), False)
        self._selector.register(self._child.stdin, selectors.EVENT_WRITE)

    def pump(self, wait_ms: int) -> bool:
        """Moves what can be moved. True once the child has ended."""
        if self._file:
            wait_ms = min(wait_ms, 100)
            self._empty_file(self._bytes_max)
        ended = False
        for key, events in self._selector.select(wait_ms / 1000):
            if key.fd == self._ended:
                ended = True
            elif key.data is None and events:
                self._write(key.fd)
            elif chunk := os.read(key.fd, _CHUNK_BYTES):
                self._keep(key.data, chunk)
            else:
                self._selector.unregister(key.fd)
        return ended

    def rest(self) -> tuple[bytes, bytes, bool]:
        """Takes what is waiting, but not the end of the pipes: a daemon may hold them for ever."""
        for _ in range(_DRAIN_CHUNKS_MAX):
            if all(key.data is None for key, _ in self._selector.select(0)):
                break
            self.pump(0)
        self._empty_file(0)
        return bytes(self._stdout), bytes(self._stderr), self._cut

    def close(self) -> None:
        self._selector.close()
        os.close(self._ended)

    def _write(self, fd: int) -> None:
        assert self._child.stdin
        try:
            self._input = self._input[os.write(fd, self._input[:_CHUNK_BYTES]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._input = memoryview(b"")
        if not self._input:
            self._selector.unregister(fd)
            self._child.stdin.close()

    def _keep(self, kept: bytearray, chunk: bytes) -> None:
        kept += chunk
        if len(kept) > self._bytes_max:
            del kept[: len(kept) - self._bytes_max]
            self._cut |= kept is self._stdout

    def _empty_file(self, above_bytes: int) -> None:
        if self._file and (size := os.fstat(self._file.fileno()).st_size) > above_bytes:
            start = max(0, size - self._bytes_max - 1)
            self._keep(self._stdout, os.pread(self._file.fileno(), size - start, start))
            self._file.truncate(0)


def _append_only(file: IO[bytes]) -> None:
    """So that the child writes at the new end once the file has been emptied."""
    fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)


def _require_program(program: str, cwd: Path | str | None, env: Mapping[str, str]) -> None:
    name = os.path.join(cwd or "", program) if os.sep in program else program
    if shutil.which(name, path=env.get("PATH", os.defpath)) is None:
        raise FileNotFoundError("no such program, or it is not executable")


def _end_notice(child: "subprocess.Popen[bytes]") -> int:
    """A descriptor that becomes readable when the child ends."""
    with contextlib.suppress(AttributeError, OSError):
        return os.pidfd_open(child.pid)
    notice, writer = os.pipe()

    def wait() -> None:
        child.wait()
        os.close(writer)

    threading.Thread(target=wait, name="segue-wait", daemon=True).start()
    return notice


def _birth(pid: int) -> str | None:
    """Tells a process from a later one with its pid. On Linux, setting the date does not change it."""
    try:
        if not psutil.LINUX:
            return f"{psutil.Process(pid).create_time():.3f}"
        ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19].decode()
        return f"{_boot()}.{ticks}"
    except (OSError, psutil.Error):
        return None


@functools.cache
def _boot() -> str:
    with contextlib.suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    return ""


def _marked(pid: int, mark: str) -> bool:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).environ().get(_MARK) == mark
    return False


def _session(leaders: Iterable[int]) -> list[int]:
    wanted = set(leaders)
    members: list[int] = []
    for pid in psutil.pids() if wanted else ():
        try:
            if pid and os.getsid(pid) in wanted:
                members.append(pid)
        except OSError:
            continue
    return members


def _kill_session(leader: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for pid in _session([leader]):
        with contextlib.suppress(OSError):
            os.killpg(os.getpgid(pid), signal.SIGKILL)


def _family(leaders: Iterable[int]) -> list[psutil.Process]:
    """The sessions' members, and their descendants in other sessions."""
    family: dict[int, psutil.Process] = {}
    for pid in _session(leaders):
        if pid not in family:
            with contextlib.suppress(psutil.Error):
                family[pid] = psutil.Process(pid)
                family.update((child.pid, child) for child in family[pid].children(recursive=True))
    return _outlasting(list(family.values()), 0)


def _end(family: list[psutil.Process]) -> None:
    sessions: set[int] = set()
    for process in family:
        with contextlib.suppress(OSError, psutil.Error):
            sessions.add(os.getsid(process.pid))
            process.terminate()
    _outlasting(family, GRACE_MS)
    late = _family(sessions)
    for process in late:
        with contextlib.suppress(psutil.Error):
            process.kill()
    _outlasting(late, GRACE_MS)


def _outlasting(family: list[psutil.Process], wait_ms: int) -> list[psutil.Process]:
    """Those still alive after the wait. Polls, since they are not ours to `wait` for."""

    def alive(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    due = time.monotonic() + wait_ms / 1000
    while (family := [process for process in family if alive(process)]) and time.monotonic() < due:
        time.sleep(0.01)
    return family
