"""The Sessions port: workspaces, agents and terminals.

Requests and replies are not stored: the trace holds the argv and the raw output, so that parsing is
replayed too. Each request gives the reply that its docstring names, or a `Failure`. `host` is a host's id.
"""

from typing import Generic, Literal, TypeVar

from ..plan.model import Agent
from ..record import Record
from .usage import Reading

Reply = TypeVar("Reply", covariant=True)

Feature = Literal[
    "workspaces",  # The backend makes workspaces; otherwise they are plain worktrees.
    "terminals",  # list, read, send and close: nothing works without them.
    "parallel",  # Calls may overlap.
    "named_launch",  # A launch's token names its terminal, so launching again is harmless.
    "cheap_reads",  # A call costs next to nothing.
    "keys",
    "model",
    "hints",  # One call tells of all of a host's terminals.
    "agent_wait",
    "send_wait",
    "transcript",
    "explain",
    "terminal_wait",
    "notifications",
    "panes",
    "pages",
    "hosts_add",
    "attach",
]


class Output(Record, frozen=True, tag="output"):
    """What a process gave. `exit` is negative when it was killed, and 127 when it could not start."""

    exit: int
    stdout: str = ""
    stderr: str = ""
    readings: tuple[Reading, ...] = ()
    """For a call with a `meter`."""


class Request(Record, Generic[Reply], frozen=True):
    pass


class Terminal(Record, frozen=True):
    host: str
    workspace: str
    id: str


class HostInfo(Record, frozen=True):
    id: str
    name: str
    online: bool


class Project(Record, frozen=True):
    id: str
    name: str
    path: str
    """Empty when a newer CLI lists an older host's project."""
    url: str | None = None
    repositories: int = 1


class AgentInfo(Record, frozen=True):
    id: str
    names: tuple[str, ...]
    """Its preset id and label."""
    program: str | None = None
    """The built-in program that it runs, if any."""
    skips_permissions: bool = False
    config: Agent | None = None
    """How to start it, for a backend that has no agent list of its own."""
    sandboxed: bool = False
    """Its commands can neither write to git's own folder nor open a socket."""


class Workspace(Record, frozen=True):
    id: str
    name: str
    branch: str
    path: str | None = None
    project: str | None = None
    main: bool = False
    setup_terminal: str | None = None
    """Only from `CreateWorkspace`: where the project's own set-up script runs."""


class Screen(Record, frozen=True):
    text: str
    cols: int | None = None
    exited: bool | None = None
    """Whether the agent's process has ended. None when only the text can tell."""
    hooks: str = ""
    """The newest lines of the agent's hook log since segue last typed."""
    reading: bool = False
    """The agent's process is known to be waiting for a line of input."""
    session: str = ""
    """The id of the session that the agent began or resumed, once that is known."""


class Describe(Request[tuple[Feature, ...]], frozen=True):
    """What the program can do. "unsupported" means: ask `Help` instead. Another program is "refused"."""


class Help(Request[tuple[Feature, ...]], frozen=True):
    """The features that one help text shows."""

    topic: tuple[str, ...]


class WhoAmI(Request[str], frozen=True):
    """The account, in words."""


class ThisHost(Request[str], frozen=True):
    """This machine's host id."""


class ListHosts(Request[tuple[HostInfo, ...]], frozen=True):
    pass


class WakeHost(Request[None], frozen=True):
    host: str


class ListProjects(Request[tuple[Project, ...]], frozen=True):
    host: str


class ListAgents(Request[tuple[AgentInfo, ...]], frozen=True):
    host: str


class ListWorkspaces(Request[tuple[Workspace, ...]], frozen=True):
    host: str


class CreateWorkspace(Request[Workspace], frozen=True):
    """For a branch that exists. Safe to repeat. The reply has no `path`."""

    host: str
    project: str
    name: str
    branch: str


Opening = Literal["checkout", "session", "projectless"]
"""On the project's own checkout, or in a scratch folder, as a newer and an older CLI spell that."""


class OpenWorkspace(Request[Workspace], frozen=True):
    """A workspace that only holds terminals: it has no branch of its own, and runs no set-up."""

    host: str
    project: str
    name: str
    way: Opening


class GetWorkspace(Request[Workspace], frozen=True):
    host: str
    workspace: str


class DeleteWorkspace(Request[None], frozen=True):
    host: str
    workspace: str


class ListTerminals(Request[tuple[str, ...]], frozen=True):
    """The live terminals' ids."""

    host: str
    workspace: str


class CreateTerminal(Request[str], frozen=True):
    host: str
    workspace: str
    command: str | None = None


class Launch(Request[str], frozen=True):
    """The new terminal's id. Not safe to repeat."""

    host: str
    workspace: str
    path: str
    agent: str
    """An `AgentInfo.id`."""
    prompt: str
    token: str
    """Unique to this launch, and safe as a name."""
    env: dict[str, str] = {}
    model: str | None = None
    effort: str | None = None
    attachments: tuple[str, ...] = ()
    config: Agent | None = None
    guarded: bool = False
    """The plan has permission rules, so the program should ask."""
    trusted: bool = False
    """segue made the workspace."""
    resume: str | None = None
    """The id of a session to go on with. `prompt` is then only its next message."""


class ReadScreen(Request[Screen], frozen=True):
    terminal: Terminal
    whole: bool = False
    """All of the scrollback, not only its last part."""


class FindSession(Request[str], frozen=True):
    """As `Screen.session`, also when the terminal is gone. Only for an agent with a `config`."""

    terminal: Terminal


class ReadTranscript(Request[str], frozen=True):
    """Exactly what the agent has said since the last message to it."""

    terminal: Terminal


class SendText(Request[None], frozen=True):
    """Pastes `text` and presses Enter. Not safe to repeat. With `confirm`, waits for the agent to stir."""

    terminal: Terminal
    text: str
    confirm: bool = False


class SendKeys(Request[None], frozen=True):
    """Keys by their tmux names: "Enter", "Escape", "Down", "Up" or one character. Not safe to repeat."""

    terminal: Terminal
    keys: tuple[str, ...]


class CloseTerminal(Request[None], frozen=True):
    terminal: Terminal


class Hints(Request[dict[str, str]], frozen=True):
    """A word for each of a host's terminals that changes when the terminal is worth a look.

    "working", "blocked" and "idle" come from the agent's hooks. Other words promise nothing.
    """

    host: str
    terminals: tuple[str, ...] | None = None
    """The reply may leave out all others."""


class AwaitAgent(Request[str], frozen=True):
    """The agent's hint once it has settled, or "waited"."""

    terminal: Terminal
    seconds: int


class AwaitText(Request[None], frozen=True):
    terminal: Terminal
    pattern: str
    seconds: int


class Explain(Request[str], frozen=True):
    """Superset's own account of the agent's state, in words."""

    terminal: Terminal


class Notify(Request[None], frozen=True):
    title: str
    body: str


class Update(Request[str], frozen=True):
    """Replaces the installed CLI, and says what happened. Needs a person's consent."""


class AddHost(Request[HostInfo], frozen=True):
    """Installs Superset on another machine over SSH. Needs a person's consent."""

    target: str
    name: str | None = None


class PublishPage(Request[str], frozen=True):
    """The page's URL. It is lasting and visible to the organization: needs a person's consent."""

    path: str
    title: str


class Pane(Record, frozen=True):
    id: str
    tab: str
    terminal: str | None = None


class ListPanes(Request[tuple[Pane, ...]], frozen=True):
    host: str
    workspace: str


class OpenPane(Request[str | None], frozen=True):
    """Shows a terminal in the desktop app, in a new tab or `beside` a pane. Gives the new pane's id."""

    terminal: Terminal
    beside: str | None = None
    direction: Literal["right", "left", "down", "up"] = "right"
