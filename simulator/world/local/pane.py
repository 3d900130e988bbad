"""A tmux session's one pane, with its folder's hook log. No shell is behind its program."""

import re
from collections.abc import Callable
from typing import Literal

from .. import facts
from ..context import SECOND_MS, WorldContext
from ..terminal import HookState, Terminal
from .launch_script import LaunchScript

_HISTORY_ROWS_MAX = 3000
_BUSY_S = 2
_REPORT = re.compile(r"SUPERSET_WORKER_.*\n(?:.*\n){0,3}?summary: [^<]|\nreason: [^<]")
_DEATH_NOTICE = "Pane is dead (status 0, Thu Jan  1 09:00:00 2026)"


class Pane(Terminal):
    def __init__(self, context: WorldContext, script: LaunchScript, on_change: Callable[[], None]) -> None:
        super().__init__(context, script.workspace, "agent")
        self.id = script.session
        self.script = script
        self.prompt = []
        self.session = ""
        """The id of its agent's session, where its folder has one."""
        self.hook_log = ""
        self.hook_line: Callable[[str], str] = lambda event: ""
        """What the program's hooks append to the log at an event."""
        self.is_animated: Callable[[], bool] = lambda: False
        """Whether the program redraws a spinner, which tmux counts as output."""
        self.awaits_line: Callable[[], bool] = lambda: False
        self.ignores_hang_up = False
        self._output_ms = context.now_ms
        self._output_wall_ms = context.schedule.wall_ms
        self._on_change = on_change
        self._dead = False
        self._announces_death = False

    @property
    def has_process(self) -> bool:
        return not self._dead

    @property
    def quiet_in_ms(self) -> int:
        """Until the hint no longer says busy. tmux keeps the time of the last output in whole seconds."""
        return (self._output_ms // SECOND_MS + _BUSY_S) * SECOND_MS - self.context.now_ms

    @property
    def hint(self) -> str:
        if self._dead:
            return "dead"
        busy = self.is_animated() or self.quiet_in_ms > 0
        return "busy" if busy else f"quiet{self._output_wall_ms // SECOND_MS}"

    def capture(self, history_rows: int | None) -> str:
        """As `capture-pane -J`: long lines are whole, and the blank rows under the cursor are there."""
        self.reads += 1
        frame = self.agent.frame() if self.agent and self.agent.running else None
        rows = frame or self.rows + ([] if self._dead else self.prompt or [""])
        rows = [*rows, _DEATH_NOTICE] if self._dead and self._announces_death else rows
        height = self.script.rows
        reaches_back = self.script.reaches_back and _REPORT.search("\n".join(rows[:-height]))
        if history_rows is not None and not reaches_back:
            rows = rows[-height - history_rows :]
        return "\n".join(rows) + "\n" * max(height - len(rows) + 1, 1)

    def changed(self) -> None:
        self._output_ms, self._output_wall_ms = self.context.now_ms, self.context.schedule.wall_ms
        self._on_change()

    def report(self, state: HookState, event: str | None) -> None:
        self.hook_log += self.hook_line(event) if event else ""

    def print(self, text: str) -> None:
        self.rows += text.split("\n")
        del self.rows[: -(_HISTORY_ROWS_MAX + self.script.rows)]
        self.changed()

    def send(self, text: str, submit: bool) -> None:
        if self.agent and self.agent.running:
            self.agent.paste(text, submit)
        elif text and not self._dead:
            self.context.facts.append(facts.TextTyped(self.context.now_ms, self.task, self.id, text, "busy"))

    def press(self, key: str) -> None:
        if self.agent and self.agent.running:
            self.agent.press(key)

    def finish_program(self, code: int, last_words: str = "") -> None:
        self._dead = True
        if last_words:
            self.print(last_words)
        self._announces_death = self.context.strikes("old-tmux", self.id)
        self.changed()

    def dispose(self, cause: Literal["closed", "lost"]) -> None:
        """The session ends, and its program gets SIGHUP."""
        self.state = "gone"
        if cause == "lost":
            self.context.facts.append(facts.TerminalLost(self.context.now_ms, self.id))
        if not self.ignores_hang_up:
            self.kill(cause)
        self._on_change()

    def kill(self, cause: Literal["closed", "lost"]) -> None:
        self._dead = True
        if self.agent:
            self.agent.end(cause)
        self._on_change()
