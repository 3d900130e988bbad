"""What the Coordinator knows. Each part has a folder with its records, appliers and decisions."""

from collections import Counter, deque

from msgspec.structs import replace

from ..plan.graph import heights
from ..plan.model import Permissions, Plan, Task
from ..protocol import layout
from ..protocol.coordinator_events import FollowUpAdded
from ..protocol.values import RunEnvironment, Source
from .hosts.state import Hosts
from .integration.state import Integration
from .jobs.queue import Queue
from .jobs.state import JobRow, SharedWorkspace, Slots
from .publishing.state import Publishing, Unpublished
from .questions.state import Questions
from .repairs.state import RepairRow
from .run.state import Run
from .spending.state import Spending
from .tasks.state import FollowUps, Node, Tally, TaskRow, Templates


class CoordinatorState:
    def __init__(self, environment: RunEnvironment, plan: Plan) -> None:
        self.environment = environment
        self.plan = plan
        self.run = Run()
        self.tasks: dict[str, TaskRow] = {}
        self.tally = Tally()
        self.follow_ups = FollowUps()
        self.templates = Templates()
        self.jobs: dict[str, JobRow] = {}
        self.live_jobs: dict[str, JobRow] = {}
        """Those that are active, parked or stopping."""
        self.repairs: dict[str, RepairRow] = {}
        """By job."""
        self.queue = Queue()
        self.slots = Slots()
        self.shared_workspaces: dict[tuple[str, str], SharedWorkspace] = {}
        """By host and name."""
        self.hosts = Hosts()
        self.questions = Questions()
        self.spending = Spending()
        self.publishing = Publishing(deque([Unpublished(None, self.base)]))
        self.integration: Integration | None = None
        self.adopt(plan)

    def adopt(self, plan: Plan) -> None:
        """Takes a plan's tasks and graph, and keeps what has happened to those that were known."""
        known, height = self.tasks, heights(plan)
        self.plan, self.tasks = plan, {}
        for order, task in enumerate(plan.tasks):
            row = self.tasks[task.id] = known.get(task.id) or TaskRow(task)
            row.task, row.node = task, Node(order, height[task.id])
        for row in self.tasks.values():
            row.node.unmet = sum(self.tasks[parent].commit is None for parent in row.task.after)
            for parent in row.task.after:
                self.tasks[parent].node.children.append(row.task.id)
        self.tally.statuses = Counter(row.status for row in self.tasks.values())
        self.templates.waiting = tuple(task.id for task in plan.tasks if task.items_from)
        self.tally.held = sum(row.held for row in self.tasks.values())
        self.tally.editors = sum(not task.read_only for task in plan.tasks)
        self.hosts.named = tuple(dict.fromkeys(host for task in plan.tasks for host in task.hosts))

    def task_of(self, job: JobRow) -> Task:
        return job.spec.task if job.spec else self.tasks[job.task].task

    def follow_up_of(self, row: TaskRow) -> FollowUpAdded | None:
        """None for a task of the plan's own."""
        return self.follow_ups.added.get(row.task.id)

    def first_in_series(self, row: TaskRow) -> TaskRow:
        added = self.follow_up_of(row)
        return row if added is None else self.tasks[added.first]

    def followed_up_by(self, row: TaskRow) -> tuple[str, ...]:
        """For a follow-up: the tasks of its series that it builds on, newest first."""
        earlier: list[str] = []
        while self.follow_up_of(row) and row.task.after:
            row = self.tasks[row.task.after[0]]
            earlier.append(row.task.id)
        return tuple(earlier)

    def predecessor_of(self, row: TaskRow) -> JobRow | None:
        """For a follow-up: the author whose workspace and agent it may have."""
        added = self.follow_up_of(row)
        if added is None or not row.task.after:
            return None
        author = self.tasks[row.task.after[0]].author or ""
        return self.jobs.get(author) if self.follow_ups.successors.get(author) in (None, added.job) else None

    def shared_workspace_of(self, job: JobRow) -> SharedWorkspace | None:
        name, host = self.task_of(job).workspace, job.host
        return None if name is None or host is None else self.shared_workspaces.get((host, name))

    @property
    def base(self) -> Source:
        return Source(self.environment.base, layout.base_branch(self.environment.run))

    @property
    def begun_integration(self) -> Integration:
        assert self.integration is not None
        return self.integration

    @property
    def permissions(self) -> Permissions | None:
        given = self.plan.permissions
        if not self.run.added_rules:
            return given
        given = given or Permissions()
        return replace(given, allow=(*given.allow, *self.run.added_rules))
