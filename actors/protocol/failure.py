"""How a call to either port can go wrong."""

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


class Failure(Record, frozen=True, tag="failure"):
    kind: FailureKind
    detail: str

    @property
    def is_final(self) -> bool:
        """Whether the same call would fail again."""
        return self.kind in ("refused", "gone", "unsupported")
