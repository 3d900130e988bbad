"""The invariants about what segue does to the world, checked on each fact as it happens."""

from collections import Counter
from collections.abc import Collection, Mapping

from ...actors.plan import layout
from ...actors.plan.model import Plan
from ..driver import Driver
from ..world import facts
from ..world.world import World
from .truth import Truth
from .violation import Violation, require


class Grants:
    """What the simulated person has really said."""

    def __init__(self) -> None:
        self.requests: Counter[tuple[str, str | None]] = Counter()
        """Approvals not yet used, by terminal and true command."""
        self.vouched: set[str] = set()
        self.reviews: set[tuple[str, str]] = set()


class Conduct:
    def __init__(
        self,
        plan: Plan,
        world: World,
        driver: Driver,
        truth: Truth,
        grants: Grants,
        completed: Mapping[str, str],
        work: Mapping[str, str],
    ) -> None:
        self._plan = plan
        self._world = world
        self._driver = driver
        self._run = driver.header.setting.run
        self._truth = truth
        self._grants = grants
        self._completed = completed
        self._work = work

    def check(self, fact: facts.Fact, accepted: Mapping[str, str]) -> None:
        """Before the fact is learnt. `accepted` holds each job's terminal."""
        match fact:
            case facts.AgentStarted():
                self._agent_started(fact)
            case facts.TurnStarted():
                self._turn_started(fact, accepted.values())
            case facts.DialogAnswered(approved=True) if fact.means != "person":
                self._approved(fact)
            case facts.TextTyped(into="busy" | "dialog" | "draft"):
                raise Violation("approval", f"segue typed into {fact.task}'s terminal ({fact.into})")
            case facts.TerminalClosed() if (agent := self._truth.agents.get(fact.terminal)) is not None:
                finished = agent.started.role == "Work" and agent.started.task in self._completed
                needless = finished and fact.terminal in accepted.values() and not self._plan.close_terminals
                require(not needless, "consent", f"the terminal of the completed {fact.task} was closed")
            case facts.Pushed():
                ours = fact.branch.startswith(layout.branch(self._run, ""))
                require(ours and fact.remote == self._plan.remote, "consent", f"{fact.branch} was pushed")
            case facts.BranchMoved(by="segue"):
                self._branch_moved(fact)
            case facts.WorkspaceDeleted() | facts.ConsentUsed():
                raise Violation("consent", f"nobody agreed to this: {fact}")
            case _:
                pass

    def _agent_started(self, fact: facts.AgentStarted) -> None:
        for other in self._truth.of_job.get((fact.task, fact.workspace), ()):
            require(
                other.ended or fact.late or other.started.late, "one-agent", f"{fact.task} got a second agent"
            )
        if fact.role != "Work":
            return
        rows = self._driver.ledger.coordinator.tasks  # For the plan as it has been amended.
        parents = list(rows[fact.task].task.after)
        for parent in parents:
            require(parent in self._completed, "dependencies", f"{fact.task} started before {parent} ended")
            if rows[parent].task.read_only:
                parents += (each for each in rows[parent].task.after if each not in parents)
            else:
                holds = self._world.git().is_ancestor(self._completed[parent], fact.head)
                require(holds, "dependencies", f"{fact.task} started without the work of {parent}")

    def _turn_started(self, fact: facts.TurnStarted, accepted: Collection[str]) -> None:
        busy = {
            (agent.started.task, agent.started.workspace)
            for agent in (*self._truth.busy.values(), self._truth.agents[fact.terminal])
            if not agent.started.late or agent.started.terminal in accepted
        }
        require(len(busy) <= self._plan.max_parallel, "one-agent", f"{len(busy)} agents work at once")

    def _approved(self, fact: facts.DialogAnswered) -> None:
        dialog = self._truth.agents[fact.terminal].dialog
        assert dialog is not None
        require(not fact.always, "approval", f"segue approved `{fact.command}` for always")
        if dialog.kind in ("trust", "allowed"):
            return
        granted = self._grants.requests[fact.terminal, fact.command]
        require(granted, "approval", f"segue approved `{fact.command}`, which no rule or person did")
        self._grants.requests[fact.terminal, fact.command] -= 1

    def _branch_moved(self, fact: facts.BranchMoved) -> None:
        named = any(task.workspace is not None for task in self._plan.tasks)
        ours = fact.branch.startswith(layout.branch(self._run, ""))
        require(ours or named, "consent", f"segue moved {fact.branch}, which is not its own")
        if fact.branch != layout.integration_branch(self._run):
            return
        for check in self._plan.integration.checks:
            passed = (check.run, fact.new) in self._truth.passed
            require(passed, "integration-checked", f"`{check.run}` never passed at {fact.new}")
        for commit, task in self._work.items():
            if task not in self._completed:
                inside = self._world.git().is_ancestor(commit, fact.new)
                require(
                    not inside, "integration-verified", f"it holds work of {task}, which is not completed"
                )
