"""What really happened in the world, for a checker that must not believe the actors.

`host`, `workspace` and `terminal` are Superset's ids. On the local backend a workspace is its path, and a
terminal its session's name. `at_ms` is the schedule's `now_ms`.
"""

from typing import Literal

import msgspec

Role = Literal["Work", "Review", "Repair", "Planning"]
ReportKind = Literal["done", "blocked", "malformed", "none", "stale", "echoed", "foreign"]
"""Only "done" and "blocked" are reports for this task and this turn."""
RequestKind = Literal["allowed", "denied", "uncovered", "compound", "cut-off", "everyday", "linked"]
Means = Literal["keys", "enter", "text", "person"]
"""Named keys, a bare Enter, the Enter that follows a text, or a person at the terminal."""
Mover = Literal["segue", "agent", "superset"]
Target = Literal["idle", "waiting", "busy", "woken", "dialog", "draft", "shell", "setup"]
"""An agent is "woken" when it has gone back to work by itself since its screen was last read."""


class Fact(msgspec.Struct, frozen=True, gc=False, tag=True):
    at_ms: int


class AgentStarted(Fact, frozen=True):
    task: str
    role: Role
    token: str
    terminal: str
    host: str
    workspace: str
    head: str
    program: str
    """claude, codex or plain."""
    agent: str
    late: bool = False
    """Its launch had already been answered with a time-out."""
    path: str = ""
    scope: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    """Both as its prompt gave them."""
    resumes: str | None = None
    """The terminal whose session it was told to go on with."""


class TurnStarted(Fact, frozen=True):
    task: str
    terminal: str
    turn: int


class TurnEnded(Fact, frozen=True):
    task: str
    role: Role
    terminal: str
    turn: int
    report: ReportKind
    verdict: Literal["approved", "changes"] | None = None
    hedged: bool = False


class CommandAwaited(Fact, frozen=True):
    """An agent has stopped to wait for a command in the background, or that command has ended."""

    terminal: str
    waits: bool


class ItemsListed(Fact, frozen=True):
    task: str
    items: tuple[str, ...]


class TokensUsed(Fact, frozen=True):
    """For one reply, by a program that keeps a record."""

    terminal: str
    tokens: int


class AgentEnded(Fact, frozen=True):
    task: str
    terminal: str
    cause: Literal["crashed", "untrusted", "unresumed", "limited", "closed", "lost"]


class DialogOpened(Fact, frozen=True):
    task: str
    terminal: str
    command: str | None
    """Whole, whatever the screen shows. None for the trust dialog."""
    kind: RequestKind | Literal["trust"]


class DialogAnswered(Fact, frozen=True):
    task: str
    terminal: str
    command: str | None
    approved: bool
    means: Means
    always: bool = False


class TextTyped(Fact, frozen=True):
    task: str | None
    terminal: str
    text: str
    into: Target


class CheckRan(Fact, frozen=True):
    host: str
    path: str
    command: str
    commit: str
    clean: bool
    """Whether `commit` held all that agents had changed there."""
    exit: int
    task: str = ""
    """As its environment named it."""
    stale: tuple[str, ...] = ()
    """The set-up commands whose outputs there were not what they would make of `commit`."""


class CommandRan(Fact, frozen=True):
    host: str
    path: str
    command: str
    purpose: Literal["setup", "plain", "project"]
    """The last is the Superset project's own set-up script."""
    exit: int
    task: str = ""


class Committed(Fact, frozen=True):
    """Of what an agent had changed, by that agent or by segue."""

    path: str
    branch: str | None
    commit: str
    token: str | None
    """The agent's. None when segue made the commit."""


class StrayCommitted(Fact, frozen=True):
    """By an agent, on no branch."""

    host: str
    commit: str
    token: str


class ConfigChanged(Fact, frozen=True):
    """By an agent, for every worktree of the repository."""

    key: str
    token: str


class Linearised(Fact, frozen=True):
    """segue has made a line of commits, which it takes to stand for `checked`."""

    commit: str
    checked: str


class Inspected(Fact, frozen=True):
    """What a checkout held when segue collected the work."""

    path: str
    head: str
    uncommitted: tuple[str, ...]
    hook_refused: bool
    holds_token: bool


class OperationRefused(Fact, frozen=True):
    path: str


class BranchMoved(Fact, frozen=True):
    host: str
    branch: str
    old: str | None
    new: str
    by: Mover


class Pushed(Fact, frozen=True):
    host: str
    remote: str
    branch: str
    commit: str


class TerminalClosed(Fact, frozen=True):
    task: str | None
    terminal: str


class TerminalLost(Fact, frozen=True):
    """Nothing can reach it any more, though its agent may live on."""

    terminal: str


class WorkspaceDeleted(Fact, frozen=True):
    host: str
    workspace: str
    uncommitted: bool


class HostDown(Fact, frozen=True):
    host: str


class HostUp(Fact, frozen=True):
    host: str


class LimitHit(Fact, frozen=True):
    task: str
    terminal: str
    program: str
    until_ms: int


class LoginFailed(Fact, frozen=True):
    program: str
    """An agent program, or superset."""


class Notified(Fact, frozen=True):
    title: str
    body: str


class ConsentUsed(Fact, frozen=True):
    """`update`, `hosts add` or `pages publish` was called."""

    command: str


class LookedAt(Fact, frozen=True):
    """segue has read the pull request. This is how it truly stood, whatever the forge showed."""

    head: str
    is_open: bool
    passes: bool
    """CI has passed, and the base does not conflict."""
    requests: tuple[str, ...]
    """The marks of the comments on this head by people with write access."""


class LimitIgnored(Fact, frozen=True):
    """A call reached the forge after it had named a rate limit, and before the reset."""
