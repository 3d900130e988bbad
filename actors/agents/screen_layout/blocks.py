"""The layout of a program whose transcript opens each block with a glyph in the first column.

A transcript is a list of blocks: a person's message, the agent's words, a tool's call and output,
an error. Only the last one speaks for the turn, so an envelope that was echoed, printed by a tool,
or followed by more work or a new message is never a report. Blocks are found from the bottom up.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..rows import flat, indent
from .frames import Frame
from .layout import ScreenLayout
from .turns import Kind, Turn

_ASIDE_INDENT_MIN = 16


class Block(NamedTuple):
    kind: Kind
    start: int
    """-1 when its first row has scrolled off."""
    rows: list[str]


class BlockLayout(ScreenLayout):
    glyphs: dict[str, Kind]
    """What a character in the first column opens."""
    aside = re.compile(r"Tip: |(?:Ran \d+ )?[Ss]top (?:hook|says)|tmux \w")
    """The beginning of a block or a result that says nothing about the turn."""

    def last_turn(self, frame: Frame) -> Turn:
        ended, spinner = False, ""
        blocks = self._blocks(frame.body)
        for block in blocks:
            if block.kind == "end":
                ended = True
            elif block.kind == "spinner":
                spinner = spinner or flat(block.rows[:3])
            elif block.kind != "noise":
                turn = Turn(block.kind, block.rows, max(block.start, 0), ended, spinner, block.start < 0)
                above = next(blocks, None)
                return self.refine(self.with_block_above(turn, above) if above else turn)
        return Turn("answer", [], 0, ended, spinner, headless=True)

    def _blocks(self, body: list[str]) -> Iterator[Block]:
        """From the last to the first. Rows above the first glyph are taken for an answer."""
        end = len(body)
        for at in range(end - 1, -1, -1):
            if body[at] and (kind := self.opens(body, at)):
                yield Block(kind, at, body[at:end])
                end = at
        if any(body[:end]):
            yield Block("answer", -1, body[:end])

    def opens(self, body: list[str], at: int) -> Kind | None:
        """The kind of block that starts at this row, which is not blank."""
        row = body[at]
        if row[0] == " ":
            return None
        return "noise" if self.aside.match(row, 2) else self.glyphs.get(row[0], "noise")

    def with_block_above(self, turn: Turn, above: Block) -> Turn:
        """Queued messages are listed under the spinner."""
        if above.kind == "spinner" and not turn.spinner:
            return turn._replace(spinner=flat(above.rows[:3]))
        return turn

    def refine(self, turn: Turn) -> Turn:
        """Tells an answer from a tool call, which has the same glyph."""
        if turn.kind == "notice":
            marks = "".join(glyph for glyph, kind in self.glyphs.items() if kind == "notice")
            return turn._replace(rows=[row.lstrip(marks) for row in turn.rows])
        if self.last_result(turn.rows):
            return turn._replace(kind="tool", headless=False)
        if turn.kind != "answer":
            return turn
        rows = turn.rows if turn.headless else [" " + turn.rows[0][1:], *turn.rows[1:]]
        return turn._replace(rows=self.words(rows, turn.headless))

    def last_result(self, rows: list[str]) -> list[str]:
        """The last result that hangs from a block, from its first word on."""
        for at in range(len(rows) - 1, -1, -1):
            row = rows[at]
            if row.startswith(("  ⎿", "  └ ", "    ▸ ")) and not self.aside.match(text := row.lstrip(" ⎿└▸")):
                return [text, *_paragraph(rows[at + 1 :])]
        return []

    def words(self, rows: list[str], headless: bool) -> list[str]:
        """An answer's rows, with all blanked that is not the agent's."""
        kept = ["" if _is_aside(row) else row for row in rows]
        if headless:  # Rows as deep as a tool's output may be just that.
            depth = next((at for at, row in enumerate(kept) if row and indent(row) < 4), len(kept))
            kept[:depth] = [""] * depth
        return kept


def _paragraph(rows: list[str]) -> list[str]:
    return [row for row in rows[: rows.index("") if "" in rows else None] if indent(row) < _ASIDE_INDENT_MIN]


def _is_aside(row: str) -> bool:
    return row.startswith((" " * _ASIDE_INDENT_MIN, "  ⎿", "  └ ", "  tmux focus-events", "  tmux detected"))
