"""How other processes steer a run: a file for each command, applied once by its id and then removed."""

import os
import time

import msgspec

from ..protocol.commands import Command
from ..protocol.messages import Steer
from .folder import RunFolder, write_durably


def drop(folder: RunFolder, command: Command) -> str:
    id = f"{time.time_ns():020}-{os.urandom(3).hex()}"
    write_durably(folder.inbox / f"{id}.json", msgspec.json.encode(Steer(id, command)))
    return id


def waiting(folder: RunFolder) -> list[str]:
    try:
        names = os.listdir(folder.inbox)
    except FileNotFoundError:
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json") and name[0] != ".")


def read(folder: RunFolder, id: str) -> Steer | None:
    """A file that is no command is set aside, so that it cannot stop the run."""
    path = folder.inbox / f"{id}.json"
    try:
        return Steer(id, msgspec.json.decode(path.read_bytes(), type=Steer).command)
    except (msgspec.DecodeError, ValueError, RecursionError):
        path.rename(path.with_suffix(".unreadable"))
    except OSError:
        pass
    return None


def remove(folder: RunFolder, id: str) -> None:
    (folder.inbox / f"{id}.json").unlink(missing_ok=True)
