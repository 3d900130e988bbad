"""Feeds a child process and keeps the two ends of its output, in bounded memory."""

import contextlib
import fcntl
import os
import selectors
import subprocess
import threading
from typing import IO

_CHUNK_BYTES = 1 << 16
_DRAIN_CHUNKS_MAX = 32


class Streams:
    """A child's input, output and end, all behind one `select`."""

    def __init__(
        self, child: "subprocess.Popen[bytes]", file: IO[bytes] | None, bytes_max: int, beginning_bytes: int
    ) -> None:
        self._child = child
        self._file = file
        self._bytes_max = bytes_max
        self._input = memoryview(b"")
        self._stdout, self._stderr = bytearray(), bytearray()
        self._beginning, self._beginning_bytes = bytearray(), beginning_bytes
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
        for key, _ in self._selector.select(wait_ms / 1000):
            if key.fd == self._ended:
                ended = True
            elif key.data is None:
                self._write(key.fd)
            elif chunk := os.read(key.fd, _CHUNK_BYTES):
                self._keep(key.data, chunk)
            else:
                self._selector.unregister(key.fd)
        return ended

    def rest(self) -> tuple[bytes, bytes, bool, bytes]:
        """Gives stdout, stderr, whether stdout was cut, and what came before the cut.

        Takes what is waiting, but not the end of the pipes: a daemon may hold them for ever.
        """
        for _ in range(_DRAIN_CHUNKS_MAX):
            if all(key.data is None for key, _ in self._selector.select(0)):
                break
            self.pump(0)
        self._empty_file(0)
        if self._cut:
            return bytes(self._stdout), bytes(self._stderr), True, bytes(self._beginning)
        return bytes(self._beginning + self._stdout), bytes(self._stderr), False, b""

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
        if kept is self._stdout and (room := self._beginning_bytes - len(self._beginning)):
            self._beginning += chunk[:room]
            chunk = chunk[room:]
        kept += chunk
        if len(kept) > self._bytes_max:
            del kept[: len(kept) - self._bytes_max]
            self._cut |= kept is self._stdout

    def _empty_file(self, above_bytes: int) -> None:
        if self._file and (size := os.fstat(self._file.fileno()).st_size) > above_bytes:
            start = max(0, size - self._bytes_max - 1)
            self._keep(self._stdout, os.pread(self._file.fileno(), size - start, start))
            self._file.truncate(0)


def append_only(file: IO[bytes]) -> None:
    """So that the child writes at the new end once the file has been emptied."""
    fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)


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
