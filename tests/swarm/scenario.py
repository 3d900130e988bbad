"""What a seed stands for. Each seed leaves most kinds of trouble out, so that the rest are not drowned."""

import random
from dataclasses import dataclass, field

from .acts import DURING_A_CHECK, KILLS, ON_A_BRANCH, ORDINARY
from .habits import HABITS, HARMLESS, KINDS

SHAPES = (
    *("submodule", "sparse", "linked", "hooks", "ignored-hooks"),
    *("stash", "dirty", "secret", "setup", "git-variables"),
)
AWKWARD_IDS = ("integration", "integration", "run.base", "postgres-schema", "HEAD", "a.lock", "é/x y")


@dataclass
class Task:
    who: str
    """Its name in the ledger, and that of its folder."""
    id: str
    after: list[str] = field(default_factory=list)
    workspace: str | None = None
    habits: list[str] = field(default_factory=list)
    mends: bool = True
    ignores_hangup: bool = False


@dataclass
class Scenario:
    shapes: list[str]
    tasks: list[Task]
    integrates: bool = False
    conflicts: bool = False
    """Every task adds to one file."""
    verify: str = "commit"
    acts: dict[str, list[str]] = field(default_factory=dict)
    """By moment: `work.WHO`, `check.WHO`, `check.landing`, `ended`, `cleaning` or `cleaned`."""
    kill_delay_s: float = 0

    @property
    def in_checkout(self):
        return self.tasks[0].workspace == "current"

    @property
    def all_acts(self):
        return {act for acts in self.acts.values() for act in acts}

    @property
    def troubles(self):
        return {*self.shapes, *self.all_acts, *(habit for task in self.tasks for habit in task.habits)}

    @property
    def tidy(self):
        """The workers are tidy, and the user keeps to their own work in their own checkout."""
        habits = {habit for task in self.tasks for habit in task.habits}
        return (
            not self.in_checkout
            and habits <= {*HARMLESS}
            and self.all_acts <= {*ORDINARY, *KILLS, "kill-clean"}
        )


def draw(seed):
    rng = random.Random(seed)
    scenario = Scenario([shape for shape in SHAPES if rng.random() < 0.25], [])
    if rng.random() < 0.1:
        _work_in_the_checkout(rng, scenario)
    else:
        _plan(rng, scenario)
        if rng.random() < 0.8:
            _mess(rng, scenario)
    _daily_life(rng, scenario)
    return scenario


def _work_in_the_checkout(rng, scenario):
    scenario.tasks = [Task("t0", "t0", workspace="current")]
    scenario.shapes = sorted({*scenario.shapes, "dirty"}) if rng.random() < 0.7 else scenario.shapes
    _add(scenario, rng.choice(("work.t0", "check.t0")), rng.choice(("edits", "adds-a-file")))


def _plan(rng, scenario):
    for number in range(rng.choice((1, 2, 2, 3))):
        ids = [task.id for task in scenario.tasks]
        id = rng.choice(AWKWARD_IDS) if rng.random() < 0.3 else f"t{number}"
        task = Task(f"t{number}", f"t{number}" if id in ids else id)
        task.after = [other for other in ids if rng.random() < 0.35]
        task.workspace = "shared" if rng.random() < 0.2 else None
        task.habits = [name for name in HARMLESS if rng.random() < 0.25]
        scenario.tasks.append(task)
    scenario.integrates = rng.random() < 0.5
    scenario.conflicts = rng.random() < 0.15
    scenario.verify = rng.choice(("workspace", "commit", "clean"))


def _mess(rng, scenario):
    kinds = rng.sample(KINDS, rng.choice((1, 1, 2)))
    for _ in range(rng.randint(1, 4)):
        task, name = rng.choice(scenario.tasks), rng.choice([*rng.choice(kinds)])
        if name not in task.habits:
            task.habits.append(name)
            task.mends = rng.random() < 0.7
        if (shape := HABITS[name].needs) and shape not in scenario.shapes:
            scenario.shapes.append(shape)
    if rng.random() < 0.25:
        _add(scenario, f"check.{rng.choice(scenario.tasks).who}", rng.choice([*DURING_A_CHECK]))
    if rng.random() < 0.4:
        act = rng.choice([act for act in ON_A_BRANCH if scenario.integrates or act.endswith("task")])
        _add(scenario, rng.choice(("ended", "cleaned", f"check.{scenario.tasks[-1].who}")), act)


def _daily_life(rng, scenario):
    at_work = [f"work.{task.who}" for task in scenario.tasks]
    checking = [f"check.{task.who}" for task in scenario.tasks] + ["check.landing"] * scenario.integrates
    if not scenario.in_checkout:
        for act in rng.sample([*ORDINARY], rng.choice((0, 0, 1, 2, 3))):
            _add(scenario, rng.choice(at_work + checking), act)
    if rng.random() < 0.35:
        kill = rng.choice(KILLS)
        _add(scenario, rng.choice(at_work + checking if "segue" in kill else at_work), kill)
        scenario.kill_delay_s = round(rng.uniform(0, 1.5), 2)
        for task in scenario.tasks:
            task.ignores_hangup = rng.random() < 0.5
    if rng.random() < 0.15:
        _add(scenario, "cleaning", "kill-clean")


def _add(scenario, moment, act):
    scenario.acts.setdefault(moment, []).append(act)
