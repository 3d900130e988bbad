"""How the latest turn ended, as the end of a transcript shows it."""

from typing import Literal, NamedTuple

Kind = Literal["echo", "answer", "tool", "notice", "spinner", "end", "noise"]
"""What a block of rows in a transcript is."""


class Turn(NamedTuple):
    kind: Kind
    """Of the last block that says something. "echo" means that no answer has begun."""
    rows: list[str]
    """That block, with its glyph and line numbers blanked."""
    start: int
    ended: bool = False
    """The program has drawn its end-of-turn line."""
    spinner: str = ""
    headless: bool = False
    """The block's first row has scrolled off, so its kind is a guess."""
