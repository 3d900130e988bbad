"""A resolved plan: defaults applied, templates expanded, durations in milliseconds."""

from operator import attrgetter
from typing import Literal, NamedTuple

from ..record import Record

THIS_MACHINE = ""
"""The host of a task that names none."""

HUMAN = "human"
"""The `review` value that puts the diff in the inbox."""

Helper = Literal["review", "repair"]
"""A job that serves a task without being its author."""


class Check(Record, frozen=True):
    run: str
    timeout_ms: int
    lock: str | None = None
    retries: int = 0
    task: str | None = None
    """Whose it is, when a repair runs it. No plan sets this."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    """With them, a set-up command runs once on a host for each content of its `inputs`."""


MessKind = Literal["conflict_markers", "tokens", "large_files", "outside_links", "reverts", "whitespace_only"]
EVERYWHERE = ("**",)


class Allowance(Record, frozen=True):
    """Where something that would be refused as a mess is meant."""

    kind: MessKind
    paths: tuple[str, ...]


Unit = Literal["usd", "tokens"]


class Budget(Record, frozen=True):
    """It is reached with either."""

    usd: float | None = None
    tokens: int | None = None

    @property
    def units(self) -> tuple[Unit, ...]:
        return ("usd",) * (self.usd is not None) + ("tokens",) * (self.tokens is not None)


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
    verify: Literal["commit", "workspace", "clean"] = "workspace"
    """A plan's default is "commit". This one is for stored plans that name none."""
    template: str | None = None
    """The `for_each` task that this is an instance of."""
    planning: bool = False
    """Set by `segue plan`: the task's findings must be a valid plan."""
    tests: tuple[str, ...] = ()
    """Empty means the files that are named as tests usually are."""
    changed_tests: Literal["warn", "refuse"] = "warn"
    allow: tuple[Allowance, ...] = ()
    budget: Budget | None = None
    lists_items: bool = False
    """A `for_each` takes its items from this task."""
    items_from: tuple[str, ...] = ()
    """It is a template, and never starts. Once these have listed its items, its instances take its place."""
    item: str | None = None
    """For such an instance."""

    @property
    def agents(self) -> list[str]:
        """Every agent that may work on it: its own, the fallback and the reviewer."""
        reviewer = self.review if self.review != HUMAN else None
        return [name for name in (self.agent, self.fallback, reviewer) if name]

    @property
    def prompt_key(self) -> object:
        """What the work is to be."""
        return _PROMPT_KEY(self)

    @property
    def setup_key(self) -> object:
        """What a workspace is set up with."""
        return _SETUP_KEY(self)

    @property
    def verification_key(self) -> object:
        """All that a verdict on the work depends on."""
        return _VERIFICATION_KEY(self)

    def inherited_by(self, helper: Helper) -> "Task":
        """What a helper job for this task starts from. Every other field has its default."""
        return Task(
            **{name: getattr(self, name) for name, rule in TASK_FIELDS.items() if helper in rule.helpers}
        )


OnEdit = Literal["fixed", "retell", "reprovision", "reverify", "next_use"]
"""What it does to a task that has begun when a field is edited.

fixed         The edit is refused.
retell        The agent is told, and the work is verified again.
reprovision   The workspace is set up again, and the work is verified again.
reverify      A verdict from before the edit does not count.
next_use      Nothing is done again. The new value holds from when it is next read.
"""


class FieldRule(NamedTuple):
    on_edit: OnEdit
    helpers: tuple[Helper, ...] = ()
    """The helper jobs that inherit the field."""


TASK_FIELDS = {
    "id": FieldRule("fixed", ("review", "repair")),
    "after": FieldRule("fixed"),
    "read_only": FieldRule("fixed"),
    "workspace": FieldRule("fixed"),
    "objective": FieldRule("retell", ("review", "repair")),
    "acceptance": FieldRule("retell", ("review",)),
    "lists_items": FieldRule("retell"),
    "setup": FieldRule("reprovision", ("review",)),
    "copy": FieldRule("reprovision", ("review", "repair")),
    "files": FieldRule("reverify"),
    "protect": FieldRule("reverify"),
    "checks": FieldRule("reverify"),
    "allow_empty": FieldRule("reverify"),
    "commit": FieldRule("reverify"),
    "verify": FieldRule("reverify"),
    "tests": FieldRule("reverify", ("repair",)),
    "changed_tests": FieldRule("reverify", ("repair",)),
    "allow": FieldRule("reverify", ("repair",)),
    "review": FieldRule("reverify"),
    "agent": FieldRule("next_use", ("review", "repair")),
    "attempts": FieldRule("next_use", ("review", "repair")),
    "timeout_ms": FieldRule("next_use", ("review", "repair")),
    "copy_to_hosts": FieldRule("next_use", ("review", "repair")),
    "model": FieldRule("next_use", ("repair",)),
    "effort": FieldRule("next_use", ("repair",)),
    "fallback": FieldRule("next_use", ("repair",)),
    "budget": FieldRule("next_use"),
    "hosts": FieldRule("next_use"),
    "attachments": FieldRule("next_use"),
    "review_rounds": FieldRule("next_use"),
    "template": FieldRule("next_use"),
    "items_from": FieldRule("fixed"),
    "item": FieldRule("next_use"),
    "planning": FieldRule("next_use"),
}
"""Every field of `Task` has a row."""


def _fields(*on_edit: OnEdit) -> tuple[str, ...]:
    return tuple(name for name, rule in TASK_FIELDS.items() if rule.on_edit in on_edit)


FIXED_ONCE_BEGUN = _fields("fixed")
_PROMPT_KEY = attrgetter(*_fields("retell"))
_SETUP_KEY = attrgetter(*_fields("reprovision"))
_VERIFICATION_KEY = attrgetter(*_fields("retell", "reprovision", "reverify"))
_KEY_OF = {"hosts": "host", "timeout_ms": "timeout"} | dict.fromkeys(
    ("template", "items_from", "item", "lists_items"), "for_each"
)


def edited_keys(old: Task, new: Task) -> list[str]:
    """As a plan's file spells them."""
    return [_KEY_OF.get(name, name) for name in TASK_FIELDS if getattr(old, name) != getattr(new, name)]


class Agent(Record, frozen=True):
    """An `[agents.NAME]` table."""

    command: tuple[str, ...] = ()
    """A program of the user's own. Empty means the built-in preset `like`."""
    like: str | None = None
    """The built-in program whose launch and screens this one has."""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    bypass_permissions: bool = False
    protocol: Literal["terminal", "acp"] = "terminal"
    reports_usage: bool = False


class Host(Record, frozen=True):
    max_parallel: int | None = None
    project: str | None = None


class Permissions(Record, frozen=True):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    otherwise: Literal["ask", "deny"] = "ask"
    everyday: bool = False


class Integrate(Record, frozen=True):
    agent: str
    """Who repairs conflicts and failures."""
    attempts: int
    timeout_ms: int
    checks: tuple[Check, ...] = ()
    setup: tuple[Check, ...] = ()
    copy: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    history: Literal["linear", "merges"] = "merges"
    """A plan's default is "linear". This one is for stored plans that name none."""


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
    budget: Budget | None = None
