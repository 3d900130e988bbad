"""`segue watch`. The trace is read in small pieces between frames, and every call runs on a thread."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.theme import Theme
from textual.widgets import Footer

from ....actors.engine.summary import QuestionSummary
from ....actors.errors import SegueError
from ....actors.operations.report.offers import current_summary
from ....actors.operations.run.steering import steer
from ....actors.operations.terminals.probe import TerminalProbe
from ....actors.policy.command_lines import TAKES_NO_TEXT
from ....actors.protocol.commands import Answer, Approve, Command, Deny
from ....actors.store.runs import is_live, own_folder
from ...output import harmless
from ..history.tracks import History
from ..phrasing import clock, last_lines
from ..status.questions import asker
from ..status.warnings import Raised, raised_in
from ..text import one_line
from . import panels
from .changes import ChangeViews, change_in
from .cursor import Cursor
from .widgets import Details, Panel, Prompt

READING_S = 0.6
"""A key pressed this soon after a question came into view was meant for the one before."""
_POLL_S, _PLAY_S, _PEEK_S, _COMPARE_S = 0.25, 0.2, 3.0, 5.0
_STEPS_A_PIECE = 400
_TALL_ROWS = 36
_COMING_AND_GOING = ("approve", "deny", "answer", "next_question", "changes", "play")
_THEME = Theme(
    "segue",
    primary=panels.ACCENT,
    accent=panels.ACCENT,
    foreground="#e2e5ec",
    background="#12141b",
    surface="#12141b",
    panel="#1c202b",
    warning=panels.COLOURS["wait"],
)


class Peek(NamedTuple):
    task: str
    seq: int
    """The trace's last step when the screen was asked for."""
    text: str


class Finished(Message):
    """Brings a thread's result back, as something to do."""

    def __init__(self, then: Callable[[], None]) -> None:
        super().__init__()
        self.then = then


class WatchApp(App[SegueError]):
    CSS_PATH = "data/watch.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        Binding("a", "approve", "Approve"),
        Binding("d", "deny", "Deny"),
        Binding("t", "answer", "Type"),
        Binding("n", "next_question", "Next"),
        Binding("c", "changes", "Diff"),
        Binding("w", "warnings", show=False),
        Binding("down,j", "pick(1)", "Task", key_display="↑↓"),
        Binding("up,k", "pick(-1)", show=False),
        Binding("pagedown", "pick(15)", show=False),
        Binding("pageup", "pick(-15)", show=False),
        Binding("right,l", "step(1)", "Step", key_display="←→"),
        Binding("left,h", "step(-1)", show=False),
        Binding("full_stop", "nudge(1)", show=False),
        Binding("comma", "nudge(-1)", show=False),
        Binding("right_square_bracket", "scrub(0.05)", "Scrub", key_display="[]"),
        Binding("left_square_bracket", "scrub(-0.05)", show=False),
        Binding("home,g", "scrub(-2)", show=False),
        Binding("end,G", "scrub(2)", show=False),
        Binding("space", "play", "Play"),
        Binding("enter", "details", "More", key_display="⏎"),
        Binding("q,ctrl+c", "quit", "Quit"),
    ]

    def __init__(self, trace: Path) -> None:
        super().__init__()
        self.history = History(trace)
        self.history.advance(_STEPS_A_PIECE)
        self.cursor = Cursor(self.history)
        self.folder = own_folder(trace, self.history.ledger.header.environment)
        self.changes = ChangeViews(self.history, self._in_background)
        self.live = is_live(trace)
        self.caught_up = False
        self._playing = self._peeking = False
        self._peek: Peek | None = None
        self._shown: tuple[str | None, float] = (None, 0.0)
        self._sent: set[str] = set()
        self._of_branches: list[Raised] = []
        """What the repository shows now, and the trace cannot know."""
        self._keys: list[bool] = []
        drawings: dict[str, Callable[[int, int], list[Text]]] = {
            "heading": lambda _, cols: [panels.heading(self.cursor.view, self._state, cols)],
            "warnings": lambda _, __: [panels.warning_bar(self._warnings)],
            "scrub": lambda _, cols: [panels.scrub_bar(self.cursor.view, cols)],
            "position": lambda _, __: [panels.position(self.cursor.view)],
            "tasks": self._draw_tasks,
            "screen": lambda rows, cols: self._wrapped([self._screen()[1]], cols)[-rows:],
            "checks": lambda rows, _: self._checks(max(rows - 5, 0)),
            "inbox": self._draw_inbox,
            "story": lambda rows, cols: panels.story(self.cursor.view, rows, cols),
        }
        self._panels = {id: Panel(id, draw) for id, draw in drawings.items()}

    def compose(self) -> ComposeResult:
        yield self._panels["heading"]
        yield Horizontal(self._panels["scrub"], self._panels["position"], id="time")
        yield self._panels["warnings"]
        with Horizontal(id="middle"):
            yield self._panels["tasks"]
            yield Vertical(self._panels["screen"], self._panels["checks"])
        yield self._panels["inbox"]
        yield self._panels["story"]
        yield Footer()

    def on_mount(self) -> None:
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self._panels["checks"].border_title = "Checks"
        self.set_interval(_PLAY_S, self._play_on)
        self.set_interval(_PEEK_S, self._ask_for_screen)
        self.set_interval(_COMPARE_S, self._compare_branches)
        self._redraw()
        self._read_on()

    def on_resize(self) -> None:
        self.call_after_refresh(self._redraw)

    def _read_on(self) -> None:
        try:
            live, steps = is_live(self.history.trace), self.history.advance(_STEPS_A_PIECE)
        except SegueError as error:
            self.exit(error)
            return
        was_behind, self.caught_up = not self.caught_up, steps < _STEPS_A_PIECE
        if was_behind or live != self.live:
            self._compare_branches()
        if steps or live != self.live:
            self.live = live
            self._redraw()
        self.set_timer(_POLL_S if self.caught_up else 0.001, self._read_on)

    def _redraw(self) -> None:
        cursor = self.cursor
        cursor.settle()
        question, inbox = cursor.question, self._panels["inbox"]
        if (id := question and question.id) != self._shown[0]:
            self._shown = (id, time.monotonic())
        self.screen_stack[0].set_class(self.size.height >= _TALL_ROWS, "tall")
        self._panels["warnings"].display = bool(self._warnings)
        inbox.display = question is not None
        if question is not None:
            questions = cursor.view.questions
            place = f"{questions.index(question) + 1}/{len(questions)}"
            inbox.border_title = Text(f"Inbox {place} · {asker(question)} · {question.kind}")
            inbox.border_subtitle = self._why_not_answerable()
        self._panels["tasks"].border_title = f"Tasks {cursor.row + 1}/{len(cursor.rows)}"
        self._panels["screen"].border_title = Text(self._screen()[0])
        for panel in self._panels.values():
            panel.refresh()
        keys = [self.check_action(action, ()) for action in _COMING_AND_GOING]
        if keys != self._keys:
            self._keys = keys
            self.screen_stack[0].refresh_bindings()

    @property
    def _state(self) -> str:
        state = self.history.states.at(self.cursor.view.seq) or "running"
        unfinished = state in ("running", "waiting", "paused")
        return "stopped" if unfinished and self.cursor.at_end and self.caught_up and not self.live else state

    @property
    def _warnings(self) -> list[Raised]:
        return self.cursor.view.warnings + (self._of_branches if self.cursor.at_end else [])

    def _compare_branches(self) -> None:
        """Between frames, since it reads the ledger that they advance."""
        ledger = self.history.ledger
        if self.folder is None or not self.caught_up:
            return
        now = raised_in(current_summary(ledger, self.history.trace, self.live))
        found = [raised for raised in now if raised.warning not in ledger.overview.warnings]
        if found != self._of_branches:
            self._of_branches = found
            self._redraw()

    def _top_row(self, rows: int) -> int:
        return max(min(self.cursor.row - rows // 2, len(self.cursor.rows) - rows), 0)

    def _draw_tasks(self, rows: int, cols: int) -> list[Text]:
        cursor, top = self.cursor, self._top_row(rows)
        view, shown = cursor.view, cursor.rows[top : top + rows]
        counts = self.changes.counts
        return [panels.task_row(view, row, cursor.task, cols, counts(view.frame(row.task))) for row in shown]

    def _checks(self, output_rows: int) -> list[Text]:
        view, task = self.cursor.view, self.cursor.task
        return panels.checks(view, task, output_rows, self.changes.counts(view.frame(task)))

    def _draw_inbox(self, rows: int, cols: int) -> list[Text]:
        lines = (
            self._wrapped(panels.question_body(self.cursor.question), cols) if self.cursor.question else []
        )
        return (
            lines
            if len(lines) <= rows
            else [*lines[: rows - 1], Text("… Enter shows all of it", panels.ACCENT)]
        )

    def _wrapped(self, texts: list[Text], cols: int) -> list[Text]:
        return [line for text in texts for line in text.wrap(self.console, cols)]

    def _screen(self) -> tuple[str, Text]:
        view, task, peek = self.cursor.view, self.cursor.task, self._peek
        frame, track = view.frame(task), self.history.sightings[task]
        title = one_line(
            task
            + (f" · {frame.summary.agent} on {frame.summary.host}" if frame and frame.summary.host else "")
        )
        if peek and peek.task == task and self.cursor.at_end and peek.seq >= track.since(view.seq):
            return f"{title} · screen", panels.quoted(peek.text)
        if (seen := track.at(view.seq)) is None:
            return title, Text("No screen of it has been read by this step.", panels.SOFT)
        when = clock(self.history.moments[track.since(view.seq)].t)
        return f"{title} · {'said' if seen.exact else 'screen'} at {when}", panels.quoted(seen.text)

    def _in_background(self, work: Callable[[], Callable[[], None]]) -> None:
        """A daemon, so that a hung call cannot hold up quitting."""
        threading.Thread(target=lambda: self.post_message(Finished(work())), daemon=True).start()

    def on_finished(self, message: Finished) -> None:
        if self.screen_stack:  # It is empty once the person has quit.
            message.then()
            self._redraw()

    def _ask_for_screen(self) -> None:
        """A run reads a busy agent's screen only now and then, which is too seldom for one who watches."""
        task, seq = self.cursor.task, self.history.last.seq
        wanted = self.folder and self.cursor.at_end and self.caught_up and not self._peeking
        if not wanted or (probe := TerminalProbe.of(self.history.ledger, task)) is None:
            return

        def look() -> Callable[[], None]:
            text = probe.screen()
            return lambda: self._peeked(
                Peek(task, seq, last_lines(self.history.secrets.mask(text), 200)) if text else None
            )

        self._peeking = True
        self._in_background(look)

    def _peeked(self, peek: Peek | None) -> None:
        self._peek, self._peeking = peek, False

    def on_panel_pointed(self, event: Panel.Pointed) -> None:
        cols, rows = event.panel.content_size
        if event.panel.id == "tasks":
            self.cursor.pick(self.cursor.row + event.turn if event.turn else self._top_row(rows) + event.y)
        elif event.panel.id == "scrub" and not event.turn:
            self.cursor.go_to_share(event.x / max(cols - 1, 1))
        self._redraw()

    def action_pick(self, rows: int) -> None:
        self.cursor.pick(self.cursor.row + rows)
        self._redraw()

    def action_step(self, direction: int) -> None:
        self.cursor.step(direction)
        self._redraw()

    def action_nudge(self, steps: int) -> None:
        self.cursor.go(self.cursor.view.seq + steps)
        self._redraw()

    def action_scrub(self, share: float) -> None:
        self.cursor.scrub(share)
        self._redraw()

    def action_play(self) -> None:
        self._playing = not self._playing
        if self._playing and self.cursor.at_end:
            self.cursor.go(0)

    def _play_on(self) -> None:
        if self._playing:
            self.action_step(1)
            self._playing = not self.cursor.at_end

    def action_next_question(self) -> None:
        self.cursor.next_question()
        self._redraw()

    def action_details(self) -> None:
        cursor, (title, screen) = self.cursor, self._screen()
        asked = cursor.question and panels.question_body(cursor.question)
        parts = (asked or [], self._checks(200), [screen])
        self.push_screen(Details(title, [panels.joined(part) + Text("\n") for part in parts if part]))

    def action_changes(self) -> None:
        frame = self.cursor.view.frame(self.cursor.task)
        if frame is None or (change := change_in(frame)) is None:
            return
        title = one_line(f"{change.task} · {'its change' if frame.summary.commit else 'not accepted'}")

        def show(lines: list[Text]) -> None:
            if len(self.screen_stack) == 1:
                self.push_screen(Details(title, lines))

        self.changes.diff(change, show)

    def action_warnings(self) -> None:
        if warnings := self._warnings:
            self.push_screen(Details("Warnings", panels.warnings_in_full(warnings)))

    def _why_not_answerable(self) -> str:
        if self.folder is None:
            return "this trace can only be read"
        if not (self.cursor.at_end and self.caught_up):
            return "in the past: End returns to now"
        return "sending…" if self._shown[0] in self._sent else ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        question = self.cursor.question
        answerable = question is not None and not self._why_not_answerable()
        if action == "next_question":
            return len(self.cursor.view.questions) > 1
        if action == "changes":
            return self.folder is not None and bool(change_in(self.cursor.view.frame(self.cursor.task)))
        if action == "play":
            return not answerable
        if action not in ("approve", "deny", "answer"):
            return True
        if question is None or not answerable:
            return False
        takes_text = question.kind not in TAKES_NO_TEXT and not question.approvable
        return {"approve": question.approvable, "deny": question.deniable, "answer": takes_text}[action]

    def _question_seen(self) -> QuestionSummary | None:
        if time.monotonic() - self._shown[1] >= READING_S:
            return self.cursor.question
        self.notify("This question has only just come into view. Read it, then press again.", timeout=3)
        return None

    def action_approve(self) -> None:
        if (question := self._question_seen()) is None:
            return
        command, body = Approve(self._target(question), question.id), panels.question_body(question)
        cols, rows = self._panels["inbox"].content_size
        if min(len(self._wrapped(body[:1], cols)) + 2, len(self._wrapped(body, cols))) <= rows:
            self._send(question, command)
        else:  # The request, and the first line of its evidence, must have been in view.
            details = Details(f"Approve for {asker(question)}?", body, approvable=True)
            self.push_screen(details, lambda yes: self._send(question, command) if yes else None)

    def action_deny(self) -> None:
        if (question := self._question_seen()) is None:
            return
        target = self._target(question)
        if question.kind == "review":
            self._prompt(question, "What must change?", lambda text: Deny(target, question.id, text))
        else:
            self._send(question, Deny(target, question.id))

    def action_answer(self) -> None:
        if (question := self.cursor.question) is not None:
            self._prompt(
                question, f"Answer {asker(question)}", lambda text: Answer(self._target(question), text)
            )

    def _prompt(self, question: QuestionSummary, title: str, command: Callable[[str], Command]) -> None:
        prompt = Prompt(title, panels.quoted(question.text[:500]))
        self.push_screen(prompt, lambda text: self._send(question, command(text)) if text else None)

    def _target(self, question: QuestionSummary) -> str:
        """A task that is named like a question would be taken for it."""
        clashes = question.id in self.history.ledger.overview.tasks
        return question.tasks[0] if clashes and question.tasks else question.id

    def _send(self, question: QuestionSummary, command: Command) -> None:
        folder = self.folder
        assert folder is not None

        def send() -> Callable[[], None]:
            try:
                steer(folder, command)
            except SegueError as error:
                refusal = str(error)
                return lambda: self._refused(question, refusal)
            return lambda: self.notify(
                "Done." if self.live else "Saved. `segue resume` carries it out.", timeout=3
            )

        self._sent.add(question.id)
        self._in_background(send)
        self._redraw()

    def _refused(self, question: QuestionSummary, why: str) -> None:
        self._sent.discard(question.id)
        self.notify(harmless(why), severity="error", markup=False, timeout=30)


def watch_run(trace: Path) -> None:
    app = WatchApp(trace)
    if error := app.run():
        raise error
    if app.return_code:
        raise SystemExit(app.return_code)
