"""A Worker's whole state: its assignment, its parts, and the few facts that depend on several parts."""

import msgspec

from ...agents.channel import Terminals
from ...agents.channels import ChannelKind, channel_for
from ...plan.model import Permissions
from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from ...protocol.reports import Report
from ...protocol.values import Claim, Job, Placement, ReadyHost
from .conversation import Conversation
from .orders import Orders
from .progress import Progress
from .verification import Verification
from .workspace import WorkspaceState


class WorkerState(msgspec.Struct):
    job: Job
    placement: Placement
    ready_host: ReadyHost
    permissions: Permissions | None
    channel_kind: ChannelKind
    channel: object
    """The channel's own state."""
    conversation: Conversation
    progress: Progress = msgspec.field(default_factory=Progress)
    workspace: WorkspaceState = msgspec.field(default_factory=WorkspaceState)
    verification: Verification = msgspec.field(default_factory=Verification)
    orders: Orders = msgspec.field(default_factory=Orders)
    claim: Claim | None = None
    reports: tuple[Report, ...] = ()
    """Each in which an agent has said that the task, as it now reads, is done."""
    claim_stands: bool = False
    """Another try verifies the same report."""
    set_up_for: object = None
    """What the plan said of copying and set-up when they were carried out."""

    @classmethod
    def of(cls, event: e.Assigned) -> "WorkerState":
        placement = event.placement
        kind = channel_for(placement.ready_host.agents.get(placement.agent))
        return cls(
            event.job,
            placement,
            placement.ready_host,
            placement.permissions,
            kind,
            kind.new_state(),
            Conversation(placement.agent),
        )

    @property
    def has_agent(self) -> bool:
        return self.conversation.handle is not None

    @property
    def terminals(self) -> Terminals:
        return self.channel_kind.terminals(self.channel)


APPLIERS = Appliers[WorkerState]()
APPLIERS.ignore(e.Assigned)
on = APPLIERS.on


@on(e.Revised)
def revised(state: WorkerState, event: e.Revised) -> None:
    if event.job.task.prompt_key != state.job.task.prompt_key:
        state.reports = ()
    state.job, state.ready_host = event.job, event.ready_host
    _choose_channel(state)


@on(e.AgentLeaving)
def agent_leaving(state: WorkerState, event: e.AgentLeaving) -> None:
    _choose_channel(state)


@on(e.AgentGone)
def agent_gone(state: WorkerState, event: e.AgentGone) -> None:
    _choose_channel(state)


def _choose_channel(state: WorkerState) -> None:
    """An agent keeps its channel until it has gone."""
    if not state.has_agent:
        kind = channel_for(state.ready_host.agents.get(state.conversation.agent))
        if kind is not state.channel_kind:
            state.channel_kind, state.channel = kind, kind.new_state()


@on(e.Launched)
def launched(state: WorkerState, event: e.Launched) -> None:
    _meter(state, event.agent)


@on(e.AgentTakenOver)
def agent_taken_over(state: WorkerState, event: e.AgentTakenOver) -> None:
    _meter(state, event.agent.name)


def _meter(state: WorkerState, agent: str) -> None:
    state.conversation.spending.launched(agent, state.ready_host.agents.get(agent))


@on(e.Permitted)
def permitted(state: WorkerState, event: e.Permitted) -> None:
    state.permissions = event.permissions


@on(e.Prepared)
def prepared(state: WorkerState, event: e.Prepared) -> None:
    state.set_up_for = state.job.task.setup_key


@on(e.AttemptBegun)
def attempt_begun(state: WorkerState, event: e.AttemptBegun) -> None:
    state.verification.audit.is_current = not state.conversation.launches


@on(e.Reported)
def reported(state: WorkerState, event: e.Reported) -> None:
    state.claim = event.claim
    if event.claim.report.kind == "done" and not event.claim.by_person:
        state.reports += (event.claim.report,)


@on(e.Ended)
def ended(state: WorkerState, event: e.Ended) -> None:
    state.claim_stands = event.claim_stands and not _may_have_moved_on(state)


@on(e.Ordered)
def ordered(state: WorkerState, event: e.Ordered) -> None:
    if event.held is not None:
        state.claim_stands &= not _may_have_moved_on(state)


def _may_have_moved_on(state: WorkerState) -> bool:
    """A person who holds a task may give its agent more to do, so its report is read again."""
    return state.orders.held and state.has_agent and state.claim is not None and not state.claim.by_person


@on(e.ClaimDropped)
def claim_dropped(state: WorkerState, event: e.ClaimDropped) -> None:
    state.claim_stands &= state.claim is None or not state.claim.by_person


@on(e.WorkspaceLost)
def workspace_lost(state: WorkerState, event: e.WorkspaceLost) -> None:
    state.claim_stands = False
    _choose_channel(state)
