"""Recognises the shell that is left when an agent has gone."""

import re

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
_CLAUDE_FOOTERS = ("⏸", "⏵⏵", "tab to amend", "enter to confirm", "Resume this session")
_LAST_WORDS = re.compile(r"Killed|Terminated|Aborted|Segmentation fault|command not found")
_TAIL_ROWS = 40


def ends_in_prompt(rows: list[str]) -> bool:
    last = rows[-1]
    if last == "❯" and len(rows) > 2 and rows[-2].startswith("───") and rows[-3][:1] in ("", " "):
        return False  # Claude Code's input box, half drawn.
    if last in ("exit", "logout"):
        return any(PROMPT.match(row) for row in rows[-_TAIL_ROWS:])
    return last.startswith("Pane is dead") or PROMPT.fullmatch(last) is not None


def overdraws(rows: list[str], claude: bool) -> bool:
    """Whether a shell's prompt stands in or below a program's broken frame."""
    below_frame = below_footer = False
    above = ""
    for row in rows[-_TAIL_ROWS:]:
        if row[:1] not in ("", " ") and (prompt := PROMPT.match(row)):
            if row.endswith("──") or _LAST_WORDS.search(above):
                return True
            # Claude Code draws the same glyph as some shells do, but never twice running.
            if below_footer or above.startswith("❯") if claude and prompt[0] == "❯" else below_frame:
                return True
        text = row.lstrip()
        below_frame = below_frame or text.startswith(_FRAME_EDGES)
        below_footer = below_footer or text.startswith(_CLAUDE_FOOTERS)
        above = row
    return False
