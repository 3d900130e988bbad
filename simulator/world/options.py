"""The world's fixed circumstances, for stories and benchmarks. A `Span` is drawn from uniformly."""

from typing import Literal

from ...actors.record import Record
from .facts import RequestKind

Generation = Literal["basic", "full"]
Backend = Literal["superset", "local"]
Span = tuple[int, int]


class Outage(Record, frozen=True):
    """No wake command ends it."""

    host: str
    """A host's name. "" is this machine, whose service stops."""
    at_ms: int
    length_ms: int


class UsageLimit(Record, frozen=True):
    program: Literal["claude", "codex"]
    at_ms: int
    length_ms: int


class Options(Record, frozen=True):
    backend: Backend = "superset"
    root: str = "/home/dev/code/shop"
    """The repository on this machine."""
    work_ms: Span = (20_000, 90_000)
    """From a first turn's start to its edits. Later turns take a quarter of it."""
    report_delay_ms: Span = (2_000, 8_000)
    """From a turn's edits, and its commit, to its report."""
    never_commits_share: float = 0.2
    """Of the agents that are not told to commit."""
    chatter_ms: int | None = None
    """A working agent prints a line this often."""
    command_ms: Span = (1_000, 10_000)
    """A check or a set-up command."""
    zero_latency: bool = False
    """Calls, git operations and commands answer at once, and agents start at once."""
    project_setup_ms: int | None = None
    """The project has a set-up script, which takes this long in each new workspace."""
    outages: tuple[Outage, ...] = ()
    asleep: tuple[str, ...] = ()
    """Hosts that are offline until they are woken."""
    limits: tuple[UsageLimit, ...] = ()
    permission_prompts: int = 0
    """Dealt out over the tasks whose agent can ask."""
    permission_kinds: tuple[RequestKind, ...] = ("allowed", "denied", "uncovered", "compound", "cut-off")
    """The kinds of those prompts, in rotation."""
    conflicts: tuple[tuple[str, str], ...] = ()
    """Pairs of tasks that write the same file. Their `files` must allow one."""
    clashes: tuple[tuple[str, str], ...] = ()
    """Pairs of tasks that pass alone and fail together."""
    desktop: bool = True
    """Whether the desktop app is there for notifications and panes."""
