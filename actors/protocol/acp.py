"""What passes between segue and the holder of an ACP agent: orders one way, and a status the other.

The holder carries out each numbered order once, and its status names the last. So every call here is safe
to repeat, and a status that has taken all orders shows their effects.
"""

from typing import Literal

from ..record import Record
from .sessions import Launch, Request, Terminal
from .usage import Usage


class Prompt(Record, frozen=True, tag="prompt"):
    number: int
    text: str


class Decide(Record, frozen=True, tag="decide"):
    number: int
    request: int
    """A `ToolRequest.number`. If that one is no longer open, nothing is answered."""
    allow: bool


class Cancel(Record, frozen=True, tag="cancel"):
    number: int


Order = Prompt | Decide | Cancel


class ToolRequest(Record, frozen=True):
    """The agent asks leave for a tool call."""

    number: int = 0
    title: str = ""
    tool_kind: str = ""
    """The protocol's word, such as "execute" or "edit"."""
    tool_name: str = ""
    command: str | None = None
    folder: str = ""
    """Where the command runs, if the agent says."""
    targets: tuple[str, ...] = ()
    """Paths. These and `folder`, when inside the workspace, are relative to it."""
    mcp: str = ""
    """For a tool of an MCP server: "SERVER TOOL"."""
    details: str = ""
    """Its input as JSON, or else what the agent says of it."""
    cut: bool = False
    can_allow_once: bool = True


class AgentError(Record, frozen=True):
    code: int
    message: str


class Status(Record, frozen=True):
    state: Literal["starting", "working", "idle"] = "starting"
    orders_taken: int = 0
    heard: int = 0
    """How many messages the agent has sent in this turn."""
    activity: str = ""
    request: ToolRequest | None = None
    """The oldest that is open."""
    said: str = ""
    """The end of the agent's words in this turn, once the turn or the agent has ended."""
    stop_reason: str = ""
    error: AgentError | None = None
    """With which it answered the prompt, or refused to begin a session."""
    id: str | None = None
    """The session's, if the agent can load it again."""
    load_failed: bool = False
    usage: Usage | None = None
    """Since this holder began."""
    ending: str | None = None
    """Completes "The agent …", once its process has ended."""
    stderr: str = ""
    """Its end, with an `ending`."""
    has_quit: bool = False
    """It ended by itself, so its stderr may say why."""


class HolderReading(Record, frozen=True):
    status: Status
    lost: str | None = None
    """Why the holder cannot be reached. `status` is then the last that it wrote."""


class SubagentSigns(Record, frozen=True):
    """Keys and values in a tool call's input, for a program whose turn can end before its subagents do."""

    id_key: str
    news_key: str
    started: str
    ended: tuple[str, ...]


class HolderSetup(Record, frozen=True):
    cwd: str
    resume: str | None = None
    mode: str | None = None
    model: str | None = None
    effort: str | None = None
    approves_all: bool = False
    thoughts_apart: bool = False
    cost_before_usd: float = 0.0
    """Of the session that is resumed."""
    subagent_signs: SubagentSigns | None = None


class LaunchHolder(Request[str], frozen=True):
    """The holder's terminal. Safe to repeat."""

    launch: Launch
    program: str | None = None
    """The built-in program behind the agent's command, if any."""
    cost_before_usd: float = 0.0


class ReadStatus(Request[HolderReading], frozen=True):
    terminal: Terminal


class SendOrder(Request[None], frozen=True):
    terminal: Terminal
    order: Order
