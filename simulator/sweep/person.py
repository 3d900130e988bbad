"""A simulated person, who answers every question sooner or later, and sometimes steps in unasked."""

from functools import partial
from random import Random

from msgspec.structs import replace

from ...actors.plan.model import Plan
from ...actors.protocol import commands
from ...actors.protocol.coordinator_events import QuestionOpened, RunEnded
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR
from ..driver import Driver
from ..world.world import World
from .budgets import raised
from .checker import Checker
from .conduct import QUOTED_ANSWER
from .edits import Edit, edited, servable
from .steering import FOLLOW, Action

_DELAYS_MS = (0, 2_000, 30_000, 240_000, 900_000)
_LOOKS_AGAIN_MS = 120_000


class Person:
    def __init__(self, driver: Driver, world: World, checker: Checker, seed: int, plan: Plan) -> None:
        self.lenient = False
        """Then it approves every review, so that the run can end."""
        self._driver = driver
        self._world = world
        self._checker = checker
        self._history = checker.history
        self._grants = checker.grants
        self._first_plan = plan
        self._may_propose = True
        self._wants_pull_request = False
        self._opened_at = ""
        self._dice = Random(f"{seed}/person")

    def stepped(self, step: Step) -> None:
        for event in step.events if step.actor == COORDINATOR else ():
            if isinstance(event, QuestionOpened):
                self._driver.timeline.after(self._dice.choice(_DELAYS_MS), partial(self._attend, event.id))
            elif isinstance(event, RunEnded):
                self._propose()

    def _propose(self) -> None:
        """As `integrate --pr --follow` does: first the one, and when that has ended the other."""
        if self._wants_pull_request:
            self._wants_pull_request = False
            self._follow(FOLLOW)
        elif self._may_propose and self._world.strikes("pull-request"):
            self._may_propose, self._wants_pull_request = False, True
            self._driver.steer(commands.Integrate())

    def _follow(self, consent: commands.Follow) -> None:
        landed, forge = self._driver.summary.integration, self._world.forge
        if forge.pull_request is None and landed and landed.branch and landed.commit:
            self._opened_at = landed.commit
            forge.open(landed.branch, landed.commit)
        if forge.pull_request is not None:
            self._driver.steer(replace(consent, pushed=self._opened_at))

    def give_command(self, action: Action) -> None:
        match action:
            case Edit():
                if plan := edited(self._history.plan, action, self._first_plan):
                    self._driver.steer(commands.Amend(plan))
            case commands.Follow():
                self._follow(action)
            case commands.Approve(target, None):
                self._checker.catch_up()
                if id := self._question_about(target):
                    self._approve(target, id)
                else:  # It approves nothing that it has not seen.
                    self._driver.steer(commands.Approve(target, ""))
            case _:
                if isinstance(action, commands.Verify):
                    self._grants.vouched.add(action.target)
                self._driver.steer(action)

    def let_go(self) -> None:
        """Lifts its pause and its holds, and takes back the edits that a host has turned down."""
        history = self._history
        turned_down = any(question.kind == "host" for question, _ in history.questions.values())
        if turned_down and (plan := servable(history.plan, self._first_plan)) != history.plan:
            self._driver.steer(commands.Amend(plan))
        if history.paused:
            self._driver.steer(commands.Pause(False))
        for task, held in sorted(history.held.items()):
            if held and history.statuses.get(task) == "blocked":
                self._driver.steer(commands.Hold(task, False))

    def _attend(self, id: str) -> None:
        if id in self._history.questions:
            self._checker.catch_up()
            self._answer(id)
            self._driver.timeline.after(_LOOKS_AGAIN_MS, partial(self._attend, id))

    def _answer(self, id: str) -> None:
        question, steer, yes = self._history.questions[id][0], self._driver.steer, self._dice.random() < 0.6
        match question.kind:
            case "dialog" if "does not take segue's message" in question.text:
                self._answer_dialog(id, True)
                steer(commands.Answer(id, "done"))  # If only the calls failed, there is nothing to clear.
            case "permission" | "dialog":
                self._answer_dialog(id, yes or question.kind == "dialog")
            case "review" if yes or self.lenient:
                self._approve(id, id)
            case "review":
                steer(commands.Deny(id, id, "Handle the empty case."))
            case "failures" | "edited" if yes or (self.lenient and question.kind == "edited"):
                self._approve(id, id)
            case "budget" if question.approvable:
                self._approve(id, id)
            case "budget":
                steer(commands.Amend(raised(self._history.plan, 100 if self.lenient else 2)))
            case "failures":
                steer(commands.Retry())
            case _:
                if question.kind == "edited":
                    self._world.undo_readers_edits()
                elif question.kind in ("login", "host", "stalled"):
                    self._world.log_in()
                is_quoted = question.kind == "blocked" and self._world.strikes("quoted-answer")
                steer(commands.Answer(id, QUOTED_ANSWER if is_quoted else "Go on, the first way."))

    def _answer_dialog(self, id: str, approve: bool) -> None:
        question = self._history.questions[id][0]
        if approve and question.approvable:
            self._approve(id, id)
        elif not approve and question.deniable:
            self._driver.steer(commands.Deny(id, id))
        else:
            for terminal in self._terminals(id):
                self._world.settle(terminal, approve)

    def _approve(self, target: str, id: str) -> None:
        question, jobs = self._history.questions[id]
        if question.kind == "review":
            self._grants.reviews.add((self._history.jobs[jobs[0]].task, question.request or ""))
        for terminal in self._terminals(id):
            if (dialog := self._checker.truth.agents[terminal].dialog) is not None:
                self._grants.requests[terminal, dialog.command] += 1
        self._driver.steer(commands.Approve(target, id))

    def _question_about(self, target: str) -> str | None:
        history = self._history
        for id, (_, jobs) in history.questions.items():
            if target in (id, *(history.jobs[job].task for job in jobs)):
                return id
        return None

    def _terminals(self, id: str) -> list[str]:
        terminals = self._history.terminals
        return [terminals[job] for job in self._history.questions[id][1] if job in terminals]
