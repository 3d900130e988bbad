"""How other processes steer a run: a file for each command, applied once by its id and then removed."""

import errno
import os
import time

import msgspec

from ..process import open_files
from ..protocol.messages import Steer
from .folder import RunFolder, write_durably


def new_id() -> str:
    return f"{time.time_ns():020}-{os.urandom(3).hex()}"


def drop(folder: RunFolder, steer: Steer) -> None:
    write_durably(folder.inbox / f"{steer.id}.json", msgspec.json.encode(steer))


def waiting(folder: RunFolder) -> list[str]:
    try:
        names = os.listdir(folder.inbox)
    except OSError as error:
        if error.errno not in (errno.ENOENT, *open_files.ERRORS):
            raise
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json") and name[0] != ".")


def read(folder: RunFolder, id: str) -> Steer | None:
    """A file that is no command is set aside, so that it cannot stop the run."""
    path = folder.inbox / f"{id}.json"
    try:
        found = msgspec.json.decode(path.read_bytes(), type=Steer)
        return Steer(id, found.command, error=found.error)
    except (msgspec.DecodeError, ValueError, RecursionError):
        path.rename(path.with_suffix(".unreadable"))
    except OSError:
        pass
    return None


def remove(folder: RunFolder, id: str) -> None:
    (folder.inbox / f"{id}.json").unlink(missing_ok=True)
