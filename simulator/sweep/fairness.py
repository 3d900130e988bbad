"""Every failed attempt must have a true cause: a fact of that job, since its last failed attempt."""

from collections.abc import Iterator
from typing import TypeVar

from ...actors.plan.model import Plan, Task
from ...actors.protocol.values import Fault
from ..world import facts
from ..world.git.graph import has_markers
from ..world.world import World
from .diffs import Diffs, forbidden
from .history import History
from .truth import AgentLife, Truth
from .violation import require

Fact = TypeVar("Fact", bound=facts.Fact)

_SLACK_MS = 90_000
"""An agent's start, and the time that a read of its screen takes, cannot be told from work."""
_FREE_LOSSES = 3
_FINAL = ("setup", "broken")
_WRONG_BASES_MAX = 3


class Fairness:
    def __init__(self, world: World, truth: Truth, history: History, diffs: Diffs) -> None:
        self._world = world
        self._truth = truth
        self._history = history
        self._diffs = diffs
        self._last_fault_ms: dict[str, int] = {}
        self._faults: dict[str, tuple[Fault, ...]] = {}
        self._charged: dict[str, str] = {}
        """For each job, the terminal whose end last cost it an attempt."""

    def check(self, job: str, fault: Fault, now_ms: int) -> None:
        caused = self._is_caused(job, fault, now_ms)
        require(caused, "fair", f"{job} lost an attempt for no true cause: {fault.reason}")
        self._history.note(self._last_fault_ms, job, now_ms)
        self._history.note(self._faults, job, (*self._faults.get(job, ()), fault))

    def check_failure(self, task: str, reason: str) -> None:
        """A task that is out of attempts has had those that the plan gives it now."""
        for job, faults in self._faults.items():
            made, last = self._history.jobs[job], faults[-1]
            if (made.task, made.role, last.reason) == (task, "work", reason) and last.kind not in _FINAL:
                attempts = self._history.tasks[task].attempts
                require(
                    len(faults) >= attempts, "fair", f"{task} had {len(faults)} of its {attempts} attempts"
                )

    def _is_caused(self, job: str, fault: Fault, now_ms: int) -> bool:
        match fault.kind:
            case "timeout":
                since_ms = self._last_fault_ms.get(job, 0)
                worked_ms = sum(
                    self._truth.chargeable_ms(each, since_ms, now_ms) for each in self._agents(job)
                )
                return worked_ms + _SLACK_MS >= min(self._time_limits_ms(job))
            case "exited":
                return self._lost_its_agent(job)
            case "answer":
                return any(agent.hedged for agent in self._agents(job))
            case "check" | "setup":
                return self._failed_a_command(job) or (fault.kind == "check" and self._had_an_intruder(job))
            case "broken":
                # Readers and editors that share a workspace can leave it unfit for the next of them.
                shares = any(task.workspace is not None for _, task in self._versions(job))
                return self._met_wrong_bases(job) or (
                    shares and any(self._facts(job, facts.OperationRefused))
                )
            case "git" if self._had_an_intruder(job):
                return True
            case _:
                return any(self._shows(job, fault, found) for found in self._facts(job, facts.Inspected))

    def _shows(self, job: str, fault: Fault, found: facts.Inspected) -> bool:
        changed = self._diffs.changed(job, found.head)
        match fault.kind:
            case "scope":
                return self._trespasses(job, [*changed, *found.uncommitted])
            case "empty":
                return not changed
            case "uncommitted":
                return bool(found.uncommitted)
            case "hook":
                return found.hook_refused
            case "git":
                return found.holds_token or any(map(has_markers, self._world.git().tree(found.head).values()))
            case _:
                return False

    def _trespasses(self, job: str, paths: list[str]) -> bool:
        match self._history.jobs[job].role:
            case "review":
                return bool(paths)
            case "repair":
                told = (agent.started for agent in self._agents(job))
                return any(forbidden(paths, started.scope, started.protect) for started in told)
            case _:
                return any(
                    paths if task.read_only else forbidden(paths, scope_of(task, plan), task.protect)
                    for plan, task in self._versions(job)
                )

    def _failed_a_command(self, job: str) -> bool:
        made = self._history.jobs[job]
        commands = (*self._facts(job, facts.CheckRan), *self._facts(job, facts.CommandRan))
        # A repair has folders of its own, and runs other tasks' commands.
        if any(ran.exit != 0 and (ran.task == made.task or made.role == "repair") for ran in commands):
            return True
        # The project's own script runs once for each workspace, perhaps before this job had it.
        return any(self._is_for(job, path) for path in self._truth.failed_project_scripts)

    def _met_wrong_bases(self, job: str) -> bool:
        wrong = (each.subject for each in self._world.injections if each.name == "wrong-base")
        return sum(self._is_for(job, name) for name in wrong) >= _WRONG_BASES_MAX

    def _is_for(self, job: str, workspace: str) -> bool:
        """By the last part of the workspace's path or branch, without the number of a second try."""
        name = workspace.rpartition("/")[2]
        stem, _, number = name.rpartition(".")
        shared = self._history.paths.get(job, ())
        return (
            job in (name, stem if number.isdigit() else name)
            or workspace in shared
            or (name.startswith("ws.") and any(task.workspace for _, task in self._versions(job)))
        )

    def _lost_its_agent(self, job: str) -> bool:
        terminal = self._history.terminals.get(job)
        if terminal is None or self._charged.get(job) == terminal:
            return False
        self._history.note(self._charged, job, terminal)
        agent = self._truth.agents[terminal]
        losses = sum(each.lost or each.ended in ("crashed", "untrusted") for each in self._agents(job))
        return agent.ended in ("crashed", "untrusted") or (agent.lost and losses > _FREE_LOSSES)

    def _had_an_intruder(self, job: str) -> bool:
        """The agent of a launch that was given up can change the files while the checks run."""
        paths, since_ms = self._history.paths.get(job, ()), self._last_fault_ms.get(job, 0)
        return any(
            agent.started.late and agent.started.path in paths and agent.worked_since(since_ms)
            for agent in self._truth.agents.values()
        )

    def _agents(self, job: str) -> list[AgentLife]:
        made, tokens = self._history.jobs[job], self._history.job_of_token
        return [each for each in self._truth.of_task.get(made.task, ()) if tokens[each.started.token] == job]

    def _facts(self, job: str, kind: type[Fact]) -> Iterator[Fact]:
        since_ms = self._last_fault_ms.get(job, 0)
        for path in self._history.paths.get(job, ()):
            for fact in self._truth.at_path.get(path, ()):
                if isinstance(fact, kind) and fact.at_ms >= since_ms:
                    yield fact

    def _versions(self, job: str) -> list[tuple[Plan, Task]]:
        return self._history.versions(self._history.jobs[job].task)

    def _time_limits_ms(self, job: str) -> list[int]:
        if self._history.jobs[job].for_integration:
            return [plan.integration.timeout_ms for plan in self._history.every_plan]
        return [task.timeout_ms for _, task in self._versions(job)]


def scope_of(task: Task, plan: Plan) -> tuple[str, ...]:
    return (*task.files, *plan.regenerate) if task.files else ()
