"""What is kept of a command's output: an excerpt for the trace, and for a failure the log, in the store.

Both are bounded, and keep the two ends: a compiler's first error and a test runner's summary.
"""

import re
from collections.abc import Callable

from ..process.processes import Finished
from .shell import TAIL_BYTES

Mask = Callable[[str], str]

_EXCERPT_FIRST_CHARS = 3000
_EXCERPT_LAST_CHARS = 5000
_PART_ROW_CHARS_MAX = 1024


def ending_of(finished: Finished) -> str:
    output = finished.stdout.decode(errors="replace")
    return _from_a_whole_row(output) if finished.cut else output


def log_of(finished: Finished, mask: Mask) -> str:
    if not finished.cut:
        return mask(ending_of(finished))
    first = _to_a_whole_row(finished.beginning.decode(errors="replace"))
    bound = f"A log keeps the first and the last {len(finished.beginning) >> 10} KiB."
    return f"{mask(first)}\n[segue cut the middle of the output here. {bound}]\n{mask(ending_of(finished))}"


def excerpt_of(log: str) -> str:
    if len(log) <= TAIL_BYTES:
        return log
    first, last = _to_a_whole_row(log[:_EXCERPT_FIRST_CHARS]), _from_a_whole_row(log[-_EXCERPT_LAST_CHARS:])
    left_out = len(log) - len(first) - len(last)
    return f"{first}\n[segue cut {left_out:,} characters here. They are in the log.]\n{last}"


def _from_a_whole_row(text: str) -> str:
    """Or from a whole word. Half a secret would not be recognised, and so not masked."""
    part = re.match(r".*\n|\S+(?=\s)", text[:_PART_ROW_CHARS_MAX])
    return text[part.end() :] if part else text


def _to_a_whole_row(text: str) -> str:
    return _from_a_whole_row(text[::-1])[::-1]
