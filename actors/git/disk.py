"""A full disk is nobody's fault and it passes. So what it stopped counts as unknown, and is done again."""

import errno
import shutil
from pathlib import Path

from ..protocol import repository as port
from ..protocol.failure import Failure
from .shell import GitError

ERRORS = (errno.ENOSPC, errno.EDQUOT)
_FREE_BYTES_MIN = 1 << 20


def full(words: str) -> GitError:
    return GitError(f"The disk is full. Free some space, and segue goes on. ({words})", "unknown")


def excused(result: port.Result, *folders: Path) -> port.Result:
    """Checks and hooks do not always say why they failed, so the disk is asked."""
    match result:
        case Failure(kind="refused") | port.Collected(hook_output=str()):
            pass
        case port.Ran() if result.exit != 0:
            pass
        case _:
            return result
    folder = next(filter(_is_full, folders), None)
    return result if folder is None else full(f"no room in {folder}").failure


def _is_full(folder: Path) -> bool:
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return False
    return usage.free < _FREE_BYTES_MIN < usage.total  # Some file systems give no sizes.
