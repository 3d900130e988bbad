"""The Coordinator's side of following a pull request."""

import msgspec

from ...protocol.forge import FollowingEnding, Request
from ...protocol.values import Source


class Following(msgspec.Struct):
    rounds: int = 0
    to_do: list[Source | Request] = []
    """What is left of the round. Each begins when the one before it has landed or failed."""
    offered: str | None = None
    """What the Forge was last told."""
    ending: FollowingEnding | None = None
