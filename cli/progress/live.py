"""Progress as a table that is redrawn in place, with what is worth keeping printed above it."""

import os
import signal
import sys
import time
from collections import deque

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import TaskSummary, open_questions, state_of, summarize_task
from ...actors.engine.usage_summary import usage_so_far
from ...actors.protocol.coordinator_events import ItemsAdded, PlanAmended, UsageCounted
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR, WORKER_PREFIX
from ...actors.store.folder import RunFolder
from ..output import harmless
from ..views.status.printing import note_shown
from ..views.status.usage import usage_against
from .board import Heading, draw
from .changes import notes_on
from .plain import REFRESH_S, Progress


class LiveProgress(Progress):
    """To be entered on the main thread."""

    def __init__(self, folder: RunFolder) -> None:
        super().__init__()
        self._folder = folder
        self._stale: set[str] | None = None
        """The tasks that have changed since the last tick. None is all of them."""
        self._due = 0.0
        self._updates: deque[tuple[Heading, list[TaskSummary], bool]] = deque()
        # The rest belongs to the writing thread.
        self._heading: Heading | None = None
        self._tasks: dict[str, TaskSummary] = {}
        self._drawn: Text | None = None
        self._live = _new_live()
        self._suspended = False

    def __enter__(self) -> Progress:
        self._before = signal.signal(signal.SIGTSTP, self._suspend)
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        signal.signal(signal.SIGTSTP, self._before)

    def _suspend(self, *_: object) -> None:
        """After Ctrl-Z the shell writes below the table, and redrawing in place would erase that."""
        self._suspended = True
        signal.signal(signal.SIGTSTP, self._before)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, self._suspend)

    def observe(self, step: Step, ledger: Ledger) -> None:
        super().observe(step, ledger)
        jobs = ledger.overview.jobs
        if self._stale is None or not step.events:
            return
        if step.actor.startswith(WORKER_PREFIX):
            self._stale.add(jobs[step.actor.removeprefix(WORKER_PREFIX)].task)
        for event in step.events if step.actor == COORDINATOR else ():
            if isinstance(event, PlanAmended | ItemsAdded):
                self._stale = None
                return
            job = jobs.get(getattr(event.spent if isinstance(event, UsageCounted) else event, "job", ""))
            self._stale.add(job.task if job else getattr(event, "task", ""))

    def tick(self, ledger: Ledger) -> None:
        # While the terminal takes no output, changes gather in `_stale` and not in the queue.
        if self._updates or time.monotonic() < self._due:
            return
        run, stale = ledger.overview, self._stale
        self._due, self._stale = time.monotonic() + REFRESH_S / 2, set()
        rows = run.tasks.values() if stale is None else [run.tasks[id] for id in stale if id in run.tasks]
        questions = open_questions(ledger)
        state, started_ms = state_of(ledger, live=True), ledger.header.started_ms
        usage = usage_against(usage_so_far(run), run.plan.budget)
        heading = Heading(
            run.environment.run, state, started_ms, questions, notes_on(ledger), tuple(run.warnings), usage
        )
        self._updates.append((heading, [summarize_task(ledger, row, "") for row in rows], stale is None))

    def _wants(self, notable: bool) -> bool:
        return notable

    def _write(self, lines: list[str], last: bool) -> None:
        if self._updates:
            self._heading, tasks, whole = self._updates.popleft()
            self._tasks = ({} if whole else self._tasks) | {task.id: task for task in tasks}
        if self._suspended:
            self._suspended, self._live = False, _new_live()
        drawing = not last and _in_foreground()
        if not drawing:
            self._live.stop()
        if lines:
            self._live.console.print(Text(harmless("\n".join(lines))), soft_wrap=True)
        if drawing and self._heading is not None:
            self._draw(self._heading)

    def _draw(self, heading: Heading) -> None:
        cols, rows = self._live.console.size
        frame = draw(heading, self._tasks.values(), cols, rows - 1, time.time_ns() // 1_000_000)
        text = Text("\n", no_wrap=True, overflow="ellipsis").join(frame.lines)
        if not self._live.is_started:
            self._drawn = None
            self._live.start()
            self._live.console.show_cursor()  # Or Ctrl-Z and `kill -9` would leave the shell without one.
        if text != self._drawn:
            self._drawn = text
            self._live.update(text, refresh=True)
            note_shown(self._folder, frame.shown)


def _new_live() -> Live:
    return Live(
        console=Console(stderr=True, highlight=False, markup=False, emoji=False),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        vertical_overflow="crop",
    )


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:
        return True
