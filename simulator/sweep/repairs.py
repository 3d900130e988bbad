"""A repair is built on only if it answers for the tasks whose marks were in the conflicted files."""

import re

from ...actors.plan.model import HUMAN, Task
from ...actors.plan.names import slug
from ...actors.protocol import coordinator_events as ce
from ...actors.protocol.step import Step
from ...actors.protocol.values import Source
from ..world.git.graph import has_markers
from ..world.world import World
from .conduct import Grants
from .history import History
from .truth import Truth
from .violation import require

_MARK = re.compile(r"^written for (.*)$", re.M)


class Repairs:
    def __init__(self, world: World, truth: Truth, history: History, grants: Grants) -> None:
        self._world = world
        self._truth = truth
        self._history = history
        self._grants = grants

    def check_accepted(self, result: Source, step: Step) -> None:
        made = self._history.jobs[result.branch.rpartition("/")[2]]
        assert made.spec is not None
        before, after = (self._world.git().tree(each) for each in (made.spec.base.commit, result.commit))
        tasks = {slug(id): self._history.tasks[id] for id in self._history.completed}
        warned = any(isinstance(event, ce.Warned) and made.job in event.warning.text for event in step.events)
        for path in made.spec.conflicts:
            text = before.get(path, "")
            for name in _MARK.findall(text) if has_markers(text) else ():
                if (task := tasks.get(name)) is not None:
                    kept = name in _MARK.findall(after.get(path, ""))
                    require(kept or warned, "repaired", f"{made.job} drops the work of {task.id} unsaid")
                    self._check_judged(made, task, result.commit)

    def _check_judged(self, made: ce.JobMade, task: Task, commit: str) -> None:
        history = self._history
        others = [history.tasks[id] for id in history.completed if id != task.id]
        built_on = any(task.id in other.after for other in others) or task.workspace is not None
        # The integration's own checks run next, and have an invariant of their own.
        later = {check.run for plan in history.every_plan for check in plan.integration.checks}
        for check in () if built_on else task.checks:
            passed = (check.run, commit) in self._truth.passed or (
                made.for_integration and check.run in later
            )
            require(passed, "repaired", f"`{check.run}` of {task.id} never passed after {made.job}")
        by_person = (made.task, commit) in self._grants.reviews
        by_agent = task.review != HUMAN and any(
            (agent.started.head, agent.verdict) == (commit, "approved")
            for agent in self._truth.of_task.get(made.task, ())
        )
        require(not task.review or by_person or by_agent, "repaired", f"nobody approved {made.job}")
