"""Reads the end of a program's transcript: how did the latest turn end?

A transcript is a list of blocks: a person's message, the agent's words, a tool's call and output,
an error. Only the last one speaks for the turn, so an envelope that was echoed, printed by a tool,
or followed by more work or a new message is never a report. Blocks are found from the bottom up.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..programs import Kind
from ..rows import flat, indent
from .frames import Frame

_Block = tuple[Kind, int, list[str]]

_ASIDE_INDENT_MIN = 16
_CLAUDE_END = re.compile(r". \w+ for \d")
_CLAUDE_ERROR = re.compile(
    r"API Error|Invalid API key|Credit balance|You.ve (?:hit|reached)|Not logged in|Please run /login"
    r"|OAuth token|Login expired|Prompt is too long|Request timed out|(?:Claude )?[\w-]+ limit reached"
)
_ASIDE = re.compile(r"Tip: |(?:Ran \d+ )?[Ss]top (?:hook|says)|How is Claude doing|tmux \w")
_CODEX_SPINNER = re.compile(r"• .*\((?:\d+[hms] ?)+•|• (?:Reconnecting|Starting MCP|Booting MCP)")
_CODEX_END = re.compile(r"(?:  |─ )Worked for [<\d]")
_GEMINI_TOOL = re.compile(r"  [✓✗x?o⊶⊷-]  [A-Z]")
_GEMINI_NUMBER = re.compile(r" {3,4}\d+(?: |$)")
_OPENCODE_TOOLS = ("$ ", "→ ", "← ", "✱ ", "⚙ ", "% ", "◈ ", "◇ ", "~ ")
_DURATION = re.compile(r"· ?\d[\d. hm]*(?:ms|s|m)$")
_BANNER = re.compile(
    r"Claude Code v|OpenAI Codex|Gemini CLI v|Tips for getting|[█⣿⠿]|WORKER_BLOCKED|needs: <"
)


@dataclass(frozen=True, slots=True)
class Turn:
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

    @property
    def unanswered(self) -> bool:
        """Whether the screen holds no more than a banner and the prompt."""
        if self.headless and not self.ended:
            return not any(self.rows) or bool(_BANNER.search("\n".join(self.rows)))
        return self.kind == "echo" and not self.ended


def last_turn(frame: Frame) -> Turn:
    if frame.program.name == "opencode":
        return _minimal_opencode(frame.body) if frame.minimal else _opencode(frame.body)
    ended, spinner = False, ""
    blocks = _blocks(frame)
    for kind, start, rows in blocks:
        if kind == "end":
            ended = True
        elif kind == "spinner":
            spinner = spinner or flat(rows[:3])
        elif kind != "noise":
            above = next(blocks, None)
            # Queued messages are listed under the spinner. Codex leaves that of a stopped command there.
            over = frame.program.name == "codex" and (ended or kind == "notice")
            if above and above[0] == "spinner" and not over:
                spinner = spinner or flat(above[2][:3])
            # Codex folds a finished turn's tools into a line above the answer.
            ended = ended or (kind == "answer" and above is not None and above[2][0].startswith("▸"))
            if kind == "notice" and above and above[0] == "echo" and frame.program.name == "claude":
                rows = [*_result(above[2]), *rows]
            return _refine(frame, Turn(kind, rows, start, ended, spinner))
    return Turn("answer", [], 0, ended, spinner, headless=True)


def _blocks(frame: Frame) -> Iterator[_Block]:
    """From the last to the first. Rows above the first glyph are taken for an answer."""
    body, end = frame.body, len(frame.body)
    for at in range(end - 1, -1, -1):
        if body[at] and (kind := _opens(frame, at)):
            yield kind, at, body[at:end]
            end = at
    if any(body[:end]):
        yield "answer", -1, body[:end]


def _opens(frame: Frame, at: int) -> Kind | None:
    name, row = frame.program.name, frame.body[at]
    if name == "codex" and "Worked for" in row and _CODEX_END.match(row):
        return "end"
    if row[0] == " ":
        if name != "gemini":
            return None
        if row.startswith(" > "):
            return "echo"
        if _GEMINI_TOOL.match(row):
            return "tool"
        # An answer that opens with a code fence has no glyph.
        if row.startswith(("   1 ", "    1 ")) and (at == 0 or not frame.body[at - 1]):
            return "answer"
        return "noise" if row[1] != " " else None
    kind = frame.program.glyphs.get(row[0])
    if kind is None:  # Codex does not indent the rest of a wrapped error.
        return None if name == "codex" and row[0].isascii() and at > 0 and frame.body[at - 1] else "noise"
    if name == "codex":
        if kind == "echo" and at == 0:
            return None  # The prompt's first line stays pinned above whatever has scrolled.
        if row.startswith("◦ Started ") and "esc to i" not in row:
            return "tool"  # A command in the background, which outlasts the turn.
        return "spinner" if _CODEX_SPINNER.match(row) else kind
    if kind == "spinner" and "…" not in row and _CLAUDE_END.match(row):
        return "end"
    if _ASIDE.match(row, 2) or (row[0] == "ℹ" and "cancelled" not in row):
        return "noise"
    return kind


def _refine(frame: Frame, turn: Turn) -> Turn:
    """Tells an answer from a tool call, which has the same glyph, and finds errors under an echo."""
    kind, rows, headless = turn.kind, turn.rows, turn.start < 0
    if kind == "notice":
        rows = [row.lstrip("∷■✕ℹ") for row in rows]
    elif result := _result(rows):
        failed = frame.program.name == "claude" and _CLAUDE_ERROR.match(result[0])
        kind, rows, headless = ("notice", result, False) if failed else ("tool", rows, False)
    elif kind == "answer":
        rows = _words(frame, rows, headless)
        if frame.program.name == "claude" and rows[0].startswith("  API Error"):
            kind = "notice"
    return Turn(kind, rows, max(turn.start, 0), turn.ended, turn.spinner, headless)


def _result(rows: list[str]) -> list[str]:
    """The last result that hangs from a block, from its first word on."""
    for at in range(len(rows) - 1, -1, -1):
        row = rows[at]
        if row.startswith(("  ⎿", "  └ ", "    ▸ ")) and not _ASIDE.match(text := row.lstrip(" ⎿└▸")):
            return [text, *_paragraph(rows[at + 1 :])]
    return []


def _paragraph(rows: list[str]) -> list[str]:
    return [row for row in rows[: rows.index("") if "" in rows else None] if indent(row) < _ASIDE_INDENT_MIN]


def _words(frame: Frame, rows: list[str], headless: bool) -> list[str]:
    if not headless:
        rows = [" " + rows[0][1:], *rows[1:]]
    elif rows[0].startswith("›"):
        rows = ["", *rows[1:]]
    if frame.program.name == "gemini":
        return [_unnumbered(row) for row in rows]
    kept = ["" if _is_aside(row) else row for row in rows]
    if headless:  # Rows as deep as a tool's output may be just that.
        depth = next((at for at, row in enumerate(kept) if row and indent(row) < 4), len(kept))
        kept[:depth] = [""] * depth
    return kept


def _unnumbered(row: str) -> str:
    number = _GEMINI_NUMBER.match(row)
    return (" " * number.end() + row[number.end() :]).rstrip() if number else row


def _is_aside(row: str) -> bool:
    return row.startswith((" " * _ASIDE_INDENT_MIN, "  ⎿", "  └ ", "  tmux focus-events", "  tmux detected"))


def _opencode(body: list[str]) -> Turn:
    """Messages, tool output and errors all sit behind a bar; answers and tool calls do not."""
    end, closing = _closing_line(body)
    start = end
    barred = end > 0 and body[end - 1].startswith("  ┃")
    while start > 0:
        row = body[start - 1]
        if row.startswith("  ┃") != barred or row.startswith("     ▣"):
            break
        if row.startswith(_OPENCODE_TOOLS, 5) and not barred and not _inside_answer(body, start - 1):
            if start == end or body[start]:
                return Turn("tool", body[start - 1 : end], start - 1)
            break
        start -= 1
    ended = bool(_DURATION.search(closing))
    if not barred:
        rows = body[start:end]
        return Turn("answer" if ended or not closing else "tool", rows, start, ended, headless=start == 0)
    rows = [row[3:] for row in body[start:end]]
    text = flat(rows)
    if "interrupted" in closing or text.startswith(("# ", *_OPENCODE_TOOLS)):
        return Turn("tool", rows, start)
    follows_something = any(body[:start]) and not flat(body[:start][-4:]).startswith("▣")
    failed = closing and follows_something and not text.startswith("Coordinator:") and "WORKER_" not in text
    return Turn("notice" if failed else "echo", rows, start, ended)


def _inside_answer(body: list[str], at: int) -> bool:
    """A tool call starts a paragraph, or follows another."""
    return at > 0 and bool(body[at - 1]) and not body[at - 1].startswith(_OPENCODE_TOOLS, 5)


def _closing_line(body: list[str]) -> tuple[int, str]:
    """Where the transcript ends, and the `▣ agent · model · duration` line below it."""
    end = len(body)
    while end and not body[end - 1]:
        end -= 1
    for at in range(end - 1, max(end - 4, -1), -1):
        if not body[at]:
            break
        if body[at].lstrip().startswith("▣"):
            closing, end = "".join(row.strip() for row in body[at:end]), at
            while end and not body[end - 1]:
                end -= 1
            return end, closing
    return end, ""


def _minimal_opencode(body: list[str]) -> Turn:
    """Nothing marks where a tool's output ends, so after a tool only the last paragraph is trusted."""
    end, closing = _closing_line(body)
    start = next((at for at in range(end - 1, -1, -1) if body[at].startswith(("› ", "▣"))), 0)
    rows = body[start:end]
    if not _DURATION.search(closing):
        return Turn("tool" if closing else "echo", rows, start)
    if any(row.startswith(_OPENCODE_TOOLS) for row in rows) and "" in rows:
        rows = rows[len(rows) - rows[::-1].index("") :]
    is_tool = bool(rows) and rows[0].startswith(_OPENCODE_TOOLS)
    return Turn("tool" if is_tool else "answer", [row.removeprefix("› ") for row in rows], start, ended=True)
