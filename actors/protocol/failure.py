"""How a call to either port can go wrong."""

import re
from typing import Literal

from ..record import Record

FailureKind = Literal[
    "unreachable",  # The host, its service or the network is away. Nothing took effect.
    "unknown",  # No usable reply: a time-out, cut-off JSON, a crash. It may have taken effect.
    "auth",  # Not logged in, or the session has expired.
    "gone",  # The terminal, its agent or the workspace is not there.
    "unsupported",  # This CLI or host has no such command or flag.
    "waited",  # A wait ran out. Text that was sent with it has been written.
    "refused",  # Anything else that was definitely turned down.
]

DISK_FULL = re.compile("No space left|quota exceeded|out of disk|: I/O error", re.IGNORECASE)
"""Finds a full disk in a program's complaint. dash calls every failed write an I/O error."""


class Failure(Record, frozen=True, tag="failure"):
    kind: FailureKind
    detail: str

    @property
    def is_final(self) -> bool:
        """Whether the same call would fail again."""
        return self.kind in ("refused", "gone", "unsupported")
