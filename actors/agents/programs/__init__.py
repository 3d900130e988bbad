"""What is known of each built-in agent program: how it starts, and how its screen is laid out."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["echo", "answer", "tool", "notice", "spinner", "end", "noise"]
"""What a block of rows in a transcript is."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Program:
    name: str
    title: str
    executable: str
    package: str
    login: str
    interrupt_keys: tuple[str, ...] = ("Escape",)
    paste_delay_ms: int = 100
    """The wait between a paste and its Enter."""
    trust_takes_keys: bool = True
    """Whether a key pressed at the folder-trust dialog reaches that dialog alone."""
    trust_env: tuple[tuple[str, str], ...] = ()
    """Trusts the workspace for one launch."""

    bypass_args: tuple[str, ...] = ()
    ask_args: tuple[str, ...] = ()
    skips_prompts: re.Pattern[str]
    """Finds, in arguments joined by spaces, one that approves without asking."""

    traces: tuple[str, ...]
    """Beginnings of rows that only this program draws, and that outlast its input box."""
    farewell: str
    """The beginning of a row that it prints only as it exits."""
    busy: re.Pattern[str]
    """In the status rows, while a turn runs."""
    placeholder: re.Pattern[str]
    """A hint in an empty input box."""
    glyphs: dict[str, Kind]
    """What a character in the first column opens."""
    breaks_after: str = ""
    """Where, other than at a space, it wraps a line."""

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"


_CLAUDE = Program(
    name="claude",
    title="Claude Code",
    executable="claude",
    package="@anthropic-ai/claude-code",
    login="run `claude` and enter /login",
    bypass_args=("--dangerously-skip-permissions",),
    ask_args=("--permission-mode", "manual"),
    skips_prompts=re.compile(
        r"(?<!\S)--(dangerously-skip-permissions|permission-mode[= ](bypassPermissions|auto|dontAsk))(?!\S)"
    ),
    traces=("Resume this session with:", "⏸ manual mode", "⏸ plan mode", "⏵⏵ ", "tab to amend", "▐▛███"),
    farewell="Resume this session with:",
    busy=re.compile(r"esc to i|· esc(?: to?)? ?…"),
    placeholder=re.compile(
        r'Try ".*|Once fixed, send a message|Send a message to try again|Press up to edit queued.*'
    ),
    glyphs={
        "❯": "echo",
        **dict.fromkeys("●⏺•", "answer"),
        "∷": "notice",
        **dict.fromkeys("·✢✳✶✻✽*", "spinner"),
    },
)

_CODEX = Program(
    name="codex",
    title="Codex",
    executable="codex",
    package="@openai/codex",
    login="run `codex login`",
    paste_delay_ms=200,
    bypass_args=("--dangerously-bypass-approvals-and-sandbox",),
    ask_args=("--ask-for-approval", "on-request", "--sandbox", "read-only"),
    skips_prompts=re.compile(
        r"(?<!\S)(--dangerously-bypass-approvals-and-sandbox|--yolo|--full-auto|--approve-for-me"
        r"|(-a|--ask-for-approval)[= ]?never|(-s|--sandbox)[= ]?danger-full-access"
        r"|(--config=)?approval_policy ?= ?['\"]?never['\"]?)(?!\S)"
    ),
    traces=("To continue this session, run", "› Ask Codex", "✔ You approved codex", "← for agents"),
    farewell="To continue this session",
    busy=re.compile(r"esc to i"),
    placeholder=re.compile(
        r"Ask Codex to do anything|Ask a follow-up question|Explain this codebase|Summarize recent commits"
        r"|.*(?:\{feature\}|@filename).*|Run /review on my current changes|Use /skills to list.*"
    ),
    glyphs={
        "›": "echo",
        "•": "answer",
        "◦": "spinner",
        "■": "notice",
        "▸": "end",
        **dict.fromkeys("✔✗", "tool"),
    },
    breaks_after="/-|",
)

_GEMINI = Program(
    name="gemini",
    title="Gemini CLI",
    executable="gemini",
    package="@google/gemini-cli",
    login="run `gemini` and enter /auth",
    paste_delay_ms=800,
    # It works on behind the dialog, and the same key approves a command that is waiting there.
    trust_takes_keys=False,
    trust_env=(("GEMINI_CLI_TRUST_WORKSPACE", "true"),),
    bypass_args=("--approval-mode=yolo",),
    ask_args=("--approval-mode=default",),
    skips_prompts=re.compile(r"(?<!\S)(-y|--yolo|--approval-mode[= ]yolo)(?!\S)"),
    traces=(
        "│  Interaction Summary",
        "│  To resume this session: gemini",
        "workspace (/directory)",
        *(f"│ {mark}  " for mark in "✓⊶⊷"),
    ),
    farewell="│  To resume this session",
    # "Shell awaiting" takes the spinner's place whenever a command has been quiet for a while.
    busy=re.compile(r"\(esc to c|^ [⠀-⣿] |^\? for shortcuts\S|Retrying in|! Shell awaiting", re.MULTILINE),
    placeholder=re.compile(r"Type your message.*"),
    glyphs={"✦": "answer", "✕": "notice", "ℹ": "notice", **dict.fromkeys("╭│╰", "tool")},
)

_OPENCODE = Program(
    name="opencode",
    title="OpenCode",
    executable="opencode",
    package="opencode-ai",
    login="run `opencode auth login`",
    interrupt_keys=("Escape", "Escape"),
    skips_prompts=re.compile(r"(?<!\S)--(auto|yolo|dangerously-skip-permissions)(?!\S)"),
    traces=("Continue  opencode ", "╹▀▀", "▣ ", "┃  △ Permission"),
    farewell="  Continue  opencode ",
    busy=re.compile(r"esc (?:interrupt|again)|[■⬝]|retrying in"),
    placeholder=re.compile(r"Ask anything(?:\.\.\.|…).*"),
    glyphs={},
    breaks_after="/-([{.?",
)

PROGRAMS: dict[str, Program] = {program.name: program for program in (_CLAUDE, _CODEX, _GEMINI, _OPENCODE)}
