"""The base of everything that is stored in a trace.

A tag and a default are permanent: fields at their default are left out of the trace, so changing
one would change what old traces say. A new field needs a default.
"""

from typing import Self

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    def __deepcopy__(self, memo: object) -> Self:
        """A record never changes, so the copies of a state can share it."""
        return self
