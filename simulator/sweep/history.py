"""What the steps have said so far, and what the person has given. It never reads an actor's state.

A step that a crash erases was never visible to anyone. So each note carries the place of its step in the
trace, and is undone when a crash cuts the trace off before that place.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from ...actors.plan.expansion import expanded
from ...actors.plan.items import instance
from ...actors.plan.model import Plan, Task
from ...actors.protocol import commands
from ...actors.protocol import coordinator_events as ce
from ...actors.protocol import worker_events as we
from ...actors.protocol.effects import Operate
from ...actors.protocol.messages import Steer
from ...actors.protocol.repository import Collect
from ...actors.protocol.step import Event, Step
from ...actors.protocol.values import WORKER_PREFIX, Question

Key = TypeVar("Key")
Value = TypeVar("Value")

_UNDER_WAY_MS = 120_000
"""What was decided just before an edit of the plan can take this long to reach the world."""


class History:
    def __init__(self, plan: Plan, trace_bytes: Callable[[], int]) -> None:
        self.plans: dict[int, tuple[int, Plan]] = {0: (0, plan)}
        """Each plan that the person gave and the run took, by step, with the run's clock."""
        self.tasks: dict[str, Task] = {task.id: task for task in plan.tasks}
        """As last given, except that a completed task stays as it was."""
        self.follow_ups: dict[str, ce.FollowUpAdded] = {}
        self.found: dict[str, tuple[Task, ...]] = {}
        """For each template that has given way, the tasks that it last gave way to."""
        self.rules: dict[int, str] = {}
        """From `allow` commands, by step."""
        self.statuses: dict[str, str] = {}
        self.completed: dict[str, str] = {}
        """Each task's commit."""
        self.held: dict[str, bool] = {}
        self.pauses: dict[int, bool] = {0: False}
        self.jobs: dict[str, ce.JobMade] = {}
        self.limits: dict[str, int] = {}
        """For each job under way, the highest `max_parallel` since it got its slot."""
        self.terminals: dict[str, str] = {}
        """The last that each job accepted."""
        self.gave_way: dict[str, str] = {}
        """For each job that has given its slot back at a budget, its terminal."""
        self.questions: dict[str, tuple[Question, tuple[str, ...]]] = {}
        """Those that are open, with their jobs."""
        self.job_of_token: dict[str, str] = {}
        self.paths: dict[str, set[str]] = {}
        """Where each job has had git or a command run."""
        self.collector: dict[str, str] = {}
        """The last job to collect work in each checkout."""
        self.transitions: Counter[str] = Counter()
        self.running = 0
        self._now_ms = 0
        self._trace_bytes = trace_bytes
        self._undo: list[tuple[int, Callable[[], object]]] = []

    @property
    def plan(self) -> Plan:
        return next(reversed(self.plans.values()))[1]

    @property
    def paused(self) -> bool:
        return next(reversed(self.pauses.values()))

    @property
    def every_plan(self) -> list[Plan]:
        return [plan for _, plan in self.plans.values()]

    @property
    def recent_plans(self) -> list[Plan]:
        """The plan in force, and those under which a call that is still under way may have been made."""
        found: list[Plan] = []
        for since_ms, plan in reversed(self.plans.values()):
            found.append(plan)
            if since_ms < self._now_ms - _UNDER_WAY_MS:
                break
        return found

    @property
    def max_parallel(self) -> int:
        """A lower limit stops no job that is under way."""
        return max((self.plan.max_parallel, *self.limits.values()))

    def begin_step(self, step: Step) -> None:
        self._now_ms = step.t
        if type(step.message) is Steer and ce.Steered(step.message.id) in step.events:
            self._obeyed(step.seq, step.message.command)
        for effect in step.effects:
            if type(effect) is Operate:
                job = job_of(step)
                self.paths.setdefault(job, set()).add(effect.place.path)
                if isinstance(effect.operation, Collect):
                    self.collector[effect.place.path] = job

    def learn(self, job: str, event: Event) -> None:
        match event:
            case we.LaunchIntended(token):
                self.job_of_token[token] = job
            case we.Launched(terminal):
                self.note(self.terminals, job, terminal)
            case we.AgentTakenOver(agent):
                self.note(self.terminals, job, agent.handle)
            case we.GaveWay():
                self.note(self.gave_way, job, self.terminals.get(job, ""))
            case we.SlotMoved("seated"):
                self._forget(self.gave_way, job)
            case ce.FollowUpAdded():
                self.note(self.follow_ups, event.task, event)
                self.note(self.tasks, event.task, event.spec)
            case ce.ItemsAdded(template, found):
                self.note(self.found, template, found)
                self._take(self._with_found(self.plan))
            case ce.JobMade():
                self.note(self.jobs, event.job, event)
            case ce.JobPlaced():
                self.note(self.limits, event.job, max(self.limits.get(event.job, 0), self.plan.max_parallel))
            case ce.JobMoved(phase="ended"):
                self._forget(self.limits, event.job)
            case ce.TaskMoved(task, status) if (before := self.statuses.get(task, "pending")) != status:
                self.transitions[f"{before} -> {status}"] += 1
                self.running += (status == "running") - (before == "running")
                self.note(self.statuses, task, status)
            case ce.TaskCompleted(task, commit):
                self.note(self.completed, task, commit)
            case ce.TaskHeld(task, held):
                self.note(self.held, task, held)
            case ce.QuestionOpened(id, question):
                self.note(self.questions, id, (question, ()))
            case ce.QuestionJoined(id, joining):
                self.note(self.questions, id, (self.questions[id][0], (*self.questions[id][1], joining)))
            case ce.QuestionLeft(id, leaving):
                question, jobs = self.questions[id]
                self.note(self.questions, id, (question, tuple(each for each in jobs if each != leaving)))
            case ce.QuestionClosed(id):
                self._forget(self.questions, id)
            case _:
                pass

    def note(self, table: dict[Key, Value], key: Key, value: Value) -> None:
        self._remember(table, key)
        table[key] = value

    def crashed(self) -> None:
        while self._undo and self._undo[-1][0] > self._trace_bytes():
            self._undo.pop()[1]()
        self._undo.clear()
        self.running = list(self.statuses.values()).count("running")

    def _obeyed(self, seq: int, command: commands.Command) -> None:
        match command:
            case commands.Amend(plan):
                self._amended(seq, plan)
            case commands.Allow(rule):
                self.note(self.rules, seq, rule)
            case commands.Pause(paused):
                self.note(self.pauses, seq, paused)
            case _:
                pass

    def _amended(self, seq: int, plan: Plan) -> None:
        self.note(self.plans, seq, (self._now_ms, plan))
        self._take(self._with_found(plan))
        for job, limit in list(self.limits.items()):
            self.note(self.limits, job, max(limit, plan.max_parallel))

    def _with_found(self, plan: Plan) -> Plan:
        for template in plan.tasks if self.found else ():
            if template.id in self.found and all(id in self.completed for id in template.items_from):
                made = (instance(template, each.item or "", each.id) for each in self.found[template.id])
                plan = expanded(plan, template.id, tuple(made))
        return plan

    def _take(self, plan: Plan) -> None:
        given = {task.id: task for task in plan.tasks}
        given |= {id: self._as_edited(self.tasks[id], plan) for id in self.follow_ups}
        for id in [id for id in self.tasks if id not in given]:
            self._forget(self.statuses, id)
            self._forget(self.held, id)
        for id, task in given.items():
            if id not in self.completed:
                self.note(self.tasks, id, task)

    def _as_edited(self, follow_up: Task, plan: Plan) -> Task:
        """It is judged as the plan judges the task that it follows up, or else the integration."""
        first = self.follow_ups[follow_up.id].first
        model = next((task for task in plan.tasks if task.id == first), None)
        if model is None:
            return replace(follow_up, checks=plan.integration.checks, timeout_ms=plan.integration.timeout_ms)
        if model.read_only != follow_up.read_only:
            return follow_up
        return replace(model, id=follow_up.id, after=follow_up.after, workspace=follow_up.workspace)

    def versions(self, id: str) -> list[tuple[Plan, Task]]:
        """The task, in each plan that the run has had."""
        plans = list(map(self._with_found, self.every_plan))
        if (added := self.follow_ups.get(id)) is None:
            return [(plan, task) for plan in plans for task in plan.tasks if task.id == id]
        pairs = ((plan, (added.spec, self._as_edited(added.spec, plan))) for plan in plans)
        return [(plan, task) for plan, tasks in pairs for task in tasks]

    def _forget(self, table: dict[Key, Value], key: Key) -> None:
        if key in table:
            self._remember(table, key)
            del table[key]

    def _remember(self, table: dict[Key, Value], key: Key) -> None:
        undo = partial(table.__setitem__, key, table[key]) if key in table else partial(table.pop, key)
        self._undo.append((self._trace_bytes(), undo))


def job_of(step: Step) -> str:
    return step.actor.removeprefix(WORKER_PREFIX)
