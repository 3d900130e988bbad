"""A Superset terminal: a shell, perhaps with a program in front of it, and the last hook event."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from . import facts
from .agents.frames import COLS, ROWS, hard_wrapped
from .context import WorldContext
from .superset.grammar import to_json

SCROLLBACK_ROWS = 1000
PROMPT = "❯ "

HookState = Literal["none", "starting", "working", "blocked", "idle", "exited"]
EndCause = Literal["crashed", "untrusted", "unresumed", "limited", "closed", "lost"]

_PRINTS_EXIT = re.compile(r"printf '(\w+)_%s=%s\\n' (\w+) \$\?")
_PRINTS_EXIT_IN_ANY_SHELL = re.compile(
    r"printf '(\w+)_%s=%\.0s%s%\.0s%\.0s\\n' (\w+) '\\' \$\? '\\' \$status"
)
_EXITS = re.compile(r"(?:^|; )exit(?: \d+)?$")


class Hook(NamedTuple):
    """What the agent's hooks last said."""

    state: HookState = "none"
    event: str | None = None
    wall_ms: int | None = None
    number: int = 0
    """Counts the events."""


@dataclass
class _Shell:
    is_fish: bool
    line: str = ""
    """Typed, and not yet entered."""
    typed_ahead: list[str] = field(default_factory=list[str])
    """Entered while a program was running."""
    last_exit: int = 0


class Occupant(Protocol):
    """An agent, from its launch on. It has the keyboard only while it is `running`."""

    running: bool

    @property
    def task(self) -> str: ...

    def frame(self) -> list[str] | None:
        """None when it prints among the shell's rows."""
        ...

    def transcript(self) -> str | None: ...

    def paste(self, text: str, submit: bool) -> None: ...

    def press(self, key: str) -> None: ...

    def settle(self, approve: bool) -> None: ...

    def end(self, cause: EndCause) -> None: ...


class Terminal:
    def __init__(self, context: WorldContext, workspace: str, purpose: str, fish: bool = False) -> None:
        self.context = context
        self.id = context.new_id(f"terminal:{workspace}:{purpose}")
        self.workspace = workspace
        self.created_wall_ms = context.schedule.wall_ms
        self.state: Literal["live", "exited", "gone"] = "live"
        self.agent: Occupant | None = None
        self.agent_name: str | None = None
        self.hook = Hook()
        self.is_setup = False
        self.takes_keys = True
        """Not after its host's service was away, until it has been read."""
        self.reads = 0
        self.rows: list[str] = []
        self.prompt: list[str] = [PROMPT]
        """The rows from the cursor's on. Empty while a program runs."""
        self.watchers: list[Callable[[], bool]] = []
        """Each is called after a change, until it returns True."""
        self._shell = _Shell(fish)
        self._replies: dict[int | None, str] = {}

    @property
    def task(self) -> str | None:
        return self.agent.task if self.agent else None

    def changed(self) -> None:
        self._replies.clear()
        self.context.snapshot_entries.pop(self.workspace, None)
        if self.watchers:
            self.watchers = [watcher for watcher in self.watchers if not watcher()]

    def report(self, state: HookState, event: str | None) -> None:
        self.hook = Hook(state, event, self.context.schedule.wall_ms, self.hook.number + 1)
        self.changed()

    def print(self, text: str) -> None:
        self.rows += hard_wrapped(text)
        del self.rows[: -(SCROLLBACK_ROWS + ROWS)]
        self.changed()

    def text(self, rows_max: int | None = None) -> str:
        rows = self.agent.frame() if self.agent and self.agent.running else None
        if rows is None:
            rows = self.rows + self.prompt
        if rows_max is not None:
            # The blank rows under the cursor count.
            rows = (rows + [""] * (ROWS - len(rows)))[-rows_max:]
        return "\n".join(rows).rstrip("\n")

    def read_reply(self, rows_max: int | None) -> str:
        self.takes_keys = True
        self.reads += 1
        reply = self._replies.get(rows_max)
        if reply is None:
            screen = {"terminalId": self.id, "cols": COLS, "rows": ROWS, "text": self.text(rows_max)}
            reply = self._replies[rows_max] = to_json(screen)
        return reply

    def send(self, text: str, submit: bool) -> None:
        if self.agent and self.agent.running:
            self.agent.paste(text, submit)
            return
        into = "setup" if self.is_setup else "shell"
        self.context.facts.append(facts.TextTyped(self.context.now_ms, self.task, self.id, text, into))
        self._shell.line += text
        if submit:
            line, self._shell.line = self._shell.line, ""
            self.run(line)

    def press(self, key: str) -> None:
        if self.agent and self.agent.running:
            self.agent.press(key)
        elif key == "enter":
            self.send("", submit=True)
        elif len(key) == 1:
            self.send(key, submit=False)

    def run(self, line: str) -> None:
        """The shell knows `exit` and the line that prints an exit code. All else is not found."""
        if not self.prompt:
            self._shell.typed_ahead.append(line)
            self.print(line)
            return
        self.start_program(line)
        if _EXITS.search(line):
            self.state = "exited"
            self.changed()
        elif self._shell.is_fish and _PRINTS_EXIT.fullmatch(line):
            self.finish_program(self._shell.last_exit, "fish: $? is not the exit status.")
        elif printing := _PRINTS_EXIT.fullmatch(line) or _PRINTS_EXIT_IN_ANY_SHELL.fullmatch(line):
            self.finish_program(0, f"{printing[1]}_{printing[2]}={self._shell.last_exit}")
        elif line.strip():
            self.finish_program(127, f"bash: {line.split()[0]}: command not found")
        else:
            self.finish_program(self._shell.last_exit)

    def start_program(self, line: str) -> None:
        self.prompt = []
        self.print(PROMPT + line.replace("\n", "\n> "))

    def finish_program(self, code: int, last_words: str = "") -> None:
        self._shell.last_exit = code
        self.prompt = [PROMPT]
        if last_words:
            self.print(last_words)
        self.changed()
        while self._shell.typed_ahead and self.state == "live":
            self.run(self._shell.typed_ahead.pop(0))

    def outlive_service(self) -> None:
        self.takes_keys = False
        if self.state == "exited":
            self.state = "gone"
        self.changed()

    def dispose(self, cause: Literal["closed", "lost"]) -> None:
        if self.state == "gone":
            return
        self.state = "gone"
        if cause == "closed":
            self.context.facts.append(facts.TerminalClosed(self.context.now_ms, self.task, self.id))
        if self.agent:
            self.agent.end(cause)
            self.report("exited", None)
        self.changed()
