"""Recognises the shell that is left when an agent has gone."""

import re
from collections.abc import Mapping

PROMPT = re.compile(
    r"(?:\([\w.-]+\) ?)?"
    r"(?:[❯$%#]"
    r"|➜ +\S+(?: git:\(\S*\))?(?: ✗)?"
    r"|[\w.-]{1,40}@[\w.-]{1,80}(?:[: ]\S{0,200}?(?: \S{1,80}?){0,2}?)? ?[$%#>]"
    r"|[\w.-]{1,80}:\S{1,200} [\w.-]{1,40}[$#]"
    r"|\[[\w.-]{1,40}@[^\]]{1,200}\][$#]"
    r"|(?:ba|z|k)?sh(?:-[\d.]+)?[$#]"
    r"|[A-Za-z][\w.-]{0,80}[%#]"
    r"|[~/]\S{0,200}?(?: \(\S{1,80}\))? ?[$%#❯>])"
    r"(?= |$)"
)
_FRAME_EDGES = ("───", "┃", "╹", "╰")
_LAST_WORDS = re.compile(r"Killed|Terminated|Aborted|Segmentation fault|command not found")
_TAIL_ROWS = 40


def ends_in_prompt(rows: list[str]) -> bool:
    last = rows[-1]
    if last == "❯" and len(rows) > 2 and rows[-2].startswith("───") and rows[-3][:1] in ("", " "):
        return False  # An input box with the same glyph, half drawn.
    if last in ("exit", "logout"):
        return any(PROMPT.match(row) for row in rows[-_TAIL_ROWS:])
    return last.startswith("Pane is dead") or PROMPT.fullmatch(last) is not None


def overdraws(rows: list[str], prompt_footers: Mapping[str, tuple[str, ...]]) -> bool:
    """Whether a shell's prompt stands in or below a program's broken frame. See `ScreenLayout`."""
    below_frame = False
    footers_seen: set[str] = set()
    above = ""
    for row in rows[-_TAIL_ROWS:]:
        if row[:1] not in ("", " ") and (prompt := PROMPT.match(row)):
            if row.endswith("──") or _LAST_WORDS.search(above):
                return True
            # A program may draw the same glyph as some shells do, but never twice running.
            glyph = prompt[0]
            if glyph in footers_seen or above.startswith(glyph) if glyph in prompt_footers else below_frame:
                return True
        text = row.lstrip()
        below_frame = below_frame or text.startswith(_FRAME_EDGES)
        footers_seen.update(glyph for glyph, footers in prompt_footers.items() if text.startswith(footers))
        above = row
    return False
