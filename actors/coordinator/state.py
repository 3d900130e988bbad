"""What the Coordinator knows: tasks, jobs, hosts, questions and integration."""

from collections import Counter, deque

from sortedcontainers import SortedList

from ..plan.graph import heights
from ..plan.layout import base_branch
from ..plan.model import Permissions, Plan, Task
from ..protocol.coordinator_events import Ending, RunHalted
from ..protocol.messages import HostDown
from ..protocol.values import RunWarning, Setting, Site, Source
from .rows import JobRow, Landing, Lane, OpenQuestion, Rank, Room, TaskRow


class CoordinatorState:
    def __init__(self, setting: Setting, plan: Plan) -> None:
        self.setting = setting
        self.plan = plan
        self.started = False
        self.paused = False
        self.cancelled = False
        self.halted: RunHalted | None = None
        self.ending: Ending | None = None
        self.steered: dict[str, str | None] = {}
        """Each command's id, and why it was refused, if it was."""
        self.warnings: dict[RunWarning, str | None] = {}
        """Each with its task, if it has one."""
        self.warned: dict[tuple[str, str], RunWarning] = {}
        """By kind and text."""
        self.rules: tuple[str, ...] = ()
        self.unpublished = deque[tuple[str | None, Source]](
            [(None, Source(setting.base, base_branch(setting.run)))]
        )
        """Commits that the remote lacks, each with its host. None is the user's own repository."""
        self.pushing = False
        self.push_failures = 0

        self.sites: dict[str, Site] = {}
        self.down: dict[str, HostDown] = {}
        self.outdated: set[str] = set()
        """Hosts whose site does not know the edited plan's agents yet."""
        self.limits: dict[tuple[str, str], int] = {}

        self.tasks: dict[str, TaskRow] = {}
        self.statuses: Counter[str] = Counter()
        self.completed: list[str] = []
        self.signatures: Counter[str] = Counter()
        self.accepted_signatures: set[str] = set()
        self.hosts: tuple[str, ...] = ()

        self.jobs: dict[str, JobRow] = {}
        self.live: dict[str, JobRow] = {}
        """Those that are active, parked or stopping."""
        self.lanes: dict[Lane, SortedList[Rank]] = {}
        self.slots_used = 0
        self.load: Counter[str] = Counter()
        self.seatings = 0
        self.rooms: dict[tuple[str, str], Room] = {}

        self.questions: dict[str, OpenQuestion] = {}
        self.question_keys: dict[str, str] = {}
        self.questions_asked = 0
        self.excused: dict[str, str | None] = {}
        self.landing: Landing | None = None
        self.adopt(plan)

    def adopt(self, plan: Plan) -> None:
        """Takes a plan's tasks and graph, and keeps what has happened to those that were known."""
        known, height = self.tasks, heights(plan)
        self.plan, self.tasks = plan, {}
        for order, task in enumerate(plan.tasks):
            row = self.tasks[task.id] = known.get(task.id) or TaskRow(task, order)
            row.task, row.order, row.height, row.children = task, order, height[task.id], []
        for row in self.tasks.values():
            row.unmet = sum(self.tasks[parent].commit is None for parent in row.task.after)
            for parent in row.task.after:
                self.tasks[parent].children.append(row.task.id)
        self.statuses = Counter(row.status for row in self.tasks.values())
        self.held = sum(row.held for row in self.tasks.values())
        self.editors = sum(not task.read_only for task in plan.tasks)
        self.hosts = tuple(dict.fromkeys(host for task in plan.tasks for host in task.hosts))

    def task_of(self, job: JobRow) -> Task:
        return job.spec.task if job.spec else self.tasks[job.task].task

    def room_of(self, job: JobRow) -> Room | None:
        name = self.task_of(job).workspace
        return None if name is None or job.host is None else self.rooms.get((job.host, name))

    @property
    def permissions(self) -> Permissions | None:
        given = self.plan.permissions
        if not self.rules:
            return given
        given = given or Permissions()
        return Permissions((*given.allow, *self.rules), given.deny, given.otherwise)

    @property
    def tasks_are_settled(self) -> bool:
        """Any that are still pending wait for a task that has failed."""
        return not (self.statuses["ready"] or self.statuses["running"] or self.statuses["blocked"])
