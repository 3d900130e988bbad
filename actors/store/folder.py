"""Where runs live, and the lock that lets one process write each."""

import contextlib
import errno
import fcntl
import os
import time
from collections.abc import Generator
from pathlib import Path

from ..errors import SegueError
from ..process.syncing import sync_file, sync_folder

TRACE = "trace.jsonl"
_LOCK_PATIENCE_S = 1.0
"""A command that only looks holds the lock for a moment."""


class RunIsLiveError(SegueError):
    pass


def home() -> Path:
    """Where new runs are made."""
    return homes()[0]


def homes() -> tuple[Path, ...]:
    """Where runs may be. Workspaces lie under them, and a space in their path breaks ordinary builds."""
    if given := os.environ.get("SEGUE_HOME"):
        try:
            return (Path(given).expanduser().resolve(),)
        except RuntimeError as error:  # An unknown user, or a loop of links.
            raise SegueError(f"SEGUE_HOME, {given}, leads nowhere: {error}", "Set it to a folder.") from None
    import platformdirs  # Slow to import, and `status` must be quick.

    usual = Path(platformdirs.user_state_dir("segue")).resolve()  # On macOS, in "Application Support".
    plain = Path(os.path.expanduser("~/.local/state/segue")).resolve()
    return (plain, usual) if str(plain).count(" ") < str(usual).count(" ") else (usual,)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.trace = path / TRACE
        self.inbox = path / "inbox"
        self.store = path / "store"
        self.processes = path / "processes"
        self.log = path / "detached.log"
        self._lock = path / "lock"

    @classmethod
    def named(cls, run: str) -> "RunFolder":
        paths = [each / "runs" / run for each in homes()]
        return cls(next(filter(os.path.isdir, paths), paths[0]))

    @property
    def is_live(self) -> bool:
        try:
            with open(self._lock, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except OSError:
            pass
        return False

    @contextlib.contextmanager
    def locked(self, patience_s: float = _LOCK_PATIENCE_S) -> Generator[None]:
        """The kernel frees the lock when the process dies, however it dies."""
        try:
            descriptor = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise disk_error(error, self.path) from None
        try:
            due = time.monotonic() + patience_s
            while not _took(descriptor):
                if time.monotonic() >= due:
                    raise RunIsLiveError(
                        f"Run {self.path.name} is already running in another process.",
                        "`segue watch` follows it, and `segue cancel` ends it.",
                    )
                time.sleep(0.02)
            yield
        finally:
            os.close(descriptor)


def _took(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def write_durably(path: Path, content: bytes) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            sync_file(file.fileno())
        draft.rename(path)
        sync_folder(path.parent)
        sync_folder(path.parent.parent)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise disk_error(error, path) from None


def write_private(path: Path, content: bytes) -> None:
    """For a file that the user has named."""
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
    except OSError as error:
        raise SegueError(f"segue cannot write {path}: {error.strerror}.", "Name another file.") from None


def disk_error(error: OSError, path: Path, then: str = "try again") -> SegueError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return SegueError(f"The disk is full: segue cannot write {path}.", f"Free some space, then {then}.")
    fix = f"Make that place writable, or set SEGUE_HOME to one that is. Then {then}."
    return SegueError(f"segue cannot write {path}: {error.strerror or error}.", fix)
