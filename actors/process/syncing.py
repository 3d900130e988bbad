"""Waits until what was written is on the disk, where a power cut cannot take it.

On macOS `fsync` only hands the data to the drive, which may still lose it. The "full" forms wait for it.
"""

import fcntl
import os
import sys
from collections.abc import Iterable
from pathlib import Path

_SYNC_VOLUME_FULLSYNC, _SYNC_VOLUME_WAIT = 1, 2


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:  # Network file systems lack it.
            pass
    os.fsync(descriptor)


def sync_folder(path: Path) -> None:
    """The names in it, not their files."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)


def sync_file_systems(folders: Iterable[Path]) -> None:
    """Those that hold the folders, whole: nobody can list what agents, hooks and set-up have written."""
    synced: set[int] = set()
    for folder in folders:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        try:
            if (device := os.fstat(descriptor).st_dev) not in synced:
                _sync_file_system(descriptor)
                synced.add(device)
        finally:
            os.close(descriptor)


def _sync_file_system(descriptor: int) -> None:
    import ctypes  # Slow to import, and `status` must be quick.

    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        if libc.fsync_volume_np(descriptor, _SYNC_VOLUME_FULLSYNC | _SYNC_VOLUME_WAIT):
            os.sync()
    elif libc.syncfs(descriptor):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
