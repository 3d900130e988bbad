"""The commits that the remote lacks."""

from collections import deque
from typing import NamedTuple

import msgspec

from ...protocol.values import Source


class Unpublished(NamedTuple):
    host: str | None
    """Where the commit is. None is the user's own repository."""
    source: Source


class Publishing(msgspec.Struct):
    unpublished: deque[Unpublished]
    """They are pushed one at a time, oldest first."""
    is_busy: bool = False
    """A push is under way, or waits to be tried again."""
    failures: int = 0
