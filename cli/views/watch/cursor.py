"""Where the person is looking: at which step, task and question. No widget is known here."""

from bisect import bisect_left, bisect_right

from ....actors.engine.summary import QuestionSummary
from ..history.tracks import History
from .lanes import rows_of
from .panels import View

_INTEREST = ("blocked", "running", "failed")


class Cursor:
    def __init__(self, history: History) -> None:
        self.history = history
        self._plan = history.ledger.overview.plan
        self.rows = rows_of(self._plan)
        self.task = self.rows[0].task
        self.question: QuestionSummary | None = None
        self._seq: int | None = None
        """None follows the end of the trace."""
        self._picked = False

    @property
    def at_end(self) -> bool:
        return self._seq is None

    @property
    def view(self) -> View:
        return View(self.history, self.history.last.seq if self._seq is None else self._seq)

    @property
    def row(self) -> int:
        return next((number for number, row in enumerate(self.rows) if row.task == self.task), 0)

    def settle(self) -> None:
        """After any change. A question stays in view for as long as it is open."""
        if (plan := self.history.ledger.overview.plan) is not self._plan:
            self._plan, self.rows = plan, rows_of(plan)
            self.task = self.rows[self.row].task
        view = self.view
        shown = self.question and self.question.id
        self.question = next(
            (each for each in view.questions if each.id == shown), next(iter(view.questions), None)
        )
        if not self._picked:
            self.task = self._of_interest(view)

    def _of_interest(self, view: View) -> str:
        named = [] if self.at_end else [line.task for line in self.history.moments[view.seq].lines]
        named += self.question.tasks if self.question else []
        if view.status(self.task) in ("blocked", "running"):
            named.append(self.task)
        named += (row.task for status in _INTEREST for row in self.rows if view.status(row.task) == status)
        tasks = self.history.ledger.overview.tasks
        return next((task for task in named if task and task in tasks), self.task)

    def pick(self, row: int) -> None:
        self.task, self._picked = self.rows[min(max(row, 0), len(self.rows) - 1)].task, True
        self.question = next((each for each in self.view.questions if self.task in each.tasks), self.question)

    def next_question(self) -> None:
        questions = self.view.questions
        if self.question in questions:
            self.question, self._picked = (
                questions[(questions.index(self.question) + 1) % len(questions)],
                False,
            )

    def go(self, seq: int) -> None:
        self._seq = None if seq >= self.history.last.seq else max(seq, 0)

    def step(self, direction: int) -> None:
        """To the next step that shows something."""
        notable, seq = self.history.notable, self.view.seq
        index = bisect_right(notable, seq) if direction > 0 else bisect_left(notable, seq) - 1
        self.go(0 if index < 0 else notable[index] if index < len(notable) else self.history.last.seq)

    def go_to_share(self, share: float) -> None:
        moments = self.history.moments
        self.go(bisect_right(moments, share * moments[-1].t, key=lambda moment: moment.t) - 1)

    def scrub(self, share: float) -> None:
        before, last = self.history.moments[self.view.seq], self.history.last
        self.go_to_share(before.t / max(last.t, 1) + share)
        if self.view.seq == before.seq:
            self.go(before.seq + (1 if share > 0 else -1))
