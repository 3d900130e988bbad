"""A simulated person, who answers every question sooner or later, and sometimes steps in unasked."""

from functools import partial
from random import Random

from ...actors.coordinator.rows import OpenQuestion
from ...actors.protocol import commands
from ...actors.protocol.coordinator_events import QuestionOpened
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR
from ..driver import Driver
from ..world.world import World
from .checker import Checker

_DELAYS_MS = (0, 2_000, 30_000, 240_000, 900_000)
_LOOKS_AGAIN_MS = 120_000


class Person:
    def __init__(self, driver: Driver, world: World, checker: Checker, seed: int) -> None:
        self.lenient = False
        """Then it approves every review, so that the run can end."""
        self._driver = driver
        self._world = world
        self._checker = checker
        self._grants = checker.grants
        self._dice = Random(f"{seed}/person")

    def stepped(self, step: Step) -> None:
        for event in step.events if step.actor == COORDINATOR else ():
            if isinstance(event, QuestionOpened):
                self._driver.timeline.after(self._dice.choice(_DELAYS_MS), partial(self._attend, event.id))

    def meddle(self, command: commands.Command) -> None:
        if isinstance(command, commands.Verify):
            self._grants.vouched.add(command.target)
        self._driver.steer(command)

    def let_go(self) -> None:
        """Lifts its pause and its holds."""
        state = self._driver.ledger.coordinator
        if state.paused:
            self._driver.steer(commands.Pause(False))
        for row in state.tasks.values():
            if row.held and row.status == "blocked":
                self._driver.steer(commands.Hold(row.task.id, False))

    def _attend(self, id: str) -> None:
        asked = self._driver.ledger.coordinator.questions.get(id)
        if asked is not None:
            self._checker.catch_up()
            self._answer(asked)
            self._driver.timeline.after(_LOOKS_AGAIN_MS, partial(self._attend, id))

    def _answer(self, asked: OpenQuestion) -> None:
        question, steer, yes = asked.question, self._driver.steer, self._dice.random() < 0.6
        match question.kind:
            case "permission" | "dialog":
                self._answer_dialog(asked, yes or question.kind == "dialog")
            case "review" if yes or self.lenient:
                task = self._driver.ledger.coordinator.jobs[asked.jobs[0]].task
                self._grants.reviews.add((task, question.request or ""))
                steer(commands.Approve(asked.id, asked.id))
            case "review":
                steer(commands.Deny(asked.id, asked.id, "Handle the empty case."))
            case "failures" | "edited" if yes or (self.lenient and question.kind == "edited"):
                steer(commands.Approve(asked.id, asked.id))
            case "failures":
                steer(commands.Retry())
            case _:
                if question.kind == "edited":
                    self._world.undo_readers_edits()
                elif question.kind in ("login", "host"):
                    self._world.log_in()
                steer(commands.Answer(asked.id, "Go on, the first way."))

    def _answer_dialog(self, asked: OpenQuestion, approve: bool) -> None:
        question, workers = asked.question, self._driver.ledger.workers
        terminals = [session.terminal for job in asked.jobs if (session := workers[job].session)]
        if approve and question.approvable:
            for terminal in terminals:
                if (dialog := self._checker.truth.agents[terminal].dialog) is not None:
                    self._grants.requests[terminal, dialog.command] += 1
            self._driver.steer(commands.Approve(asked.id, asked.id))
        elif not approve and question.deniable:
            self._driver.steer(commands.Deny(asked.id, asked.id))
        else:
            for terminal in terminals:
                self._world.settle(terminal, approve)
