"""Where scripts run. Every operation is a few POSIX scripts, so that one text serves every host."""

import contextlib
import os
import secrets
import shlex
import tempfile
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..process.processes import Finished, Processes
from ..protocol.failure import Failure, FailureKind
from .keyed_lock import KeyedLock
from .text import decode, encode, printable, short_name

REPLY_BYTES_MAX = 256 << 20
TAIL_BYTES = 8 << 10
LOG_END_BYTES = 2 << 20
"""Of each end of a log."""
_ARGUMENT_BYTES_MAX = 100_000
_UNTIMED_MS = 1 << 40

TAKE_LOCK = r"""
# take_lock NAME OWNER_PID TOKEN: sets $held, a file whose removal frees the lock.
# Each contender adds a file and then looks: it holds the lock if it is alone, and otherwise steps back.
# So a dead holder's file can be removed by anyone, with no race.
born() { TZ=UTC LC_ALL=C ps -o lstart= -p "$1" 2>/dev/null; }
# A process that was killed still answers to `kill` until its parent has noticed.
undead() {
  case $(cat "/proc/$1/stat" || ps -o stat= -p "$1") in Z* | *") Z "*) ;; *) false ;; esac
}
take_lock() {
  locks=/tmp/segue-locks-$(id -u)
  (umask 077; mkdir -p "$locks") && [ -O "$locks" ] || { echo "cannot use $locks" >&2; return 1; }
  held=$locks/$1.$3.$2 birth=$(born "$2") round=0
  while kill -0 "$2" 2>/dev/null; do
    printf '%s\n' "$birth" >"$held" || return 1
    alone=1
    for other in "$locks/$1".*; do
      [ "$other" = "$held" ] && continue
      if ! kill -0 "${other##*.}" 2>/dev/null; then rm -f "$other"; continue; fi
      if [ $((round % 10)) = 1 ] && undead "${other##*.}" 2>/dev/null; then rm -f "$other"; continue; fi
      if [ $((round % 50)) = 9 ] && [ -n "$(find "$other" -mmin +1 2>/dev/null)" ]; then
        [ "$(cat "$other")" = "$(born "${other##*.}")" ] || rm -f "$other"
      fi
      alone=
    done
    [ "$alone" ] && return
    rm -f "$held"
    round=$((round + 1))
    sleep "0.1$((($$ + round * ($$ % 7 + 1)) % 10))" 2>/dev/null || sleep $((1 + ($$ + round) % 2))
  done
  return 1
}
"""


class GitError(Exception):
    """Ends an operation with a `Failure`."""

    def __init__(self, detail: str, kind: FailureKind = "refused") -> None:
        super().__init__(detail)
        self.failure = Failure(kind, printable(detail))


class ShellJob(NamedTuple):
    script: str
    key: str
    """Jobs with one key never overlap: what an earlier one left running is ended first."""
    timeout_ms: int
    stdin: bytes = b""
    tail: bool = False
    """Keep only the last `TAIL_BYTES` of stdout and stderr together."""
    lock: str | None = None
    unwanted: Callable[[], bool] | None = None
    """Once this is true the job is ended."""
    log: bool = False
    """With `tail`: if it fails, keep as much of both ends as a log may hold."""


class Shell(Protocol):
    def run(self, job: ShellJob) -> Finished:
        """Raises `GitError` when the job's outcome did not come back."""
        ...


class LocalShell:
    """No command of an earlier segue can still be running here: `Processes.reap` has ended them."""

    _lock_queues = KeyedLock()

    def __init__(self, processes: Processes) -> None:
        self._processes = processes

    def run(self, job: ShellJob) -> Finished:
        if job.lock is None:
            return self._run(job)
        # Threads queue here, so that only one of them polls the host's lock.
        with self._lock_queues.take(job.lock):
            take = (
                f'take_lock {short_name(job.lock)} {os.getpid()} {secrets.token_hex(4)} && printf %s "$held"'
            )
            taken = self._run(ShellJob(TAKE_LOCK + take, job.key, _UNTIMED_MS, unwanted=job.unwanted))
            if taken.exit != 0:
                raise GitError(f"Cannot take the lock {job.lock}: {decode(taken.stderr).strip()}")
            try:
                return self._run(job)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(taken.stdout)

    def _run(self, job: ShellJob) -> Finished:
        script = encode(job.script)
        if len(script) > _ARGUMENT_BYTES_MAX:
            with tempfile.NamedTemporaryFile(prefix="segue-") as file:
                file.write(script)
                file.flush()
                return self._run(job._replace(script=f". {shlex.quote(file.name)}"))
        finished = self._processes.run(
            ["/bin/sh", "-c", os.fsdecode(script)],
            cwd="/",
            stdin=job.stdin,
            timeout_ms=job.timeout_ms,
            output_bytes_max=LOG_END_BYTES if job.log else TAIL_BYTES if job.tail else REPLY_BYTES_MAX,
            beginning_bytes=LOG_END_BYTES if job.log else 0,
            merge_stderr=job.tail,
            unwanted=job.unwanted,
        )
        if self._processes.stopped:
            raise GitError("segue was interrupted.", "unknown")
        if job.log and finished.exit == 0 and len(finished.stdout) > TAIL_BYTES:
            return Finished(0, finished.stdout[-TAIL_BYTES:], cut=True)
        return finished
