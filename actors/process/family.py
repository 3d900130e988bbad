"""Finds and ends the processes that a program started."""

import contextlib
import functools
import os
import signal
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

GRACE_MS = 2_000
"""Between SIGTERM and SIGKILL: enough for git to remove its locks."""
MARK = "SEGUE_PROCESS"
"""The environment variable by which a program's children are known once it has gone."""


def birth_of(pid: int) -> str | None:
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


def is_marked(pid: int, mark: str) -> bool:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).environ().get(MARK) == mark
    return False


def session_members(leaders: Iterable[int]) -> list[int]:
    wanted = set(leaders)
    members: list[int] = []
    for pid in psutil.pids() if wanted else ():
        try:
            if pid and os.getsid(pid) in wanted:
                members.append(pid)
        except OSError:
            continue
    return members


def kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def kill_session(leader: int) -> None:
    kill_group(leader)
    for pid in session_members([leader]):
        with contextlib.suppress(OSError):
            os.killpg(os.getpgid(pid), signal.SIGKILL)


def family_of(leaders: Iterable[int]) -> list[psutil.Process]:
    """The sessions' members, and their descendants in other sessions."""
    family: dict[int, psutil.Process] = {}
    for pid in session_members(leaders):
        if pid not in family:
            with contextlib.suppress(psutil.Error):
                family[pid] = psutil.Process(pid)
                family.update((child.pid, child) for child in family[pid].children(recursive=True))
    return outlasting(list(family.values()), 0)


def end_family(family: list[psutil.Process]) -> None:
    sessions: set[int] = set()
    for process in family:
        with contextlib.suppress(OSError, psutil.Error):
            sessions.add(os.getsid(process.pid))
            process.terminate()
    outlasting(family, GRACE_MS)
    late = family_of(sessions)
    for process in late:
        with contextlib.suppress(psutil.Error):
            process.kill()
    outlasting(late, GRACE_MS)


def outlasting(family: list[psutil.Process], wait_ms: int) -> list[psutil.Process]:
    """Those still alive after the wait. Polls, since they are not ours to `wait` for."""

    def alive(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    due = time.monotonic() + wait_ms / 1000
    while (family := [process for process in family if alive(process)]) and time.monotonic() < due:
        time.sleep(0.01)
    return family
