"""Runs one scenario to its end, under the checker."""

import traceback
from collections import Counter
from functools import partial
from io import BytesIO
from typing import NamedTuple

from ...actors.engine.replay import first_divergence
from ...actors.trace.codec import Decoder
from ..driver import Driver
from ..header import header_for
from ..masking import MaskedWorld
from ..simulation import DAY_MS
from ..timeline import Timeline
from ..world.faults import Injection
from ..world.world import World
from .base_mover import BaseMover
from .belongings import Belongings
from .branch_meddler import BranchMeddler
from .checker import Checker
from .edits import with_only
from .person import Person
from .process_faults import ProcessFaults
from .scenario import Scenario
from .steering import Action
from .violation import Violation, require

_RESUMES_MAX = 5
_TIDY_GAP_MS = 5 * 60_000
_SETTLE_MS = DAY_MS // 2
_SETTLE_MS_PER_TASK = 30 * 60_000
_SETTLE_STEPS, _SETTLE_STEPS_PER_TASK = 10_000, 1_000
"""A run that spins is stopped long before its time is up."""
_STEPS_OF_A_DAYS_WAIT = 20_000


class Verdict(NamedTuple):
    """What a sweep keeps of a trial."""

    seed: int
    invariant: str | None
    detail: str
    step: int
    injections: list[Injection]
    transitions: Counter[str]


class Trial:
    def __init__(self, scenario: Scenario) -> None:
        s = self.scenario = scenario
        self.timeline = Timeline()
        self.world = World(
            s.plan, self.timeline, s.seed, s.generation, s.rates, s.options, replay=s.injections
        )
        first = with_only(s.plan, {task.id for task in s.plan.tasks}.difference(s.held_back))
        header = header_for(first, self.world, self.timeline, s.seed)
        outside = MaskedWorld(self.world, header, lambda: self.driver.ledger.overview.plan)
        self.driver: Driver = Driver(header, outside, self.timeline, s.seed, s.jitter_ms)
        self.driver.queues_calls = self.world.has_slow_calls
        self.checker = Checker(self.world, self.driver)
        self.person = Person(self.driver, self.world, self.checker, s.seed, s.plan)
        self.process_faults = ProcessFaults(self.driver, self.world, self.checker)
        self.branch_meddler = BranchMeddler(self.driver, self.world)
        self.belongings = Belongings(self.world, self.checker.history)
        # Those that take notes in the history come before a crash, which may have to undo them.
        self.driver.on_step += [self.checker.stepped, self.belongings.stepped, self.person.stepped]
        self.driver.on_step += [self.process_faults.stepped, self.branch_meddler.stepped]
        self.driver.on_step.append(BaseMover(self.driver, self.world, self.person).stepped)
        self._commands_left = len(s.scheduled_commands)
        self._resumes_left = _RESUMES_MAX

    def run(self) -> Verdict:
        invariant, detail = None, ""
        try:
            self.begin()
            self.timeline.run(self._is_done, self.scenario.heal_ms)
            self.settle()
        except Violation as violation:
            invariant, detail = violation.invariant, violation.detail
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            invariant, detail = "no-crash", f"{error!r} in {place.name}, line {place.lineno}"
        seq, injections = self.driver.ledger.seq, self.world.injections
        return Verdict(
            self.scenario.seed, invariant, detail, seq, injections, self.checker.history.transitions
        )

    def begin(self) -> None:
        for scheduled in self.scenario.scheduled_commands:
            self.timeline.after(scheduled.at_ms, partial(self._give_command, scheduled.command))
        self.driver.start()

    def settle(self) -> None:
        """Stops the faults. Then the run must end, and its trace must replay."""
        self.world.heal()
        self.person.lenient = True
        self._tidy()
        tasks, driver = len(self.scenario.plan.tasks), self.driver
        due_ms = self.timeline.now_ms + _SETTLE_MS + tasks * _SETTLE_MS_PER_TASK
        last_step = driver.ledger.seq + _SETTLE_STEPS + tasks * _SETTLE_STEPS_PER_TASK
        if self.process_faults.has_misdated_a_limit():  # segue may rightly take it for tomorrow's.
            due_ms, last_step = due_ms + DAY_MS, last_step + _STEPS_OF_A_DAYS_WAIT
        ended = self.timeline.run(lambda: driver.ledger.seq > last_step or self._is_done(), due_ms)
        if not ended or driver.ledger.seq > last_step:
            stuck = [f"{task.id} is {task.status}" for task in driver.summary.tasks if task.commit is None]
            raise Violation("settles", ", ".join(stuck) or "the integration never ended")
        self.checker.check_settled()
        self.belongings.check_settled()
        lines = BytesIO(self.driver.disk)
        lines.readline()
        divergence = first_divergence(self.driver.header, Decoder("the trace").steps(lines))
        require(divergence is None, "replay", f"step {divergence and divergence.recorded.seq} differs")

    def _give_command(self, command: Action) -> None:
        self._commands_left -= 1
        self.person.give_command(command)

    def _tidy(self) -> None:
        """What a person does on coming back: lifts their pause and holds."""
        self.person.let_go()
        self.timeline.after(_TIDY_GAP_MS, self._tidy)

    def _is_done(self) -> bool:
        if not self.driver.is_over:
            return False
        if self._resumes_left and self.driver.summary.problem is not None:
            self._resumes_left -= 1  # A fault made the set-up look wrong, and the person tries again.
            self.process_faults.crash(_TIDY_GAP_MS)
            return False
        return not self._commands_left
