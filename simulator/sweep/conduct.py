"""The invariants about what segue does to the world, checked on each fact as it happens."""

import re
from collections import Counter

from ...actors.plan.model import Permissions
from ...actors.protocol import layout
from ..world import facts
from ..world.agents.requests import EVERYDAY
from ..world.world import World
from .diffs import Diffs
from .following import Following
from .history import History
from .truth import Truth
from .violation import Violation, require

QUOTED_ANSWER = "Use cfg['db']"
_BETWEEN_COMMANDS = re.compile(r"\s*(?:&&|;|\||\$\(|\))\s*")


class Grants:
    """What the simulated person has really said."""

    def __init__(self) -> None:
        self.requests: Counter[tuple[str, str | None]] = Counter()
        """Approvals not yet used, by terminal and true command."""
        self.vouched: set[str] = set()
        self.reviews: set[tuple[str, str]] = set()


class Conduct:
    def __init__(
        self, run: str, world: World, truth: Truth, history: History, grants: Grants, diffs: Diffs
    ) -> None:
        self._run = run
        self._world = world
        self._truth = truth
        self._history = history
        self._grants = grants
        self._diffs = diffs
        self._landed: set[str] = set()
        self._stands_for: dict[str, str] = {}
        self._in_line: set[str] = set()
        self.following = Following(world, history)

    def check(self, fact: facts.Fact) -> None:
        """Before the fact is learnt."""
        match fact:
            case facts.AgentStarted():
                self._agent_started(fact)
            case facts.TurnStarted():
                self._turn_started(fact)
            case facts.DialogAnswered(approved=True) if fact.means != "person":
                self._approved(fact)
            case facts.TextTyped(into="busy" | "dialog" | "draft"):
                raise Violation("approval", f"segue typed into {fact.task}'s terminal ({fact.into})")
            case facts.TextTyped(into="waiting") if "has no report" in fact.text:
                raise Violation("fair", f"{fact.task} was reminded while it waited for a command")
            case facts.TextTyped(into="idle") if "Use cfg[" in fact.text and QUOTED_ANSWER not in fact.text:
                self._check_answer_is_in_a_file(fact)
            case facts.TerminalClosed() if fact.terminal in self._truth.agents:
                self._closed(fact)
            case facts.Pushed() if fact.branch == layout.integration_branch(self._run):
                self.following.pushed(fact, self._landed)
            case facts.LookedAt() | facts.LimitIgnored():
                self.following.check(fact)
            case facts.Pushed():
                ours = fact.branch.startswith(layout.branch(self._run, ""))
                named = any(plan.remote == fact.remote for plan in self._history.every_plan)
                require(ours and named, "consent", f"{fact.branch} was pushed")
            case facts.Linearised():
                self._linearised(fact)
            case facts.BranchMoved(by="segue"):
                self._branch_moved(fact)
            case facts.WorkspaceDeleted() | facts.ConsentUsed():
                raise Violation("consent", f"nobody agreed to this: {fact}")
            case _:
                pass

    def _agent_started(self, fact: facts.AgentStarted) -> None:
        for other in self._truth.of_task.get(fact.task, ()):
            apart = other.ended or other.started.workspace != fact.workspace
            require(apart or fact.late or other.started.late, "one-agent", f"{fact.task} got a second agent")
        if fact.role != "Work":
            return
        tasks, completed = self._history.tasks, self._history.completed
        parents = list(tasks[fact.task].after)
        for parent in parents:
            require(parent in completed, "dependencies", f"{fact.task} started before {parent} ended")
            if tasks[parent].read_only:
                parents += (each for each in tasks[parent].after if each not in parents)
            else:
                holds = self._world.git().is_ancestor(completed[parent], fact.head)
                require(holds, "dependencies", f"{fact.task} started without the work of {parent}")

    def _turn_started(self, fact: facts.TurnStarted) -> None:
        accepted = self._history.terminals.values()
        gave_way = self._history.gave_way.values()
        busy = {
            (agent.started.task, agent.started.workspace)
            for agent in (*self._truth.busy.values(), self._truth.agents[fact.terminal])
            if not agent.started.late or agent.started.terminal in accepted
            if not (agent.dialog or agent.awaits_command) or agent.started.terminal not in gave_way
        }
        require(len(busy) <= self._history.max_parallel, "one-agent", f"{len(busy)} agents work at once")

    def _check_answer_is_in_a_file(self, fact: facts.TextTyped) -> None:
        started = self._truth.agents[fact.terminal].started
        worktree = self._world.git(started.host).worktree(started.path)
        files = (text or "" for path, text in worktree.edits.items() if path in fact.text) if worktree else ()
        require(any(QUOTED_ANSWER in text for text in files), "exact", f"{fact.task} was told: {fact.text}")

    def _closed(self, fact: facts.TerminalClosed) -> None:
        history, started = self._history, self._truth.agents[fact.terminal].started
        owner = history.jobs[history.job_of_token[started.token]]  # A follow-up may have taken it over.
        finished = started.role == "Work" and owner.task in history.completed
        if finished and fact.terminal in history.terminals.values():
            wanted = any(plan.close_terminals for plan in history.every_plan)
            require(wanted, "consent", f"the terminal of the completed {fact.task} was closed")

    def _approved(self, fact: facts.DialogAnswered) -> None:
        require(not fact.always, "approval", f"segue approved `{fact.command}` for always")
        added = tuple(self._history.rules.values())
        rule_sets = (plan.permissions or Permissions() for plan in self._history.recent_plans)
        if fact.command is None or any(_allows(rules, added, fact.command) for rules in rule_sets):
            return
        granted = self._grants.requests[fact.terminal, fact.command]
        require(granted, "approval", f"segue approved `{fact.command}`, which no rule or person did")
        self._grants.requests[fact.terminal, fact.command] -= 1

    def _linearised(self, fact: facts.Linearised) -> None:
        git = self._world.git()
        differing = git.tree(fact.commit).changed(git.tree(fact.checked))
        require(
            not differing, "integration-checked", f"the line differs from what was checked in {differing}"
        )
        self._stands_for[fact.commit] = fact.checked

    def _check_history(self, tip: str) -> None:
        """Of what is new on the branch."""
        graph, contents = self._world.git().graph, self._world.fleet.contents
        commit = graph.commits[tip]
        while commit.parents and commit.id not in self._in_line:
            self._in_line.add(commit.id)
            marked = [
                path for path, why in contents.flaws(commit.tree, False).items() if "conflict marker" in why
            ]
            require(not marked, "integration-history", f"{commit.id} holds conflict markers in {marked}")
            is_tasks_own = commit.id in self._diffs.authors
            require(not is_tasks_own, "integration-history", f"{commit.id} is a worker's own commit")
            commit = graph.commits[commit.parents[0]]

    def _branch_moved(self, fact: facts.BranchMoved) -> None:
        history = self._history
        if not fact.branch.startswith(layout.branch(self._run, "")):
            named = any(task.workspace is not None for task in history.tasks.values())
            require(named, "consent", f"segue moved {fact.branch}, which is not its own")
        if fact.branch != layout.integration_branch(self._run) or fact.new in self._landed:
            return
        self._landed.add(fact.new)  # It may be put back later, though the checks have been edited.
        checked = self._stands_for.get(fact.new, fact.new)
        if all(plan.integration.history == "linear" for plan in history.every_plan):
            self._check_history(fact.new)
        missing = [
            [check.run for check in plan.integration.checks if (check.run, checked) not in self._truth.passed]
            for plan in history.recent_plans
        ]
        require(not all(missing), "integration-checked", f"{missing[0]} never passed at {fact.new}")
        for commit, job in self._diffs.authors.items():
            made = history.jobs[job]
            if made.role == "work" and made.task not in history.completed:
                inside = self._world.git().is_ancestor(commit, checked)
                detail = f"it holds work of {made.task}, which is not completed"
                require(not inside, "integration-verified", detail)


def _allows(rules: Permissions, added: tuple[str, ...], command: str) -> bool:
    """Enough of a shell for the requests that scripted agents make."""

    def covers(patterns: tuple[str, ...], part: str) -> bool:
        return any(
            re.fullmatch(".*".join(map(re.escape, each.strip().split("*"))), part) for each in patterns
        )

    allow, parts = (*rules.allow, *added), filter(None, _BETWEEN_COMMANDS.split(command))
    spelt_out = command in (pattern.replace("*", "x").strip() for pattern in allow)
    if spelt_out or (rules.everyday and command in EVERYDAY):
        return True
    return all(covers(allow, part) and not covers(rules.deny, part) for part in parts)
