"""What anyone outside the actors may know of a run. Commands and views read this, and never a state.

It is a window on the ledger, which is folded from the stored steps, so it shows the run as of the ledger's
last step. When a state changes shape, only this file and
`worker_facts.py` have to follow it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from msgspec.structs import replace

from ..coordinator.jobs.state import JobRow
from ..coordinator.needs_person import needs_person
from ..coordinator.questions.state import OpenQuestion
from ..coordinator.spending.scopes import is_capped
from ..coordinator.state import CoordinatorState
from ..coordinator.tasks.state import TaskRow
from ..errors import SegueError
from ..forge.state import ForgeState
from ..hosts.state import HostsState
from ..plan.model import THIS_MACHINE, Plan
from ..protocol import question_keys
from ..protocol.coordinator_events import Ending, FollowUpAdded, RunHalted
from ..protocol.messages import HostDown
from ..protocol.repository import Place
from ..protocol.sessions import Feature
from ..protocol.usage import Metering, Usage, dollars, total
from ..protocol.values import HostNeed, RunWarning
from ..worker.state.root import WorkerState
from .facts import (
    AccountFacts,
    FollowingFacts,
    IntegrationFacts,
    JobFacts,
    QuestionFacts,
    RepairFacts,
    RepairStatus,
    TaskFacts,
    WorkerFacts,
)
from .worker_facts import facts_of, metering_of

Row = TypeVar("Row")
Facts = TypeVar("Facts")


class _Table(Mapping[str, Facts], Generic[Row, Facts]):
    """Copies a row only when it is asked for, since a view of one step reads few of them."""

    def __init__(self, rows: Mapping[str, Row], copy: Callable[[Row], Facts]) -> None:
        self._rows = rows
        self._copy = copy

    def __getitem__(self, id: str) -> Facts:
        return self._copy(self._rows[id])

    def __contains__(self, id: object) -> bool:
        return id in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


class _Workers(_Table[WorkerState, WorkerFacts]):
    """Keeps the last copy, since a view of one step asks for its Worker again and again."""

    last: tuple[str, WorkerFacts] | None = None

    def __getitem__(self, id: str) -> WorkerFacts:
        if (last := self.last) is None or last[0] != id:
            last = self.last = id, facts_of(self._rows[id])
        return last[1]


class Overview:
    def __init__(
        self,
        coordinator: CoordinatorState,
        hosts: HostsState,
        workers: Mapping[str, WorkerState],
        forge: ForgeState,
    ):
        self._forge = forge
        self._coordinator = coordinator
        self._hosts = hosts
        self._worker_states = workers
        self.environment = coordinator.environment
        self._workers = _Workers(workers, facts_of)
        self.workers: Mapping[str, WorkerFacts] = self._workers
        """By job id, for the jobs that have begun."""

    def note_step(self) -> None:
        self._workers.last = None

    # The run as a whole.

    @property
    def plan(self) -> Plan:
        """As last edited."""
        return self._coordinator.plan

    def with_found_tasks(self, written: Plan) -> Plan:
        """A plan from a file, as this run would take it. One that it would refuse is left as it is."""
        if not self._coordinator.templates.expanded:
            return written
        from ..coordinator.tasks.found import carried_into

        try:
            return carried_into(self._coordinator, written)[0]
        except SegueError:
            return written

    @property
    def ending(self) -> Ending | None:
        return self._coordinator.run.ending

    @property
    def halted(self) -> RunHalted | None:
        return self._coordinator.run.halted

    @property
    def paused(self) -> bool:
        return self._coordinator.run.paused

    @property
    def cancelled(self) -> bool:
        return self._coordinator.run.cancelled

    @property
    def needs_person(self) -> bool:
        if needs_person(self._coordinator):
            return True
        watch, following = self._forge.watch, self._coordinator.run.following
        is_idle = following is not None and following.offered is not None and not self.cancelled
        return bool(is_idle and watch and watch.pace.waits and watch.pace.waits.for_person)

    @property
    def is_past_set_up(self) -> bool:
        """Nothing can halt it any more."""
        state = self._coordinator
        if state.run.halted is not None:
            return False
        down = self.hosts_down
        heard = all(
            host in state.hosts.ready or (host in down and not down[host].unfit) for host in state.hosts.named
        )
        return bool(state.slots.jobs_started or state.run.ending or (heard and not state.publishing.is_busy))

    @property
    def warnings(self) -> Mapping[RunWarning, str | None]:
        """Each with its task, if it has one."""
        return self._coordinator.run.warnings

    def refusal_of(self, command: str) -> str | None:
        return self._coordinator.run.commands.get(command)

    def follow_up_from(self, command: str) -> str | None:
        """The task that a command added."""
        return next((id for id, added in self.follow_ups.items() if added.cause == command), None)

    @property
    def follow_ups(self) -> Mapping[str, FollowUpAdded]:
        """By task, oldest first."""
        return self._coordinator.follow_ups.added

    # Tasks and jobs.

    @property
    def tasks(self) -> Mapping[str, TaskFacts]:
        """In the plan's order."""
        return _Table(self._coordinator.tasks, _task)

    def task_named(self, id: str) -> TaskFacts:
        """For a name that a person gave: an unknown one is a `SegueError`."""
        from ..coordinator.questions.answers import task_named  # Loads the behaviour, which is slow.

        return _task(task_named(self._coordinator, id))

    def is_follow_up(self, task: str) -> bool:
        return task in self._coordinator.follow_ups.added

    @property
    def statuses(self) -> Mapping[str, int]:
        """How many tasks have each."""
        return self._coordinator.tally.statuses

    @property
    def completed(self) -> Sequence[str]:
        """In the order of completion."""
        return self._coordinator.tally.completed

    @property
    def editors(self) -> int:
        """How many tasks are not read-only."""
        return self._coordinator.tally.editors

    @property
    def tasks_are_settled(self) -> bool:
        return self._coordinator.tally.is_settled

    @property
    def jobs(self) -> Mapping[str, JobFacts]:
        return _Table(self._coordinator.jobs, _job)

    @property
    def live_jobs(self) -> Mapping[str, JobFacts]:
        """Those that are active, parked or stopping."""
        return _Table(self._coordinator.live_jobs, _job)

    @property
    def repairs(self) -> Mapping[str, RepairFacts]:
        """By job, oldest first."""
        return _Table({id: id for id in self._coordinator.repairs}, self._repair)

    def metering_of(self, job: str) -> Metering | None:
        """For a job that has begun. None when it has no agent now."""
        return metering_of(self._worker_states[job])

    @property
    def has_queued_jobs(self) -> bool:
        return bool(self._coordinator.queue.lanes)

    def is_paused_for(self, job: str) -> bool:
        """A pause, a budget, or a question about failures that repeat, keeps it from a slot."""
        from ..coordinator.jobs.admission import is_paused_for

        state = self._coordinator
        return is_paused_for(state, state.jobs[job]) or is_capped(state, state.jobs[job])

    @property
    def slots_used(self) -> int:
        return self._coordinator.slots.used

    @property
    def integration(self) -> IntegrationFacts | None:
        if (state := self._coordinator.integration) is None:
            return None
        batch = state.batch and state.batch.job
        reached, failure = state.catching_up.reached, state.catching_up.failure
        return IntegrationFacts(
            state.host,
            state.head,
            state.evidence,
            state.waiting,
            state.landed,
            state.left_out,
            batch,
            reached and reached.commit,
            failure,
        )

    @property
    def is_following(self) -> bool:
        """From the consent until the following ends or is cancelled."""
        return self._coordinator.run.is_following and not self.cancelled

    @property
    def following(self) -> FollowingFacts | None:
        """The latest following of the run's pull request."""
        if (watch := self._forge.watch) is None:
            return None
        return FollowingFacts(
            url=watch.consent.pull_request.url,
            state=watch.ended.ending if watch.ended else "following",
            detail=watch.ended.reason if watch.ended else watch.pace.waits.reason if watch.pace.waits else "",
            pushed=watch.pushed,
            rounds=watch.rounds,
            rounds_max=watch.consent.rounds,
        )

    # Usage.

    @property
    def usage(self) -> Usage:
        return total(account.usage for account in self._coordinator.spending.accounts.values())

    def account_of(self, task: str | None) -> AccountFacts | None:
        """None has the integration's jobs. There is none until an agent has told of any usage."""
        account = self._coordinator.spending.accounts.get(task)
        return account and AccountFacts(account.usage, account.by_turn())

    # Questions.

    @property
    def questions(self) -> Mapping[str, QuestionFacts]:
        """The open ones, oldest first."""
        return _Table(self._coordinator.questions.open, self._question)

    def question_for(self, target: str) -> QuestionFacts:
        """For a task's or a question's id that a person gave: one with no open question is a `SegueError`."""
        from ..coordinator.questions.answers import question_for

        return self._question(question_for(self._coordinator, target))

    @property
    def asks_about_branch(self) -> bool:
        """The integration branch cannot move meanwhile."""
        return self._coordinator.questions.is_open(question_keys.BRANCH_IN_USE)

    def asks_about_agent(self, host: str, agent: str) -> bool:
        return any(map(self._coordinator.questions.is_open, question_keys.of_agent(host, agent)))

    # Hosts.

    @property
    def features(self) -> tuple[Feature, ...]:
        """What the backend can do."""
        return self._hosts.features

    @property
    def host_needs(self) -> tuple[HostNeed, ...]:
        """What the plan asks of each host."""
        from ..coordinator.hosts.availability import needs_of
        from ..coordinator.integration.batches import choose_host

        plan = self.plan
        return needs_of(plan, (choose_host(self._coordinator) or THIS_MACHINE) if plan.integrate else None)

    def repository_on(self, host: str) -> Place:
        """For a host that has been ready."""
        return self._coordinator.hosts.ready[host].repository

    @property
    def hosts_down(self) -> Mapping[str, HostDown]:
        return self._coordinator.hosts.down

    @property
    def usage_limits(self) -> Mapping[tuple[str, str], int]:
        """By host and agent: when the limit resets, on the wall clock."""
        return self._coordinator.hosts.usage_limits

    def _repair(self, id: str) -> RepairFacts:
        job, row = self._coordinator.jobs[id], self._coordinator.repairs[id]
        assert job.spec is not None
        status: RepairStatus = "in_review" if row.may_come_back else "running"
        failure = None
        if row.commit is not None:
            status = "accepted"
        elif row.failure is not None or (job.phase == "ended" and not row.in_review):
            status, failure = "failed", row.failure or (job.fault and job.fault.reason)
        claim = row.verified and row.verified.claim
        return RepairFacts(_job(job), job.spec, status, failure, row.commit, row.reviews, claim)

    def _question(self, asked: OpenQuestion) -> QuestionFacts:
        tasks = [self._coordinator.jobs[job].task for job in asked.jobs]
        if task := question_keys.task_of_budget(asked.question.key):
            tasks = [task]
        question = asked.question
        if question.kind == "budget" and not question.approvable:  # Turns that were under way add to it.
            tokens, usd = self._coordinator.spending.used_by(task)
            used = filter(None, (dollars(usd) if usd else "", f"{tokens:,} tokens" if tokens else ""))
            question = replace(question, evidence=f"Used so far: {' and '.join(used)}.")
        return QuestionFacts(asked.id, question, tasks, asked.at_wall_ms)


def _task(row: TaskRow) -> TaskFacts:
    return TaskFacts(
        task=row.task,
        status=row.status,
        reason=row.reason,
        held=row.held,
        author=row.author,
        job=row.current_job,
        evidence=row.evidence,
        claim=row.claim,
        reviews=row.reviews,
        warnings=row.warnings,
        commit=row.commit,
        failure=row.failure,
        started_wall_ms=row.timing.started_wall_ms,
        failed_ms=row.timing.failed_ms if row.timing.failed_wall_ms is None else None,
        ended_wall_ms=row.ended_wall_ms,
    )


def _job(row: JobRow) -> JobFacts:
    return JobFacts(
        id=row.id,
        task=row.task,
        role=row.role,
        spec=row.spec,
        for_integration=row.for_integration,
        phase=row.phase,
        host=row.host,
        agent=row.agent,
        attempts=row.attempts,
        question=row.question,
        limited=row.limited,
    )
