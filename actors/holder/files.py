"""The holder's folder, which is its working directory."""

import contextlib
import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..agents.records import PRICE_FILE
from ..protocol.acp import HolderSetup, Order, Status

_SPOOL_BYTES_MAX = 4 << 20
_SPOOLED_LINE_BYTES_MAX = 64 << 10


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def read_setup() -> HolderSetup:
    setup = msgspec.json.decode(Path("setup.json").read_bytes(), type=HolderSetup)
    return replace(setup, cwd=os.path.realpath(setup.cwd))  # As the agent will spell its paths.


def read_prompt() -> str:
    return Path("prompt").read_bytes().decode()


def read_order() -> Order | None:
    """segue may have been killed as it wrote one. It then writes it again."""
    try:
        return msgspec.json.decode(Path("next").read_bytes(), type=Order)
    except (FileNotFoundError, msgspec.DecodeError, ValueError):
        return None


def write_status(status: Status, lasting: bool) -> None:
    """A `lasting` one outlives a power cut."""
    with open("status.new", "wb", opener=_private) as file:
        file.write(msgspec.json.encode(status))
        if lasting:
            file.flush()
            os.fsync(file.fileno())
    os.replace("status.new", "status.json")


def write_price(session: str, cost_usd: float) -> None:
    """For a program whose records have no price."""
    with open("price.new", "wb", opener=_private) as file:
        file.write(msgspec.json.encode({"session_id": session, "cost": {"total_cost_usd": cost_usd}}))
    os.replace("price.new", PRICE_FILE)


class Spool:
    """It keeps one older file beside the present one. A full disk costs only the record."""

    def __init__(self) -> None:
        self._bytes = 0

    def add(self, direction: bytes, line: bytes) -> None:
        entry = direction + line[:_SPOOLED_LINE_BYTES_MAX].rstrip() + b"\n"
        self._bytes += len(entry)
        with contextlib.suppress(OSError):
            if self._bytes > _SPOOL_BYTES_MAX:
                self._bytes = len(entry)
                os.replace("messages.log", "messages.older.log")
            with open("messages.log", "ab", opener=_private) as file:
                file.write(entry)
