"""Runs scripts on a remote host, through the only door there is: a Superset terminal.

A terminal takes one command line, typed into a login shell that may be bash, zsh or fish, and shows a
wrapped screen of about a thousand rows, with no exit code. So the line is a fixed `sh -c` with base64
arguments, which every shell reads alike, and the answer is base64 between markers that the echoed line
cannot contain.

Each exchange has a terminal of its own. That costs no more calls than typing into an old one, and nothing
depends on what state an old one is in. What does not fit in one exchange travels in pieces.
"""

import base64
import binascii
import re
import secrets
import threading
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

from ..process.processes import Finished
from ..protocol.failure import Failure
from ..protocol.repository import Place
from ..protocol.sessions import AwaitText, CloseTerminal, CreateTerminal, ReadScreen, Request, Terminal
from . import terminal_scripts as scripts
from .shell import REPLY_BYTES_MAX, TAIL_BYTES, GitError, ShellJob
from .text import decode, encode, short_name

UPLOAD_BYTES = 60_000
"""With base64 and the script, under Linux's 128 KiB for one argument."""
DOWNLOAD_BYTES = 45_000
"""Fits the scrollback even when a person has narrowed the terminal to 60 columns."""
LOG_END_BYTES = 256 << 10
"""Of each end of a log. Less than on this machine, since each piece of it takes a terminal."""
SILENCE_SECONDS_MAX = 120
"""The far end changes the screen every few seconds for as long as it lives."""
_AWAIT_SECONDS = 20
_POLL_SECONDS_MAX = 5.0
_READ_FAILURES_MAX = 3
_BOOTSTRAP = (
    "unbase64() { if base64 -d </dev/null >/dev/null 2>&1; then base64 -d; else base64 -D; fi; }; "
    'eval "$(printf %s "$1" | unbase64)"'
)

Reply = TypeVar("Reply")


class Ask(Protocol):
    def __call__(self, request: Request[Reply], /) -> Reply | Failure: ...


class TerminalShell:
    """Keeps no terminal open between jobs, so it is cheap to make and needs no closing."""

    _stamp_guard = threading.Lock()
    _last_stamp = 0

    def __init__(self, ask: Ask, place: Place, sleep: Callable[[float], None] = time.sleep) -> None:
        if place.host is None or place.workspace is None:
            raise GitError(f"There is no workspace through which to reach {place.path} on {place.host}.")
        self._ask = ask
        self._host = place.host
        self._workspace = place.workspace
        self._sleep = sleep
        self._can_await = True

    def run(self, job: ShellJob) -> Finished:
        script = encode(job.script)
        payload = script + job.stdin
        name: dict[str, object] = {"key": job.key, "stamp": self._stamp()}
        *early, last = range(0, len(payload), UPLOAD_BYTES)
        for offset in early:
            piece = {"piece": f"piece.{offset:012}"}
            self._exchange(scripts.UPLOAD, name | piece, payload[offset : offset + UPLOAD_BYTES])
        settings: dict[str, object] = {
            "piece": f"piece.{last:012}",
            "script_bytes": len(script),
            "total_bytes": len(payload),
            "seconds": -(-job.timeout_ms // 1000),
            "lock": "" if job.lock is None else short_name(job.lock),
            "tail_bytes": TAIL_BYTES + 1 if job.tail else "",
            "end_bytes": LOG_END_BYTES if job.log else 0,
            "length": DOWNLOAD_BYTES,
        }
        header, first = self._exchange(scripts.RUN, name | settings, payload[last:], job.unwanted)
        code, late, stdout_bytes, size_bytes = map(int, header.split(",")[1:])
        if stdout_bytes > REPLY_BYTES_MAX:
            return Finished(code, cut=True)
        reply = bytearray(first)
        for offset in range(DOWNLOAD_BYTES, size_bytes, DOWNLOAD_BYTES):
            reply += self._exchange(scripts.DOWNLOAD, name | {"offset": offset, "length": DOWNLOAD_BYTES})[1]
        if len(reply) != size_bytes:
            raise self._lost("the answer came back incomplete")
        # One byte more than is kept shows that there was a cut.
        is_log = job.log and bool(code or late)
        cut = job.tail and stdout_bytes > (2 * LOG_END_BYTES if is_log else TAIL_BYTES)
        beginning = bytes(reply[:LOG_END_BYTES]) if cut and is_log else b""
        stdout, stderr = bytes(reply[len(beginning) + cut : stdout_bytes]), bytes(reply[stdout_bytes:])
        return Finished(-9 if late else code, stdout, stderr, bool(late), cut, beginning)

    @classmethod
    def _stamp(cls) -> int:
        """Orders jobs, across restarts too."""
        with cls._stamp_guard:
            cls._last_stamp = max(cls._last_stamp + 1, time.time_ns() // 1_000_000)
            return cls._last_stamp

    def _exchange(
        self,
        script: str,
        settings: dict[str, object],
        data: bytes = b"",
        unwanted: Callable[[], bool] | None = None,
    ) -> tuple[str, bytes]:
        token = secrets.token_hex(6)
        assignments = " ".join(f"{name}={value}" for name, value in settings.items())
        text = f"token={token} {assignments}\n{scripts.COMMON}{script}"
        words = " ".join(f"'{base64.b64encode(part).decode()}'" for part in (text.encode(), data))
        created = self._ask(
            CreateTerminal(self._host, self._workspace, f"exec sh -c '{_BOOTSTRAP}' sh {words}")
        )
        if isinstance(created, Failure):
            raise GitError(created.detail, created.kind)
        terminal = Terminal(self._host, self._workspace, created)
        try:
            screen = self._await_end(terminal, token, unwanted)
        finally:
            self._ask(CloseTerminal(terminal))
        frame = re.search(f"BEGIN_{token}:([A-Za-z0-9+/=]*):([a-z0-9,]+);END_{token}", screen)
        if frame is None:
            raise self._lost("the answer was garbled")
        try:
            header, content = frame[2], base64.b64decode(frame[1], validate=True)
        except binascii.Error as error:
            raise self._lost("the answer was garbled") from error
        if header == "lost":
            raise self._lost("a later call took its place")
        if header == "refused":
            raise GitError(f"On the host {self._host}: {decode(content)}")
        return header, content

    def _await_end(self, terminal: Terminal, token: str, unwanted: Callable[[], bool] | None) -> str:
        """The screen without its white space. Silence is counted in waits, so this machine may sleep."""
        previous, silence_seconds, pause_seconds, failures = None, 0.0, 0.02, 0
        while silence_seconds < SILENCE_SECONDS_MAX:
            if unwanted and unwanted():
                raise self._lost("it was interrupted")  # Closing its terminal ends it.
            read = self._ask(ReadScreen(terminal, whole=True))
            if isinstance(read, Failure):
                failures += 1
                if read.kind == "gone" or failures >= _READ_FAILURES_MAX:
                    raise GitError(
                        read.detail, read.kind if read.kind in ("unreachable", "auth") else "unknown"
                    )
                self._sleep(1)
                continue
            screen, failures = "".join(read.text.split()), 0
            if f"END_{token}" in screen:
                return screen
            if screen != previous:
                previous, silence_seconds = screen, 0.0
            # A quick job is done by the next read, and a wait would be one more call.
            if self._can_await and pause_seconds > 0.04:
                waited = self._ask(AwaitText(terminal, f"END_{token}", _AWAIT_SECONDS))
                if waited is None or waited.kind == "waited":
                    silence_seconds += _AWAIT_SECONDS
                    continue
                self._can_await = waited.kind != "unsupported"
            self._sleep(pause_seconds)
            silence_seconds += pause_seconds
            pause_seconds = min(pause_seconds * 1.5, _POLL_SECONDS_MAX)
        raise self._lost("its terminal stopped answering")

    def _lost(self, why: str) -> GitError:
        return GitError(f"The outcome of a command on the host {self._host} is not known: {why}.", "unknown")
