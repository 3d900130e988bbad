"""A channel hides how an agent is reached. The Worker gives it orders, and it tells the Worker events.

A job makes one call at a time, each in a named phase. While there is an agent, the phases are the channel's.
When a call shows something, the channel tells its `Owner` an event, and the owner answers at once with an
order, or with none: then the channel goes on watching at its own pace.

A channel is pure, like the Worker. It changes its state only by events, and emits three that the Worker
reads too: `LaunchIntended` before a launch, `Typed` for a message, and `Looked` for the time that
counts against the task's limit.

A channel that learns the id of its agent's session emits `SessionNamed`, after it has told `Started`. The
job's next `Launch` then has that id in `resume`. If the session cannot be loaded, the channel emits
`SessionDropped` before it tells `Started`, and asks for the launch anew: that one has the whole prompt.
One that finds this out only later tells `NotResumed`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import msgspec

from ..protocol import worker_events as e
from ..protocol.failure import Failure
from ..protocol.messages import Message
from ..protocol.phase import Phase
from ..protocol.reports import Report
from ..protocol.sessions import AgentInfo, Launch, Workspace
from ..protocol.usage import Reading, Usage
from ..protocol.values import Job, Question, ReadyHost, RunEnvironment


class Started(NamedTuple):
    handle: str
    """How the channel names the agent, such as by its terminal."""
    adopted: bool = False
    """It was found after a launch that gave no answer."""


class NotStarted(NamedTuple):
    """A launch came to nothing, and may be made again."""


class Reopened(NamedTuple):
    """The session has been resumed, but its program could not be given the prompt. It waits for a message."""


class NotResumed(NamedTuple):
    """The program was started to resume a session, and has not."""

    last_line: str = ""


class Working(NamedTuple):
    """The agent is at work, or a subagent of its own is, whatever the agent has reported."""


class AwaitsCommand(NamedTuple):
    """The agent has given no report, and waits for a command in the background. It can take a message."""

    still_ms: int


class BackgroundEnded(NamedTuple):
    """As `Idle`, when work in the background has ended since the agent stopped, and has not woken it."""


class TurnEnded(NamedTuple):
    report: Report
    """Done or blocked, and an answer to the latest message."""


class Idle(NamedTuple):
    """The agent waits for a message, and has given no report that answers the latest."""

    found: Report
    last_output: str = ""
    still_printing: bool = False
    command_runs: bool = False
    """In the background, but the agent has not said that it waits for it."""
    notice: str = ""
    """Its last words, if they may be its service's."""


class PermissionAsked(NamedTuple):
    """The owner may first make a call of its own. It then polls, and the channel tells this again."""

    title: str
    request: str | None
    """A shell command, "mcp SERVER TOOL", or a line "edit PATH" or "read PATH" for each file."""
    whole: bool
    """Whether `request` is provably uncut and exact."""
    subject: str
    """What an approval is bound to."""
    can_allow: bool = True
    can_deny: bool = True
    by_hand: str = ""
    """How a person does what the channel cannot."""
    tries: int = 0
    """How often this request has been answered to no effect."""
    last_output: str = ""
    folder: str = ""
    """Where the agent's shell stands, if the program says."""


class DialogShown(NamedTuple):
    """The program asks something other than leave for a command or an edit."""

    title: str
    asks_for_trust: bool
    can_allow: bool
    can_deny: bool
    remedy: str
    alike_for_all: bool
    """Every agent of this program would show it."""
    tries: int = 0
    last_output: str = ""


class Limited(NamedTuple):
    reset_wall_ms: int | None
    resumes_itself: bool = False
    needs_restart: bool = False
    last_output: str = ""


class OutOfContext(NamedTuple):
    """The session can take no further message, and the program has not made room by itself."""

    notice: str
    last_output: str = ""


class LoggedOut(NamedTuple):
    notice: str
    how_to_log_in: str


class Erred(NamedTuple):
    notice: str
    retrying: bool = False
    """It has been retrying by itself for too long."""
    still_ms: int = 0
    is_unknown: bool = False
    """The notice does not read like an error that passes."""


class Exited(NamedTuple):
    """The program has ended without a report."""

    last_line: str = ""
    last_output: str = ""
    missed_message: bool = False
    """It was on its way out when the latest message was sent."""
    how: str = "exited without a report."
    """Completes "The agent …"."""
    notice: str = ""
    """What it printed, if it may have been turned away by its service."""


class Lost(NamedTuple):
    """The agent cannot be reached any more, through no fault of its own."""

    detail: str
    may_live_on: bool
    """It may still be at work, and an order to close would end it."""


class Used(NamedTuple):
    """What the agent has used. It may be told at any time between `Started` and `Closed`, and gets no order.

    A channel tells it before the event that ends a turn, and in mid-turn when it can: a budget sees nothing
    else. A cost from a price list must come in a call's output, so that replay needs no price list.
    """

    meter: str
    """Names a count that only grows, such as a session's. It is unique in the run: a count that starts
    again from zero, with each turn or each process, needs a new name each time."""
    total: Usage
    """Since the meter began. Only its growth is counted, whichever job tells of it, and however often."""


class Closed(NamedTuple):
    """The order to close has been carried out."""


AgentEvent = (
    Started
    | NotStarted
    | Reopened
    | NotResumed
    | Working
    | AwaitsCommand
    | BackgroundEnded
    | TurnEnded
    | Idle
    | PermissionAsked
    | DialogShown
    | Limited
    | OutOfContext
    | LoggedOut
    | Erred
    | Exited
    | Lost
    | Used
    | Closed
)


class Situation(msgspec.Struct, frozen=True, gc=False):
    """What a channel may know of the job, to choose when and how closely to look."""

    held: bool
    has_orders: bool
    """A person's order waits for a safe moment."""
    has_messages: bool
    has_news: bool
    """A waiting message asks for something new, so no report so far can answer it."""
    has_question: bool
    blocked: bool
    """The agent has reported that it is blocked, and nothing is expected of it until that is answered."""
    has_reported: bool
    has_slot: bool
    clock_runs: bool
    worked_ms: int
    time_left_ms: int | None
    """None once the agent has been interrupted."""
    activity: str
    has_budget: bool = False
    """Then what a working agent uses must be told often."""


class Surroundings(msgspec.Struct, frozen=True, gc=False):
    workspace: Workspace
    branch: str
    made: bool
    """Whether segue made the workspace."""
    may_have_stray_agent: bool


class Terminals(NamedTuple):
    """What a channel's state says to the commands that show or close terminals."""

    current: str | None = None
    known: tuple[str, ...] = ()
    suspected: bool = False
    """The agent has been silent for a long time."""
    retyped: bool = False


class Owner(Protocol):
    """The Worker, as a channel sees it during one step."""

    now_ms: int
    wall_ms: int
    environment: RunEnvironment

    @property
    def job(self) -> Job: ...
    @property
    def ready_host(self) -> ReadyHost: ...
    @property
    def agent(self) -> AgentInfo: ...
    @property
    def agent_name(self) -> str: ...
    @property
    def launched_agent(self) -> AgentInfo | None:
        """While an agent is being closed, `agent` may be its successor already."""
        ...

    @property
    def situation(self) -> Situation: ...
    @property
    def surroundings(self) -> Surroundings: ...
    @property
    def phase(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def is_resting(self) -> bool:
        """No call is under way, and the host is there to take one."""
        ...

    def tell(self, event: AgentEvent) -> bool:
        """True if the owner has chosen what happens next. Otherwise the channel must."""
        ...

    def obey_orders(self, limited: bool, asks_permission: bool) -> bool:
        """For a channel that has just seen how the agent stands. True if the job has gone elsewhere."""
        ...

    def new_token(self) -> str: ...
    def prompt_ending(self) -> str:
        """Words near the prompt's end that no other task's has."""
        ...

    def launch_request(self, token: str) -> Launch: ...
    def ask(self, question: Question) -> None: ...
    def withdraw(self) -> None: ...
    def take_answer(self) -> object | None:
        """Not None when a person has answered the channel's question."""
        ...

    def emit(self, event: e.WorkerEvent) -> None: ...
    def send(self, to: str, message: Message) -> None: ...
    def move(self, phase: str, index: int = 0, tries: int = 0) -> None: ...
    def rest(self, phase: str, delay_ms: int | None = None) -> None: ...
    def call_again(self) -> None: ...
    def recover(self, failure: Failure, phase: str | None = None) -> None: ...


State = TypeVar("State")


class Channel(ABC, Generic[State]):
    """Made anew for each step. The orders that have a body here are those that few channels need."""

    PHASES: ClassVar[Mapping[str, Phase[Any]]]
    CAN_BE_TAKEN_OVER: ClassVar[bool] = False
    """Whether a follow-up's job can go on with an agent from its handle alone, after `AgentTakenOver`."""

    __slots__ = ("owner", "state")

    def __init__(self, owner: Owner, state: State) -> None:
        self.owner = owner
        self.state = state

    @abstractmethod
    def start(self) -> None:
        """Leads to `Started` or `NotStarted`."""

    @abstractmethod
    def poll(self) -> None:
        """Finds out how the agent stands, now."""

    @abstractmethod
    def wait(self, at_most_ms: int) -> None:
        """Goes on watching, and polls within that time."""

    @abstractmethod
    def sleep(self, for_ms: int | None) -> None:
        """Polls after that time or, without one, when the job gets news."""

    @abstractmethod
    def say(self, words: Callable[[int], str], is_news: bool) -> None:
        """Begins a turn. `words` gives the message, with each of its notes cut to so many characters."""

    @abstractmethod
    def decide(self, verdict: e.Verdict, why: str) -> None:
        """Only in answer to `PermissionAsked` or `DialogShown`. It is carried out when `tell` returns."""

    @abstractmethod
    def interrupt(self, grace_ms: int) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Leads to `Closed`."""

    @property
    @abstractmethod
    def is_at_rest(self) -> bool:
        """Whether the agent, as last seen, will change nothing until it gets a message."""

    @property
    def may_have_stray_agent(self) -> bool:
        return False

    @property
    def can_be_interrupted(self) -> bool:
        """Whether the agent is known to end its turn at `interrupt`, and to take a message afterwards."""
        return True

    @property
    def has_records(self) -> bool:
        """Whether the agent's program keeps a record of its usage, on this machine."""
        return False

    def metered(self, readings: tuple[Reading, ...]) -> None:
        """What that record said just after this step's call."""
        for reading in readings:
            self.owner.tell(Used(reading.meter, reading.total))

    def ready_for_message(self) -> bool:
        return True

    def is_surely_idle(self) -> bool:
        """After `Idle`. If a report could still show, the channel looks further, and this is False."""
        return True

    def attach(self) -> None:
        """The job is taken up again, with the agent that it had."""
        return

    def detach(self) -> None:
        return

    def hinted(self, word: str) -> None:
        """The HostManager has seen a sign of change."""
        return
