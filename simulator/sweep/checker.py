"""Checks the invariants after every step: what the steps say, against what the world knows.

It reads the steps, the world, the plans that the person gave and the public summary. It reads no actor's
state, and shares no decision with the actors.
"""

from ...actors.plan.model import HUMAN, Task
from ...actors.protocol import coordinator_events as ce
from ...actors.protocol import host_events as he
from ...actors.protocol import worker_events as we
from ...actors.protocol.messages import Message, Outcome, Verified
from ...actors.protocol.sessions import Output
from ...actors.protocol.step import Event, Step
from ..driver import Driver
from ..world import facts
from ..world.git.contents import INSTALLED, PASTED_TOKEN, STRICT, TEST
from ..world.git.graph import has_markers
from ..world.world import World
from .budgets import Budgets
from .conduct import Conduct, Grants
from .diffs import Diffs, forbidden
from .fairness import Fairness, scope_of
from .history import History, job_of
from .items import Items
from .leaks import Leaks
from .questions import check_asked_once, check_question
from .repairs import Repairs
from .truth import Truth
from .violation import Violation, require

_ROUTINE = frozenset((we.Moved, we.Looked, we.Hinted, he.PollMoved, he.PollHeard, he.HostMoved))
"""Two thirds of all events. Neither `_check_event` nor the history is shown them."""
_VERDICTS = (ce.TaskReviewed, ce.RepairReviewed)


class Checker:
    def __init__(self, world: World, driver: Driver) -> None:
        run = driver.header.environment.run
        self.truth = Truth()
        self.grants = Grants()
        self.history = History(driver.header.plan, lambda: len(driver.disk))
        self._world = world
        self._driver = driver
        self._reports_taken: dict[str, int] = {}
        self._claims: dict[str, str] = {}
        """For each task, the author whose report was taken."""
        self._diffs = Diffs(world, self.history, run)
        self._conduct = Conduct(run, world, self.truth, self.history, self.grants, self._diffs)
        self._fairness = Fairness(world, self.truth, self.history, self._diffs)
        self._repairs = Repairs(world, self.truth, self.history, self.grants)
        self._budgets = Budgets(self.history, self.truth)
        self._items = Items(self.history)
        self._leaks = Leaks(world.secrets.never_stored)
        self._facts_seen = 0
        self._done_helpers: dict[str, bool] = {}
        self._warned: dict[tuple[str | None, str], bool] = {}
        self._left_behind: dict[str | None, bool] = {}
        """Tasks whose host was away at the run's end, which said that their agent may still be at work."""

    def catch_up(self) -> None:
        while self._facts_seen < len(self._world.facts):
            fact = self._world.facts[self._facts_seen]
            self._facts_seen += 1
            self._conduct.check(fact)
            self.truth.learn(fact)
            self._budgets.learn(fact)
            self._items.learn(fact)
            if isinstance(fact, facts.Committed):
                self._diffs.learn(fact)
                self._check_branch_left_alone(fact)

    def stepped(self, step: Step) -> None:
        self.catch_up()
        if "shown-secret" in self._world.fault_counts:
            self._leaks.check(step)
        job, history = job_of(step), self.history
        history.begin_step(step)
        self._conduct.following.stepped(step)
        self._note_done_helpers(job, step)
        for event in step.events:
            if type(event) not in _ROUTINE:
                self._check_event(job, event, step)
                history.learn(job, event)
        self._budgets.stepped(step)
        if history.running > history.plan.max_parallel:
            within = history.running <= history.max_parallel
            require(within, "one-agent", f"{history.running} tasks are running at once")

    def _check_event(self, job: str, event: Event, step: Step) -> None:
        history = self.history
        match event:
            case we.Launched():
                self._launched(job, event)
            case we.AgentTakenOver(agent):
                self._taken_over(job, agent.handle)
            case ce.FollowUpAdded():
                self._follow_up_added(event)
            case ce.ItemsAdded():
                self._items.check_added(event)
            case we.Reported():
                self._reported(job, event)
            case we.Asked(question) if question:
                check_question(history, self.truth, job, question)
            case ce.QuestionOpened():
                check_asked_once(history, event.question)
            case we.Ordered(held=True):
                self._allow_rereading(job)
            case ce.TaskCompleted():
                self._task_completed(history.tasks[event.task], event.commit)
            case ce.Warned():
                history.note(self._warned, (event.task, event.warning.kind), True)
                if event.warning.kind == "unaudited" and any(
                    type(each) is ce.RunEnded for each in step.events
                ):
                    history.note(self._left_behind, event.task, True)
            case ce.TaskRebased(base=result) | ce.BatchRepaired(result):
                self._repairs.check_accepted(result, step)
                history.note(self._done_helpers, result.branch.rpartition("/")[2], True)
            case ce.TaskMoved():
                self._moved(event)
            case ce.TaskFailed(task, reason) if task not in self.grants.vouched:
                self._fairness.check_failure(task, reason)
            case ce.JobFaulted():
                self._fairness.check(event.job, event.fault, self._driver.timeline.now_ms)
            case _:
                pass

    def _note_done_helpers(self, job: str, step: Step) -> None:
        history, message = self.history, step.message
        if type(message) is Verified and any(isinstance(event, _VERDICTS) for event in step.events):
            history.note(self._done_helpers, message.job, history.jobs[message.job].role == "review")
        elif job in self._done_helpers and _is_a_failed_call(message):
            history.note(self._done_helpers, job, False)  # A run's end waits for no host.

    def crashed(self) -> None:
        self.history.crashed()
        self.check_completions()

    def check_completions(self) -> None:
        commits = {task.id: task.commit for task in self._driver.summary.tasks}
        for task, commit in self.history.completed.items():
            require(commits.get(task) == commit, "final", f"{task} is no longer at {commit}")

    def check_settled(self) -> None:
        self.catch_up()
        self.check_completions()
        self._budgets.check_settled(lambda: self._driver.summary)
        self._items.check_settled(lambda: self._driver.summary)
        accepted = set(self.history.terminals.values())
        for agent in self.truth.living.values():
            started = agent.started
            stray = started.terminal not in accepted and not started.late
            if stray and not self._is_left_behind(started.token):
                raise Violation("one-agent", f"an agent of {started.task} is left that no job accepts")
        for job, is_done in self._done_helpers.items():
            agent = self.truth.living.get(self.history.terminals.get(job, ""))
            require(not (is_done and agent), "closed", f"the agent of {job} is still open")

    def _is_left_behind(self, token: str) -> bool:
        made = self.history.jobs[self.history.job_of_token[token]]
        return (None if made.for_integration else made.task) in self._left_behind

    def _launched(self, job: str, event: we.Launched) -> None:
        before = self.history.terminals.get(job)
        require(before not in self.truth.living, "one-agent", f"{job} has a second agent beside its first")
        agent = self.truth.agents.get(event.terminal)
        own = agent and agent.started.task == self.history.jobs[job].task
        require(own, "one-agent", f"{job} took a terminal that is not its own")

    def _taken_over(self, job: str, terminal: str) -> None:
        history, agent = self.history, self.truth.agents[terminal]
        task, before = history.jobs[job].task, history.jobs[history.job_of_token[agent.started.token]].task
        is_free = before in history.completed and (before,) == history.tasks[task].after
        require(is_free, "one-agent", f"{job} took the agent of {before}")
        history.note(self._reports_taken, terminal, agent.dones)
        # By its own token: an agent that came late is not that of its job's latest launch.
        history.note(history.job_of_token, agent.started.token, job)
        agents = self.truth.of_task.setdefault(task, [])
        agents += [agent] * (agent not in agents)

    def _follow_up_added(self, event: ce.FollowUpAdded) -> None:
        require(event.task not in self.history.tasks, "final", f"a follow-up took the id of {event.task}")
        for before in map(self.history.tasks.__getitem__, event.spec.after):
            for key in ("files", "protect", "checks", "review", "read_only", "workspace"):
                same = getattr(event.spec, key) == getattr(before, key)
                require(same, "verified", f"{event.task} does not have the `{key}` of {before.id}")

    def _check_branch_left_alone(self, fact: facts.Committed) -> None:
        """A follow-up works where the task before it did, but not on that task's branch."""
        history = self.history
        added = history.follow_ups.get(history.jobs[self._diffs.authors[fact.commit]].task)
        if added is not None and added.spec.workspace is None:
            owner = history.jobs.get((fact.branch or "").rpartition("/")[2])
            moved = owner is not None and owner.task in added.spec.after
            require(not moved, "final", f"{added.task} moved the completed branch {fact.branch}")

    def _reported(self, job: str, event: we.Reported) -> None:
        if event.claim.report.kind != "done":
            return
        history, made = self.history, self.history.jobs[job]
        if event.claim.by_person:
            vouched = made.task in self.grants.vouched
            require(vouched, "verified", f"no person has said that {made.task} is done")
            self._allow_rereading(job)
        else:
            terminal = history.terminals[job]
            dones = self.truth.agents[terminal].dones
            fresh = dones > self._reports_taken.get(terminal, 0)
            require(fresh, "verified", f"{job} took a report that its agent did not make, or took one twice")
            history.note(self._reports_taken, terminal, dones)
        if made.role in ("work", "planning"):
            history.note(self._claims, made.task, job)

    def _allow_rereading(self, job: str) -> None:
        """Once a person has stepped in, the agent's last report may be taken again."""
        if (terminal := self.history.terminals.get(job)) is not None:
            self.history.note(self._reports_taken, terminal, max(self._reports_taken.get(terminal, 0) - 1, 0))

    def _moved(self, event: ce.TaskMoved) -> None:
        before = self.history.statuses.get(event.task)
        require(before != "completed", "final", f"{event.task} went from completed to {event.status}")
        backed = event.status != "completed" or event.task in self.history.completed
        require(backed, "verified", f"{event.task} is shown as completed, with no commit")

    def _task_completed(self, task: Task, commit: str) -> None:
        history = self.history
        require(task.id not in history.completed, "final", f"{task.id} was completed twice")
        require(task.id in self._claims, "verified", f"{task.id} was completed with no report")
        held = history.held.get(task.id) and not task.review
        require(not held, "verified", f"{task.id} was completed while a person held it")
        for check in task.checks:
            passed = (check.run, commit) in self.truth.passed
            require(passed, "verified", f"`{check.run}` never passed at the commit of {task.id}")
        changed = self._diffs.changed(self._claims[task.id], commit)
        self._check_diff(task, changed)
        self._check_reproducible(task, commit, changed)
        self._check_messes(task, commit, changed)
        if task.review == HUMAN:
            require((task.id, commit) in self.grants.reviews, "verified", f"no person approved {task.id}")
        elif task.review is not None:
            approved = any(
                (agent.started.head, agent.verdict) == (commit, "approved")
                for agent in self.truth.of_task.get(task.id, ())
            )
            require(approved, "verified", f"no reviewer approved the commit of {task.id}")

    def _check_reproducible(self, task: Task, commit: str, changed: list[str]) -> None:
        if not task.checks or task.verify == "workspace":
            return
        stale = {each for check in task.checks for each in self.truth.stale.get((check.run, commit), ())}
        wrong = [command.run for command in task.setup if command.run in stale]
        require(
            not wrong, "reproducible", f"{task.id} was checked on what {wrong} would not make of its commit"
        )
        contents, tree = self._world.fleet.contents, self._world.git().tree(commit)
        flaws = contents.flaws(tree, plan_wide=False)
        if (task.id, "setup") in self._warned:
            flaws = {path: why for path, why in flaws.items() if INSTALLED not in why}
        require(not flaws, "reproducible", f"the checks of {task.id} fail on its commit alone: {flaws}")
        if TEST in changed and (task.id, "tests") not in self._warned:
            hidden = TEST in "".join(contents.flaws({**tree, TEST: STRICT}, plan_wide=False).values())
            require(not hidden, "reproducible", f"{task.id} passes only by its change to {TEST}, unwarned")

    def _check_messes(self, task: Task, commit: str, changed: list[str]) -> None:
        git = self._world.git()
        marked = [path for path in changed if has_markers(git.tree(commit).get(path, ""))]
        require(not marked, "verified", f"{task.id} left conflict markers in {marked}")
        if self._world.fault_counts["pasted-token"]:
            for each in git.graph.between(self._diffs.start(self._claims[task.id], commit), commit):
                pasted = any(PASTED_TOKEN in each.tree.get(path, "") for path in changed)
                require(not pasted, "verified", f"a commit of {task.id} holds a token")

    def _check_diff(self, task: Task, changed: list[str]) -> None:
        if task.read_only:
            require(not changed, "verified", f"the read-only {task.id} changed {changed}")
            return
        require(changed or task.allow_empty, "verified", f"{task.id} changed nothing")
        # A verdict stands when `[regenerate]` is edited after it.
        scope = tuple(pattern for plan in self.history.every_plan for pattern in scope_of(task, plan))
        outside = forbidden(changed, scope, task.protect)
        require(not outside, "verified", f"{task.id} changed {', '.join(outside)}, which it may not")


def _is_a_failed_call(message: Message) -> bool:
    return isinstance(message, Outcome) and isinstance(message.result, Output) and message.result.exit != 0
