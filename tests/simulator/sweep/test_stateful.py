"""Hypothesis picks the plan, the faults, the crashes and a person's commands. The checker does the rest."""

from random import Random
from typing import get_args

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from segue.actors.protocol.commands import Command
from segue.simulator.sweep.edits import EDITS, Edit
from segue.simulator.sweep.plans import plan_for
from segue.simulator.sweep.scenario import Scenario
from segue.simulator.sweep.steering import STORIES
from segue.simulator.sweep.trial import Trial
from segue.simulator.world.faults import FAULTS, rates_of
from segue.simulator.world.options import Options
from support.profiles import scaled


class Run(RuleBasedStateMachine):
    trial = None

    @initialize(
        seed=st.integers(0, 10**6),
        backend=st.sampled_from(["superset", "local"]),
        generation=st.sampled_from(["basic", "full"]),
        faults=st.sets(st.sampled_from(list(FAULTS)), max_size=12),
        jitter_ms=st.sampled_from([0, 50, 3000]),
    )
    def start(self, seed, backend, generation, faults, jitter_ms):
        plan = plan_for(Random(seed), backend)
        rates = rates_of(sorted(faults))
        self.trial = Trial(
            Scenario(plan, seed, generation, rates, options=Options(backend), jitter_ms=jitter_ms)
        )
        self.trial.begin()

    @rule(length_ms=st.sampled_from([3, 400, 5_000, 40_000, 200_000]))
    def time_passes(self, length_ms):
        timeline = self.trial.timeline
        timeline.run(lambda: False, timeline.now_ms + length_ms)

    def task(self, number):
        tasks = self.trial.checker.history.plan.tasks
        return tasks[number % len(tasks)].id

    @rule(command=st.sampled_from(get_args(Command)), number=st.integers(0, 10), seed=st.integers(0, 50))
    def a_person_steers(self, command, number, seed):
        dice = Random(seed)
        story = dice.choice(STORIES[command](dice, self.task(number)))
        for action in story[: dice.randint(1, len(story))]:
            self.trial.person.give_command(action)

    @rule(name=st.sampled_from(list(EDITS)), number=st.integers(0, 10), seed=st.integers(0, 50))
    def a_person_edits_the_plan(self, name, number, seed):
        self.trial.person.give_command(Edit(name, self.task(number), seed))

    @precondition(lambda self: self.trial.driver.running)
    @rule(down_ms=st.sampled_from([0, 2_000, 600_000]), lose_bytes=st.integers(0, 3000))
    def segue_is_killed(self, down_ms, lose_bytes):
        self.trial.process_faults.crash(down_ms, lose_bytes)

    @invariant()
    def completed_stays_completed(self):
        self.trial.checker.check_completions()

    def teardown(self):
        if self.trial is not None:
            self.trial.settle()


TestRun = Run.TestCase
TestRun.settings = scaled(30, stateful_step_count=25)
