"""The parts of the `superset` CLI's JSON that segue reads. Other keys are ignored."""

import msgspec

FRAMING = frozenset(
    (
        *("id", "hostId", "paneId", "presetId", "projectId", "sessionId", "terminalId", "workspaceId"),
        *("name", "branch", "path", "worktreePath", "kind", "state", "type"),
    )
)
"""The keys whose values name something, and so are never masked."""


class Shape(msgspec.Struct, rename="camel", gc=False):
    pass


class Account(Shape):
    email: str | None = None
    name: str | None = None
    organization_name: str | None = None


class Status(Shape):
    host_id: str


class Host(Shape):
    id: str
    name: str | None = None
    online: str | bool = "no"


class Woken(Shape):
    cancelled: bool = False


class AddedHost(Shape):
    host_id: str
    name: str


class Updated(Shape):
    current: str
    target: str
    updated: bool = False


class Repository(Shape):
    path: str | None = None
    url: str | None = None
    is_primary: bool = False


class Project(Shape):
    """It has `path` and `repo`, or in later versions `repositories`."""

    id: str
    name: str
    path: str | None = None
    repo: str | None = None
    repositories: tuple[Repository, ...] = ()


class AgentConfig(Shape):
    id: str
    preset_id: str | None = None
    label: str | None = None
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, object] | None = None


class Workspace(Shape):
    id: str
    name: str | None = None
    branch: str | None = None
    type: str = "worktree"
    project_id: str | None = None
    worktree_path: str | None = None
    worktree_exists: bool = True


class Terminal(Shape):
    terminal_id: str
    label: str | None = None
    created_at: float = 0
    exited: bool = False


class Created(Shape):
    workspace: Workspace
    terminals: tuple[Terminal, ...] = ()


class Refusal(Shape):
    reason: str


class Deleted(Shape):
    deleted: tuple[str, ...]
    not_found: tuple[str, ...] = ()
    failed: tuple[Refusal, ...] = ()


class Terminals(Shape):
    sessions: tuple[Terminal, ...]


class Session(Shape):
    kind: str
    session_id: str


class Text(Shape):
    text: str
    cols: int | None = None


class AgentState(Shape):
    state: str


class Explanation(Shape):
    state: str
    headline: str = ""
    because: str = ""
    details: tuple[str, ...] = ()


class SnapshotTerminal(Shape):
    id: str
    agent: AgentState | None = None


class SnapshotWorkspace(Shape):
    terminals: tuple[SnapshotTerminal, ...] = ()


class Snapshot(Shape):
    workspaces: tuple[SnapshotWorkspace, ...]


class Page(Shape):
    url: str


class Pane(Shape):
    id: str
    terminal_id: str | None = None


class Tab(Shape):
    id: str
    panes: tuple[Pane, ...] = ()


class Layout(Shape):
    tabs: tuple[Tab, ...]


class OpenedPane(Shape):
    pane_id: str | None = None
