"""Hypothesis picks the plan, the faults, the crashes and a person's commands. The checker does the rest."""

from random import Random

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from segue.actors.protocol import commands
from segue.simulator.sweep.plans import plan_for
from segue.simulator.sweep.scenario import Scenario
from segue.simulator.sweep.swarm import EDITS, UNMENDED, edited
from segue.simulator.sweep.trial import Trial
from segue.simulator.world.faults import FAULTS, rates_of
from segue.simulator.world.options import Options
from support.profiles import scaled

ON_A_TASK = (
    commands.Cancel,
    commands.Retry,
    commands.Hold,
    commands.Verify,
    commands.Approve,
    lambda task: commands.Hold(task, False),
    lambda task: commands.Deny(task),
    lambda task: commands.Say(task, "Mind the tests."),
    lambda task: commands.Answer(task, "The first way."),
)
ON_THE_RUN = (
    commands.Pause(),
    commands.Pause(False),
    commands.Cancel(),
    commands.Retry(),
    commands.Integrate(),
)


class Run(RuleBasedStateMachine):
    trial = None

    @initialize(
        seed=st.integers(0, 10**6),
        backend=st.sampled_from(["superset", "local"]),
        generation=st.sampled_from(["basic", "full"]),
        faults=st.sets(st.sampled_from([name for name in FAULTS if name not in UNMENDED]), max_size=12),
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

    @rule(command=st.sampled_from(ON_A_TASK), number=st.integers(0, 10))
    def a_person_steers_a_task(self, command, number):
        tasks = self.trial.scenario.plan.tasks
        self.trial.person.meddle(command(tasks[number % len(tasks)].id))

    @rule(edit=st.sampled_from(EDITS), number=st.integers(0, 10))
    def a_person_edits_the_plan(self, edit, number):
        plan = self.trial.scenario.plan
        self.trial.person.meddle(commands.Amend(edited(plan, plan.tasks[number % len(plan.tasks)].id, edit)))

    @rule(command=st.sampled_from(ON_THE_RUN))
    def a_person_steers_the_run(self, command):
        self.trial.person.meddle(command)

    @precondition(lambda self: self.trial.driver.running)
    @rule(down_ms=st.sampled_from([0, 2_000, 600_000]), lose_bytes=st.integers(0, 3000))
    def segue_is_killed(self, down_ms, lose_bytes):
        self.trial.mishaps.crash(down_ms, lose_bytes)

    @invariant()
    def completed_stays_completed(self):
        self.trial.checker.check_completions()

    def teardown(self):
        if self.trial is not None:
            self.trial.settle()


TestRun = Run.TestCase
TestRun.settings = scaled(30, stateful_step_count=25)
