"""Small pieces of wording that the story, the reports and `watch` share."""

from collections.abc import Sequence

from ...actors.text import first_few
from ..output import harmless
from .text import one_line

FATES = {
    "moved": "has moved",
    "gone": "is gone",
    "lost": "is gone or has moved, and git has pruned the commit",
    "unknown": "could not be read and may have moved",
}
"""What has become of a branch since its commit was verified."""


def clock(ms: int) -> str:
    minutes, seconds = divmod(max(ms, 0) // 1000, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def time_in_words(ms: int) -> str:
    if 0 < ms < 9950:
        return f"{max(ms, 100) / 1000:.1f}".removesuffix(".0") + " s"
    minutes, seconds = divmod(round(max(ms, 0) / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min".removesuffix(" 0 min")
    return f"{minutes} min {seconds} s".removesuffix(" 0 s") if minutes else f"{seconds} s"


def listed(names: Sequence[str], most: int = 4) -> str:
    """One name over `most` is given too, since it is as short as "1 more"."""
    return first_few(names, most if len(names) > most + 1 else most + 1)


def brief(text: str, chars_max: int) -> str:
    line = one_line(text)
    return line if len(line) <= chars_max else line[: chars_max - 1] + "…"


def last_lines(text: str, count: int) -> str:
    return "\n".join(row.rstrip() for row in harmless(text).rstrip().split("\n")[-count:]).strip("\n")


def short(commit: str) -> str:
    return commit[:8]
