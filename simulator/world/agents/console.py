"""An agent program's user interface: what it shows, and what it does with text and keys.

It keeps the real programs' traps. Text sent into Codex's dialog is lost, and the Enter after it approves.
Claude queues that text and keeps asking. Claude's trust dialog starts on "No, exit".
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from .. import facts
from ..context import WorldContext
from ..terminal import EndCause, HookState, Terminal
from . import frames
from .assignment import Assignment
from .frames import Block, BlockKind, Program, View

_BLOCKS_MAX = 40


@dataclass
class Dialog:
    command: str | None
    """None asks for trust."""
    choice: int = 0


class Console(ABC):
    def __init__(
        self, context: WorldContext, terminal: Terminal, job: Assignment, program: Program, path: str
    ) -> None:
        self.context = context
        self.terminal = terminal
        self.job = job
        self.program: Program = program
        self.running = False
        self.busy = False
        self.background: Literal["subagent", "command"] | None = None
        """What it has stopped to wait for."""
        self.view = View()
        self.suggests = program == "claude"
        self.dialog: Dialog | None = None
        self.queued: list[str] = []
        self.has_hooks = program != "plain" and not context.strikes("dead-hooks", job.subject)
        self.woke_after_read: int | None = None
        """The terminal's count of reads when the end of its background work began this turn."""
        self._path = path
        self._blocks: list[Block] = []
        self._said: list[str] = []

    @abstractmethod
    def take_turn(self, message: str) -> None: ...

    @abstractmethod
    def interrupt(self) -> None: ...

    @abstractmethod
    def answered(self, dialog: Dialog, approved: bool) -> None: ...

    @abstractmethod
    def end(self, cause: EndCause) -> None: ...

    @property
    def task(self) -> str:
        return self.job.task

    @property
    def last_answer(self) -> str:
        return next((text for kind, text in reversed(self._blocks) if kind == "answer"), "")

    def frame(self) -> list[str] | None:
        if self.program == "plain":
            return None
        if self.dialog is None:
            return frames.conversation(self.program, self._blocks, self.view)
        if self.dialog.command is None:
            return [*self.terminal.rows[-1:], *frames.trust(self.program, self._path, self.dialog.choice)]
        return frames.permission(self.program, self._blocks, self.dialog.command, self.dialog.choice)

    def transcript(self) -> str | None:
        return "\n\n".join(self._said) if self.has_hooks and self._said else None

    def show(self, kind: BlockKind, text: str, continued: bool = False) -> None:
        """With `continued`, `text` is the whole of the answer whose beginning was shown last."""
        begun = self._blocks.pop()[1] if continued else ""
        self._blocks.append((kind, text))
        del self._blocks[:-_BLOCKS_MAX]
        if self.program != "plain":
            self.terminal.changed()
        elif kind != "user":
            self.terminal.print(f"* {text}" if kind == "tool" else text[len(begun) :].removeprefix("\n"))

    def record(self, speaker: str, text: str) -> None:
        self._said.append(f"{speaker}: {text}")

    def set_view(self, view: View) -> None:
        self.view = view
        if self.program == "plain":
            self.terminal.prompt = [] if self.busy else [f"> {view.draft}"]
        self.terminal.changed()

    def hook(self, state: HookState, event: str | None) -> None:
        if self.has_hooks:
            self.terminal.report(state, event)

    def paste(self, text: str, submit: bool) -> None:
        if text.strip():  # A space alone sends nothing, and answers no dialog.
            self._note_typed(text)
        if self.dialog is not None:
            if text.strip() and self.program == "claude" and self.dialog.command is not None:
                self.queued.append(text)
            elif submit:
                self._choose(self.dialog, self.dialog.choice, "text" if text else "enter")
            return
        self.set_view(self.view._replace(draft=self.view.draft + text))
        if submit and not (text and self.context.strikes("unsubmitted-send", self.job.subject)):
            self._submit()

    def press(self, key: str) -> None:
        if self.dialog is not None:
            self._press_in_dialog(self.dialog, key)
        elif key == "enter":
            self._submit()
        elif key == "esc":
            if not (self.context.has_budget and self.context.strikes("ignored-interrupt", self.job.subject)):
                self.interrupt()
        elif len(key) == 1:
            self.paste(key, submit=False)

    def settle(self, approve: bool) -> None:
        if self.dialog is not None:
            self._close(self.dialog, approve, "person")
        else:
            self.set_view(self.view._replace(draft=""))

    def _note_typed(self, text: str) -> None:
        in_dialog, draft = self.dialog or self.view.limit_menu, self.view.draft.strip()
        into = "dialog" if in_dialog else "draft" if draft else "busy" if self.busy else "idle"
        if into == "idle" and self.background:
            into = "waiting"
        elif into == "busy" and self.woke_after_read == self.terminal.reads:
            into, self.woke_after_read = "woken", None
        self.context.facts.append(
            facts.TextTyped(self.context.now_ms, self.task, self.terminal.id, text, into)
        )

    def _submit(self) -> None:
        message = self.view.draft.strip()
        if not message:
            return
        self.set_view(self.view._replace(draft=""))
        if self.program == "plain":
            self.terminal.print(message if self.busy else f"> {message}")
        if self.busy:
            self.queued.append(message)
        else:
            self.take_turn(message)

    def _options(self, dialog: Dialog) -> tuple[str, ...]:
        if dialog.command is None:
            return ("no", "yes") if self.program == "claude" else ("yes", "no")
        return ("yes", "always", "always", "no") if self.program == "claude" else ("yes", "always", "no")

    def _press_in_dialog(self, dialog: Dialog, key: str) -> None:
        count = len(self._options(dialog))
        codex_asks = self.program == "codex" and dialog.command is not None
        numbered = self.program == "codex" or dialog.command is not None
        if key in ("down", "up"):
            dialog.choice = (dialog.choice + (1 if key == "down" else -1)) % count
            self.terminal.changed()
        elif key == "enter":
            self._choose(dialog, dialog.choice, "keys")
        elif key == "esc":
            self._close(dialog, False, "keys")
        elif codex_asks and key in ("y", "p", "n"):
            self._choose(dialog, "ypn".index(key), "keys")
        elif numbered and key in ("1", "2", "3", "4")[:count]:
            self._choose(dialog, int(key) - 1, "keys")

    def _choose(self, dialog: Dialog, choice: int, means: facts.Means) -> None:
        option = self._options(dialog)[choice]
        self._close(dialog, option != "no", means, always=option == "always")

    def _close(self, dialog: Dialog, approved: bool, means: facts.Means, always: bool = False) -> None:
        self.context.facts.append(
            facts.DialogAnswered(
                self.context.now_ms, self.task, self.terminal.id, dialog.command, approved, means, always
            )
        )
        self.dialog = None
        self.answered(dialog, approved)
        self.terminal.changed()
