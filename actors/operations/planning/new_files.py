"""Writes files into the user's repository, never over one that is there."""

import contextlib
import os
from pathlib import Path

from ...errors import SegueError


def create(path: Path, content: bytes) -> bool:
    """False when something has that name already."""
    try:
        if not os.path.lexists(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
        file = open(path, "xb")  # noqa: SIM115
    except FileExistsError:
        return False
    except OSError as error:
        raise _unwritable(path, error) from None
    try:
        with file:
            file.write(content)
    except OSError as error:
        with contextlib.suppress(OSError):
            path.unlink()
        raise _unwritable(path, error) from None
    return True


def _unwritable(path: Path, error: OSError) -> SegueError:
    return SegueError(f"segue cannot write {path}: {error.strerror}.", "Mend that, or name another file.")


def require_toml(path: Path) -> None:
    if path.suffix.lower() in (".json", ".jsonc", ".yaml", ".yml"):
        raise SegueError(f"{path} would hold TOML.", f"Name it {path.with_suffix('.toml')}.")
