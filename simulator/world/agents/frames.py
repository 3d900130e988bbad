"""How the scripted agents' screens look: the layouts of Claude Code and Codex, at Superset's size.

Both draw on the alternate screen, so only the last rows of the conversation exist.
"""

import textwrap
from functools import lru_cache
from typing import Literal, NamedTuple

COLS = 120
ROWS = 32
SUGGESTION = "commit this"

Program = Literal["claude", "codex", "plain"]
BlockKind = Literal["user", "answer", "tool", "notice", "status"]
Block = tuple[BlockKind, str]

_RULE = "─" * COLS
_DASHES = "╌" * COLS
_PREFIXES: dict[Program, dict[BlockKind, str]] = {
    "claude": {"user": "❯ ", "answer": "● ", "tool": "  ", "notice": "  ⎿  ", "status": ""},
    "codex": {"user": "› ", "answer": "• ", "tool": "• ", "notice": "■ ", "status": ""},
}
_BANNERS: dict[Program, tuple[str, ...]] = {
    "claude": (" ▐▛███▛█   Claude Code", "▝▜██████▀  Scripted model", " ▝▝   ▝▝   ~/shop"),
    "codex": ("", "  >_ OpenAI Codex (v0.177.3)", "     ~/shop"),
}
_DRAFT_CHARS_MAX = 800
_CODEX_COMMAND_ROWS_MAX = 18

INTERRUPTED: dict[Program, Block] = {
    "claude": ("notice", "Interrupted · What should Claude do instead?"),
    "codex": ("notice", "Conversation interrupted - use /feedback if something went wrong"),
    "plain": ("notice", "interrupted"),
}
LOGGED_OUT: dict[Program, Block] = {
    "claude": ("notice", "Invalid API key · Fix external API key"),
    "codex": ("notice", "unexpected status 401 Unauthorized: Incorrect API key provided."),
}
CONTEXT_FULL: dict[Program, Block] = {
    "claude": ("notice", "Context limit reached · /clear to continue"),
    "codex": ("notice", "Codex ran out of room in the model's context window. Start a new thread."),
}
SUBAGENT_STARTED: dict[Program, Block] = {
    "claude": ("answer", "Agent(Do the work)\n⎿  Backgrounded agent (↓ to manage)"),
    "codex": ("tool", "Started `/root/helper`"),
}
SUBAGENT_ENDED: dict[Program, Block] = {
    "claude": ("answer", 'Agent "Do the work" finished · 12s'),
    "codex": ("tool", "Completed `/root/helper`"),
}
COMMAND_ENDED: dict[Program, Block] = {
    "claude": ("answer", 'Background command "Run the tests" completed (exit code 0)'),
    "codex": ("tool", "Ran make test\n└ (no output)"),
}
AWAITS_SUBAGENT: dict[Program, Block] = {
    "claude": ("status", "✻ Waiting for 1 background agent to finish"),
    "codex": ("status", "  Worked for 9s • 08:54"),
}
TURN_OVER: dict[Program, Block] = {
    "claude": ("status", "✻ Worked for 9s · done 8:54 AM"),
    "codex": ("status", "  Worked for 9s • 08:54"),
}


class View(NamedTuple):
    """All that shows besides the conversation."""

    phase: Literal["idle", "thinking", "streaming"] = "idle"
    draft: str = ""
    resets_at: str | None = None
    """Claude's footer at a usage limit."""
    commands: int = 0
    """How many run in the background."""
    limit_menu: bool = False
    suggestion: Literal["", "hinted", "bare"] = ""
    """With "bare", the footer is the same as under a draft, as it is when prompts are bypassed."""


def clock_time(program: Program, wall_ms: int) -> str:
    hour, minute = divmod(wall_ms // 60_000 % (24 * 60), 60)
    half = "am" if hour < 12 else "pm"
    return f"{hour % 12 or 12}:{minute:02}{half if program == 'claude' else ' ' + half.upper()}"


def limit_notice(program: Program, resets_at: str) -> list[Block]:
    if program == "codex":
        return [("notice", f"You’ve hit your usage limit. Upgrade to Pro, or try again at {resets_at}.")]
    return [
        ("notice", f"You've hit your limit · resets {resets_at} (UTC)"),
        ("status", f"∷ Usage limit reached · set to continue automatically at {resets_at}"),
    ]


def conversation(program: Program, blocks: list[Block], view: View) -> list[str]:
    foot = _claude_foot(view) if program == "claude" else _codex_foot(view)
    body = _last_rows(program, blocks, ROWS - len(foot))
    return [*body, *[""] * (ROWS - len(foot) - len(body)), *foot]


def permission(program: Program, blocks: list[Block], command: str, choice: int) -> list[str]:
    dialog = (
        _claude_permission(command, choice) if program == "claude" else _codex_permission(command, choice)
    )
    return [*_last_rows(program, blocks, ROWS - len(dialog)), *dialog][-ROWS:]


def trust(program: Program, path: str, choice: int) -> list[str]:
    if program == "claude":
        return [
            *("", _RULE, " Trust this folder?", "", f" {path}", ""),
            *(" Files here can run code without asking. Learn more", ""),
            *_menu(" ❯ ", ("No, exit", "Yes, I trust this folder"), choice),
            *("", " enter to confirm · esc to cancel"),
        ]
    return [
        *("", "  Folder access", f"  {path}", ""),
        *("  Trust this folder? Codex can read, edit, and run files here.", ""),
        *_menu("› ", ("1. Trust and continue", "2. Back to Agent Command Center"), choice),
        *("", "  enter continue · esc back · ^c quit"),
    ]


def hard_wrapped(text: str) -> list[str]:
    """As a terminal breaks lines: at the last column, in mid-word."""
    return [line[at : at + COLS] for line in text.split("\n") for at in range(0, len(line) or 1, COLS)]


def _menu(pointer: str, labels: tuple[str, ...], choice: int) -> list[str]:
    return [(pointer if at == choice else " " * len(pointer)) + label for at, label in enumerate(labels)]


def _last_rows(program: Program, blocks: list[Block], count: int) -> list[str]:
    rows: list[str] = []
    for block in reversed(blocks):
        if len(rows) >= count:
            break
        rows[:0] = _block_rows(program, block)
    rows[:0] = _BANNERS[program]
    return rows[-count:] if count > 0 else []


@lru_cache(maxsize=1024)
def _block_rows(program: Program, block: Block) -> tuple[str, ...]:
    kind, text = block
    rows = [row for line in text.rsplit("\n", ROWS + 1)[-ROWS - 1 :] for row in _word_wrapped(line, COLS - 5)]
    gap = () if (program, kind) == ("claude", "notice") else ("",)
    return (*gap, _PREFIXES[program][kind] + rows[0], *(row and "  " + row for row in rows[1:]))


@lru_cache(maxsize=4096)
def _word_wrapped(line: str, width: int) -> list[str]:
    return [line] if len(line) <= width else textwrap.wrap(line, width, break_on_hyphens=False) or [""]


def _box(pointer: str, draft: str, pasted: str, empty: str) -> list[str]:
    if len(draft) > _DRAFT_CHARS_MAX or "\n" in draft:
        return [pointer + pasted]
    rows = _word_wrapped(draft or empty, COLS - 5)
    return [pointer + rows[0], *("  " + row for row in rows[1:])]


def _claude_foot(view: View) -> list[str]:
    foot = ["", "· Cooking…"] if view.phase == "thinking" else []
    if view.limit_menu:
        options = _menu(" ❯ ", ("1. Stop and wait for limit to reset", "2. Upgrade your plan"), 0)
        return ["", _RULE, " What do you want to do?", "", *options, "", " enter to confirm · esc to cancel"]
    foot += [
        "",
        _RULE,
        *_box("❯ ", view.draft, "[Pasted text #1]", SUGGESTION * bool(view.suggestion)),
        _RULE,
    ]
    if view.resets_at:
        foot.append(f"  ⚠ Usage limit reached · limit resets {view.resets_at}")
        foot.append(f"    Continuing automatically at {view.resets_at} · esc to cancel")
    hint = "? for shortcuts" if view.phase == "idle" else "esc to interrupt"
    if view.commands and view.phase == "idle":
        hint = f"{view.commands} shell · ↓ to manage"
    elif view.phase == "idle" and (view.draft or view.suggestion == "bare"):
        return [*foot, "  ⏸ manual mode on"]
    return [*foot, f"  ⏸ manual mode on · {hint} · ← for agents"]


def _codex_foot(view: View) -> list[str]:
    foot = ["", "◦ Working (3s • esc to interrupt)"] if view.phase == "thinking" else []
    if view.commands and view.phase == "idle":
        foot += ["", f"  {view.commands} background terminal running · /ps to view · /stop to close"]
    box = _box("› ", view.draft, f"[Pasted Content {len(view.draft)} chars]", "Ask Codex to do anything")
    hint = "esc to interrupt" if view.phase == "streaming" else "? for shortcuts"
    return [*foot, "", _RULE, *box, _RULE, "  Scripted default · ~/shop", f"  ← for agents · {hint}"]


def _command_rows(command: str) -> list[str]:
    return [row for line in command.split("\n") for row in _word_wrapped(line, COLS - 5)]


def _claude_permission(command: str, choice: int) -> list[str]:
    """A tall command pushes its own beginning off the top."""
    rows = _command_rows(command)
    shown = [f" {rows[0]}"] if len(rows) == 1 else [f" │ {row}" for row in rows]
    labels = (
        "1. Yes",
        f"2. Yes, and don’t ask again for: {command.split()[0]} *",
        "3. Yes, and switch to auto mode · auto mode handles these prompts for you",
        "4. No",
    )
    return [
        *("", _RULE, " Bash command", " Run a command", _DASHES, *shown, _DASHES, " Do you want to proceed?"),
        *_menu(" ❯ ", labels, choice),
        *("", " tab to amend · esc to cancel"),
    ]


def _codex_permission(command: str, choice: int) -> list[str]:
    rows = _command_rows(command)
    if len(rows) > _CODEX_COMMAND_ROWS_MAX:
        rows = [*rows[:_CODEX_COMMAND_ROWS_MAX], f"[… {len(rows)} lines] ^a view all"]
    labels = (
        "1. Yes, proceed (y)",
        f"2. Yes, and don't ask again for commands that start with `{command.split()[0]}` (p)",
        "3. No, and tell Codex what to do differently (esc)",
    )
    return [
        *("", "  Would you like to run the following command?", "", "  Environment: local", ""),
        *("  Reason: Run a command?", "", f"  $ {rows[0]}", *(f"  {row}" for row in rows[1:]), ""),
        *_menu("› ", labels, choice),
        *("", "  Press enter to confirm or esc to cancel"),
    ]
