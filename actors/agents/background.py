"""What an agent may have at work in the background when it stops.

A subagent always ends, and may change the workspace until then, so the turn lasts as long as it does. A
command may be a build that the agent waits for, or a server that will never end. No program knows which. A
report settles it, and without one there are only the agent's words to go by.
"""

import re
from typing import Literal

Background = Literal["", "command", "awaited command", "subagent"]

_WORDS_CHARS_MAX = 2000
_WAITS = re.compile(
    r"\b(?:a?wait(?:ing)?|still (?:running|going|in progress)|stand(?:ing)? by|check back|report back"
    r"|notified|(?:when|once|until|after|as soon as) [^.]{0,60}"
    r"\b(?:end|finish|complete|done|exit|back|result))",
    re.IGNORECASE,
)


def command_after(words: str) -> Background:
    """For an agent that has stopped with these words and no report, while a command runs."""
    return "awaited command" if _WAITS.search(words[-_WORDS_CHARS_MAX:]) else "command"
