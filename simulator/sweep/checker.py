"""Checks the invariants after every step: what the actors say, against what the world knows.

The checker keeps a history of its own, across crashes. What it noted from a step that a crash then
erased is undone, since such a step was never visible to anyone.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ...actors.plan.model import HUMAN, Plan, Task
from ...actors.plan.patterns import matches
from ...actors.protocol import coordinator_events as ce
from ...actors.protocol import worker_events as we
from ...actors.protocol.step import Step
from ...actors.protocol.values import WORKER_PREFIX, Evidence
from ..driver import Driver
from ..world.world import World
from .conduct import Conduct, Grants
from .fairness import check_fault
from .truth import Truth
from .violation import require

Value = TypeVar("Value")


class Checker:
    def __init__(self, plan: Plan, world: World, driver: Driver) -> None:
        self.truth = Truth()
        self.grants = Grants()
        self.transitions: Counter[str] = Counter()
        self._world = world
        self._driver = driver
        self._plan = plan
        self._tasks = {task.id: task for task in plan.tasks}
        self._completed: dict[str, str] = {}
        self._statuses: dict[str, str] = {}
        self._accepted: dict[str, str] = {}
        """Each job's terminal."""
        self._reports_taken: dict[str, int] = {}
        self._claims: dict[str, bool] = {}
        self._work: dict[str, str] = {}
        """Each commit that a task's worker left, with the task."""
        self._conduct = Conduct(plan, world, driver, self.truth, self.grants, self._completed, self._work)
        self._undo: list[tuple[int, Callable[[], object]]] = []
        self._facts_seen = 0

    def catch_up(self) -> None:
        facts = self._world.facts
        while self._facts_seen < len(facts):
            fact = facts[self._facts_seen]
            self._facts_seen += 1
            self._conduct.check(fact, self._accepted)
            self.truth.learn(fact)

    def stepped(self, step: Step) -> None:
        self.catch_up()
        job = step.actor.removeprefix(WORKER_PREFIX)
        for event in step.events:
            match event:
                case we.Launched():
                    self._launched(job, event)
                case we.Reported():
                    self._reported(job, event)
                case we.Ordered(held=True):
                    self._allow_rereading(job)
                case ce.PlanAmended(plan):
                    for task in plan.tasks:
                        self._note(self._tasks, task.id, task)
                case we.Gathered(commit, files) if files:
                    spec = self._driver.ledger.workers[job].job
                    self._work.update({commit: spec.task.id} if spec.role == "work" else {})
                case ce.TaskCompleted():
                    self._task_completed(event)
                case ce.TaskMoved():
                    self._moved(event)
                case ce.JobFaulted():
                    ledger = self._driver.ledger
                    check_fault(
                        ledger.workers[event.job],
                        event.fault,
                        self._world,
                        self.truth,
                        self.grants,
                        self._driver.timeline.now_ms,
                    )
                case _:
                    pass
        running = self._driver.ledger.coordinator.statuses["running"]
        require(running <= self._plan.max_parallel, "one-agent", f"{running} tasks are running at once")

    def crashed(self) -> None:
        while self._undo and self._undo[-1][0] > len(self._driver.disk):
            self._undo.pop()[1]()
        self._undo.clear()
        self.check_completions()

    def check_completions(self) -> None:
        rows = self._driver.ledger.coordinator.tasks
        for task, commit in self._completed.items():
            require(task in rows and rows[task].commit == commit, "final", f"{task} is no longer at {commit}")

    def check_settled(self) -> None:
        self.catch_up()
        self.check_completions()
        accepted = set(self._accepted.values())
        for agent in self.truth.living.values():
            started = agent.started
            stray = started.terminal not in accepted and not started.late
            require(not stray, "one-agent", f"an agent of {started.task} is left that no job accepts")

    def _note(self, table: dict[str, Value], key: str, value: Value) -> None:
        undo = partial(table.__setitem__, key, table[key]) if key in table else partial(table.pop, key)
        self._undo.append((len(self._driver.disk), undo))
        table[key] = value

    def _launched(self, job: str, event: we.Launched) -> None:
        before = self._accepted.get(job)
        require(before not in self.truth.living, "one-agent", f"{job} has a second agent beside its first")
        agent = self.truth.agents.get(event.terminal)
        task = self._driver.ledger.workers[job].job.task.id
        require(
            agent and agent.started.task == task, "one-agent", f"{job} took a terminal that is not its own"
        )
        self._note(self._accepted, job, event.terminal)

    def _reported(self, job: str, event: we.Reported) -> None:
        if event.claim.report.kind != "done":
            return
        if event.claim.by_person:
            task = self._driver.ledger.workers[job].job.task.id
            require(task in self.grants.vouched, "verified", f"no person has said that {task} is done")
            self._allow_rereading(job)
        else:
            terminal = self._accepted[job]
            dones = self.truth.agents[terminal].dones
            fresh = dones > self._reports_taken.get(terminal, 0)
            require(fresh, "verified", f"{job} took a report that its agent did not make, or took one twice")
            self._note(self._reports_taken, terminal, dones)
        self._note(self._claims, job, True)

    def _allow_rereading(self, job: str) -> None:
        """Once a person has stepped in, the agent's last report may be taken again."""
        if (terminal := self._accepted.get(job)) is not None:
            self._note(self._reports_taken, terminal, max(self._reports_taken.get(terminal, 0) - 1, 0))

    def _moved(self, event: ce.TaskMoved) -> None:
        before = self._statuses.get(event.task, "pending")
        require(before != "completed", "final", f"{event.task} went from completed to {event.status}")
        backed = event.status != "completed" or event.task in self._completed
        require(backed, "verified", f"{event.task} is shown as completed, with no commit")
        if before != event.status:
            self.transitions[f"{before} -> {event.status}"] += 1
            self._note(self._statuses, event.task, event.status)

    def _task_completed(self, event: ce.TaskCompleted) -> None:
        task, commit, row = (
            self._tasks[event.task],
            event.commit,
            self._driver.ledger.coordinator.tasks[event.task],
        )
        require(task.id not in self._completed, "final", f"{task.id} was completed twice")
        require(row.author in self._claims, "verified", f"{task.id} was completed with no report")
        require(not row.held or task.review, "verified", f"{task.id} was completed while a person held it")
        for check in task.checks:
            passed = (check.run, commit) in self.truth.passed
            require(passed, "verified", f"`{check.run}` never passed at the commit of {task.id}")
        assert row.evidence is not None
        self._check_diff(task, row.evidence, commit)
        if task.review == HUMAN:
            require((task.id, commit) in self.grants.reviews, "verified", f"no person approved {task.id}")
        elif task.review is not None:
            approved = any(
                (agent.started.task, agent.started.head, agent.verdict) == (task.id, commit, "approved")
                for agent in self.truth.agents.values()
            )
            require(approved, "verified", f"no reviewer approved the commit of {task.id}")
        self._note(self._completed, task.id, commit)

    def _check_diff(self, task: Task, evidence: Evidence, commit: str) -> None:
        git = self._world.git()
        before, after = git.tree(evidence.start), git.tree(commit)
        changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
        if task.read_only:
            require(not changed, "verified", f"the read-only {task.id} changed {changed}")
            return
        require(changed or task.allow_empty, "verified", f"{task.id} changed nothing")
        scope = (*task.files, *self._plan.regenerate)
        for path in changed:
            allowed = (not task.files or matches(path, scope)) and not matches(path, task.protect)
            require(allowed, "verified", f"{task.id} changed {path}, which it may not")
