"""The nouns that messages and events share."""

from typing import Literal

from msgspec import field

from ..plan.model import Permissions, Plan, Task
from ..record import Record
from .reports import Report
from .repository import InputFile, Involved, Kept, Line, Place, Reuse, Work
from .sessions import AgentInfo, Feature, Workspace

COORDINATOR = "coordinator"
HOSTS = "hosts"
FORGE = "forge"
WORKER = "worker"
WORKER_PREFIX = f"{WORKER}:"

Status = Literal["pending", "ready", "running", "completed", "blocked", "failed"]
Role = Literal["work", "review", "repair", "planning", "merge"]
QuestionKind = Literal[
    "blocked",
    "permission",
    "dialog",
    "login",
    "silent",
    "stalled",
    "edited",
    "review",
    "host",
    "failures",
    "branch",
    "budget",
]
Slot = Literal["seated", "parked", "queued"]
FaultKind = Literal[
    "check", "empty", "uncommitted", "scope", "hook", "git", "answer", "exited", "timeout", "setup", "broken"
]


DROPPED = "dropped"
"""The kind of warning about a repair that loses some of a task's work, whose checks pass all the same."""
ERASED = "erased"
"""The same, when nothing shows that the task still does its job. A person must approve such a repair."""


class RunEnvironment(Record, frozen=True):
    """What was true of this machine when the run started."""

    run: str
    repository: str
    """The repository's main checkout."""
    base: str
    backend: Literal["superset", "local"]
    program: str
    """The backend's executable."""
    folder: str
    """The run's own folder."""
    checkout: str = ""
    """Where the run was started, when that is another worktree."""
    socket: str = ""
    """The local backend's tmux socket."""
    origin: str | None = None
    current_workspace: str | None = None
    plan_path: str | None = None
    utc_offset_ms: int = 0
    port_offset: int = 0
    simulated: bool = False
    base_branch: str | None = None
    """The branch, local or remote, whose tip `base` was."""
    overridden_backend: str | None = None
    """The plan's own `backend`, when a flag took its place."""


class Header(Record, frozen=True):
    format: int
    version: str
    started_ms: int
    environment: RunEnvironment = field(name="setting")
    plan: Plan


class HostNeed(Record, frozen=True):
    """What the plan asks of one host."""

    name: str
    project: str | None = None
    agents: tuple[str, ...] = ()
    workspaces: tuple[str, ...] = ()
    models: bool = False
    reviewers: tuple[str, ...] = ()
    """Further agents, which a repair there may call for. The host is fit without them."""
    metered: tuple[str, ...] = ()
    """The agents that work under a budget."""


class ReadyHost(Record, frozen=True):
    """A host that is fit for work, under the name that the plan gives it."""

    name: str
    id: str
    label: str
    project: str
    repository: Place
    features: tuple[Feature, ...]
    agents: dict[str, AgentInfo] = {}
    workspaces: dict[str, Workspace] = {}
    """Those of the plan's workspace names that exist already."""


class Source(Record, frozen=True):
    """A commit, and the branch under which other hosts can fetch it."""

    commit: str
    branch: str


class Input(Record, frozen=True):
    """What one dependency hands on."""

    task: str
    summary: str = ""
    handoff: str = ""
    files: tuple[str, ...] = ()
    findings: str | None = None
    """The digest of its findings."""


class OpenAgent(Record, frozen=True):
    """An agent whose job is over, and whose conversation can go on."""

    name: str
    job: str
    """The one that launched it."""
    handle: str
    token: str
    turn: int
    tasks: tuple[str, ...]
    """Those that it has done, in order. Its reports may go on naming one of them."""


class Handover(Record, frozen=True):
    """What a completed task's job left, for its follow-up. Any of it may have been cleaned away since."""

    workspace: Workspace
    agent: OpenAgent | None = None
    is_set_up: bool = True
    """The workspace was set up as the follow-up wants it."""


class Listing(Record, frozen=True):
    """For a task that lists items."""

    path: str
    templates: tuple[Task, ...] = ()
    """What the items will fill."""


class Job(Record, frozen=True):
    """What one Worker does. Authors, reviewers, repairers and planners differ only in this."""

    id: str
    role: Role
    task: Task
    base: Source
    sources: tuple[Source, ...] = ()
    """Merged into `base` to give the start commit."""
    inputs: tuple[Input, ...] = ()
    input_files: tuple[InputFile, ...] = field(default=(), name="parcels")
    """Further files for the agent; their paths are from the job's exchange folder."""
    context: str = ""
    conflicts: tuple[str, ...] = ()
    regenerate: dict[str, str] = {}
    has_agent: bool = field(default=True, name="manned")
    remote: str | None = None
    publish: bool = False
    built_on: tuple[Work, ...] = ()
    """The dependencies' work, and the nearest of what they built on."""
    is_follow_up: bool = False
    briefing: tuple[str, ...] = ()
    """Further sections of the prompt."""
    handover: Handover | None = None
    involved: tuple[Involved, ...] = ()
    """For a repair."""
    repair: str | None = None
    """For the review of a repair: that job."""
    holds: tuple[str, ...] = ()
    """Commits whose work `base` has, though they are not its ancestors."""
    line: Line | None = None
    """For a merge that is to land as a line of commits."""
    catches_up: bool = False
    reuse: Reuse | None = None
    has_budget: bool = False
    """The run has one, or the task that it serves."""
    listing: Listing | None = None


class Placement(Record, frozen=True):
    """Where, and with what, a job was admitted."""

    ready_host: ReadyHost = field(name="site")
    agent: str
    port: int
    folder: str
    """The job's folder for segue's files. Readers that are in a shared workspace together have the same."""
    permissions: Permissions | None = None


class SharedWorkspaceHistory(Record, frozen=True):
    """What the jobs that have held a shared workspace's lock left behind."""

    used: bool = False
    set_up: bool = False
    """A read-only job that is still in it has run the set-up, so the next one need not."""
    has_unowned_edits: bool = field(default=False, name="soiled")
    """It holds edits that are nobody's, so checks run in a fresh checkout."""
    may_have_stray_agent: bool = field(default=False, name="haunted")
    """A launch was given up, so an agent of another job may yet turn up."""
    head: str = ""
    """Where segue and verified work have brought a workspace that segue made. Later commits are nobody's."""


class Log(Record, frozen=True):
    """The output of a command that failed, in the run's store."""

    command: str
    digest: str


class Note(Record, frozen=True):
    """Something to tell an agent."""

    text: str
    details: str = ""
    """Travels as a file."""
    findings: str | None = None
    """The digest of a stored file that travels with it."""
    reminder: bool = False
    """It asks for nothing new, so the report of the turn before still answers it."""
    logs: tuple[Log, ...] = ()
    """They travel as files, which are named after the `details`."""


class CheckResult(Record, frozen=True):
    command: str
    exit: int
    output: str = ""
    flaky: bool = False
    timed_out: bool = False
    log: str | None = None
    """The digest of a failure's whole output."""

    @property
    def logs(self) -> tuple[Log, ...]:
        return (Log(self.command, self.log),) if self.log else ()


class RunWarning(Record, frozen=True):
    """Something that a person should know before they use the result. It stops nothing."""

    kind: str
    text: str
    paths: tuple[str, ...]


class Evidence(Record, frozen=True):
    """What segue itself saw."""

    commit: str
    start: str
    files: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    findings: Kept | None = None
    diff: Kept | None = None
    published: bool = False
    warnings: tuple[RunWarning, ...] = ()
    linear: str | None = None
    """For a merge: the tip of the line that has its tree."""
    items: tuple[str, ...] | None = None
    """What it listed. None when there is no list."""


class Claim(Record, frozen=True):
    """What a worker, or a person, said."""

    report: Report
    by_person: bool = False


class Fault(Record, frozen=True):
    """Why an attempt did not succeed."""

    kind: FaultKind
    reason: str
    details: str = ""
    signature: str = ""
    """Equal for tasks that fail in the same way."""
    commit: str | None = None
    fix: str = ""
    """For the agent alone."""
    logs: tuple[Log, ...] = ()
    notice: str = ""
    """The words with which the agent exited at once, if they may be its service's."""


class Question(Record, frozen=True):
    kind: QuestionKind
    text: str
    evidence: str = ""
    remedy: str = ""
    request: str | None = None
    """What an approval is bound to."""
    approvable: bool = False
    deniable: bool = False
    key: str | None = None
    """Questions with the same key are one question."""
