"""Two things that every layer does to text."""

import re
from collections.abc import Sequence

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def without_surrogates(text: str) -> str:
    """JSON can hold half of a character, which UTF-8, and so a trace, cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def first_few(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
