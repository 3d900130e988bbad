"""The invariant `masked`: no step holds a secret of the modelled machine, however rows break it up."""

import re

import msgspec

from ...actors.protocol.step import Step
from .violation import require

_LAYOUT = re.compile(r"\s|\\+n|│")
"""What a screen, or the JSON around it, can put in the middle of a value."""
_LAYOUT_BYTES = bytes((*range(ord(" ") + 1), *b"\\n", *range(0x80, 0x100)))
"""Every byte that `_LAYOUT` can match. To drop them is quick, and rules out nearly every step."""


class Leaks:
    def __init__(self, secrets: tuple[str, ...]) -> None:
        self._secrets = {secret: secret.encode().translate(None, _LAYOUT_BYTES) for secret in secrets}

    def check(self, step: Step) -> None:
        encoded = msgspec.json.encode(step)
        bare = encoded.translate(None, _LAYOUT_BYTES)
        for secret, bare_secret in self._secrets.items():
            if bare_secret in bare:
                is_hidden = secret not in _LAYOUT.sub("", encoded.decode())
                require(is_hidden, "masked", f"the trace holds {secret}")
