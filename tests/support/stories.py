"""The production actors on the deterministic driver, under the checker, with the test as the person."""

from segue.actors.engine.summary import summarize
from segue.simulator.sweep.scenario import Scenario
from segue.simulator.sweep.trial import Trial
from segue.simulator.world.faults import Injection
from segue.simulator.world.options import Options
from support.world import plan_of

MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS


class Story:
    """`inject` holds a fault's name and subject, and perhaps which opportunity it takes."""

    def __init__(self, *tasks, inject=(), generation="full", options=None, **top):
        self.plan = plan_of(*tasks, **top)
        injections = tuple(Injection(*(*each, 0)[:3]) for each in inject)
        self.trial = Trial(Scenario(self.plan, 1, generation, {}, injections, Options(**options or {})))
        self.driver, self.world = self.trial.driver, self.trial.world
        self.steps = []
        self.driver.on_step.remove(self.trial.person.stepped)
        self.driver.on_step.append(self.steps.append)
        self.driver.start()

    def run(self, for_ms=24 * HOUR_MS):
        """Until the run ends, or only a person can move it."""
        driver, timeline = self.driver, self.trial.timeline
        timeline.run(lambda: driver.is_over or driver.waits_for_person, timeline.now_ms + for_ms)
        self.trial.checker.catch_up()
        return self

    def idle(self, for_ms):
        self.trial.timeline.after(for_ms, lambda: None)
        self.trial.timeline.run(lambda: False, self.trial.timeline.now_ms + for_ms)
        return self

    def steer(self, command):
        """Gives why it was refused, if it was."""
        self.trial.person.give_command(command)
        applied = len(self.driver.ledger.coordinator.run.commands)
        self.trial.timeline.run(lambda: len(self.driver.ledger.coordinator.run.commands) > applied, 1 << 60)
        return list(self.driver.ledger.coordinator.run.commands.values())[-1]

    @property
    def summary(self):
        return summarize(self.driver.ledger, None, live=True)

    def __getitem__(self, id):
        return next(task for task in self.summary.tasks if task.id == id)

    @property
    def outcome(self):
        return {task.id: (task.status, task.attempts) for task in self.summary.tasks}

    def events(self, kind):
        return [event for step in self.steps for event in step.events if isinstance(event, kind)]

    def facts(self, kind):
        return [fact for fact in self.world.facts if isinstance(fact, kind)]
