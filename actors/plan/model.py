"""A resolved plan: defaults applied, templates expanded, durations in milliseconds."""

from typing import Literal

from ..record import Record

THIS_MACHINE = ""
"""The host of a task that names none."""

HUMAN = "human"
"""The `review` value that puts the diff in the inbox."""


class Check(Record, frozen=True):
    run: str
    timeout_ms: int
    lock: str | None = None
    retries: int = 0


class Task(Record, frozen=True):
    id: str
    objective: str
    agent: str
    attempts: int
    timeout_ms: int
    after: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Empty means anything."""
    protect: tuple[str, ...] = ()
    acceptance: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    setup: tuple[Check, ...] = ()
    copy: tuple[str, ...] = ()
    copy_to_hosts: bool = False
    """Whether the `copy` files may leave this machine."""
    read_only: bool = False
    allow_empty: bool = False
    hosts: tuple[str, ...] = (THIS_MACHINE,)
    workspace: str | None = None
    """A name that tasks share, an existing Superset workspace's name or id, or "current"."""
    model: str | None = None
    effort: str | None = None
    attachments: tuple[str, ...] = ()
    """Absolute paths on this machine."""
    fallback: str | None = None
    review: str | None = None
    review_rounds: int = 2
    commit: Literal["segue", "agent"] = "segue"
    verify: Literal["workspace", "clean"] = "workspace"
    template: str | None = None
    """The `for_each` task that this is an instance of."""
    planning: bool = False
    """Set by `segue plan`: the task's findings must be a valid plan."""

    @property
    def agents(self) -> list[str]:
        """Every agent that may work on it: its own, the fallback and the reviewer."""
        reviewer = self.review if self.review != HUMAN else None
        return [name for name in (self.agent, self.fallback, reviewer) if name]

    @property
    def brief(self) -> object:
        """What the work is to be."""
        return self.objective, self.acceptance

    @property
    def furnishing(self) -> object:
        return self.setup, self.copy

    @property
    def terms(self) -> object:
        """All that a verdict on the work depends on."""
        rules = self.files, self.protect, self.checks, self.allow_empty, self.commit, self.verify, self.review
        return self.brief, self.furnishing, rules


class Agent(Record, frozen=True):
    """An `[agents.NAME]` table."""

    command: tuple[str, ...] = ()
    """A program of the user's own. Empty means the built-in preset `like`."""
    like: str | None = None
    """The built-in program whose launch and screens this one has."""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    bypass_permissions: bool = False


class Host(Record, frozen=True):
    max_parallel: int | None = None
    project: str | None = None


class Permissions(Record, frozen=True):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    otherwise: Literal["ask", "deny"] = "ask"


class Integrate(Record, frozen=True):
    agent: str
    """Who repairs conflicts and failures."""
    attempts: int
    timeout_ms: int
    checks: tuple[Check, ...] = ()
    setup: tuple[Check, ...] = ()
    copy: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()


class Plan(Record, frozen=True):
    name: str
    max_parallel: int
    tasks: tuple[Task, ...]
    integration: Integrate
    """How to integrate, whether the plan asks for it or `segue integrate` does later."""
    integrate: bool = False
    """Whether the plan has an `[integrate]` table."""
    backend: Literal["auto", "superset", "local"] = "auto"
    base: str | None = None
    context: str = ""
    project: str | None = None
    """The Superset project's name or id. Default: the one that holds this repository."""
    remote: str | None = None
    """The git remote that carries commits between hosts, and the consent to push to it."""
    agents: dict[str, Agent] = {}
    hosts: dict[str, Host] = {}
    permissions: Permissions | None = None
    regenerate: dict[str, str] = {}
    """File pattern to the command that rebuilds the file."""
    notify: str | None = None
    close_terminals: bool = False
