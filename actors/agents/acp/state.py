"""What the ACP channel knows, and how each event changes it. Times are on the run's clock."""

from typing import Literal

import msgspec

from ...protocol import worker_events as e
from ...protocol.acp import Order
from ...protocol.appliers import Appliers
from ...protocol.reports import State
from ..channel import Terminals

METER_PREFIX = "acp:"
"""Of the meters for what the agent itself says. Each holder has one."""


class Look(msgspec.Struct):
    """The latest status."""

    at_ms: int
    changed_ms: int
    state: State = "working"
    digest: str = ""
    counting: bool = True
    """Whether the time since then counts against the task's limit."""
    suspected: bool = False


class Holder(msgspec.Struct):
    """One launched agent."""

    terminal: str
    look: Look
    last_input_ms: int
    turn_began_wall_ms: int
    turn: int
    oldest_valid_turn: int
    earlier_tasks: tuple[str, ...] = ()
    """What an agent that was taken over has done."""
    order: Order | None = None
    """The latest."""
    is_order_taken: bool = True
    hint: str = ""
    hint_unseen: bool = False
    session: str | None = None


class AcpState(msgspec.Struct):
    holder: Holder | None = None
    token: str = ""
    """Of the latest launch."""
    launching_wall_ms: int | None = None
    """Of the first launch that has given no agent yet."""
    known_terminals: tuple[str, ...] = ()
    costs_usd: dict[str, float] = {}
    """What the agent has said that the present session costs, by holder."""
    usage_source: Literal["records", "protocol"] | None = None
    """The first that has told of the session's usage. The other would count it again."""

    @property
    def running(self) -> Holder:
        assert self.holder is not None
        return self.holder


def terminals(state: AcpState) -> Terminals:
    if (holder := state.holder) is None:
        return Terminals(known=state.known_terminals)
    return Terminals(holder.terminal, state.known_terminals, holder.look.suspected)


APPLIERS = Appliers[AcpState]()
on = APPLIERS.on


@on(e.LaunchIntended)
def launch_intended(state: AcpState, event: e.LaunchIntended) -> None:
    state.token = event.token
    state.launching_wall_ms = state.launching_wall_ms or event.at_wall_ms


@on(e.Launched)
def launched(state: AcpState, event: e.Launched) -> None:
    at = event.at_ms
    began_wall_ms = min(state.launching_wall_ms or event.at_wall_ms, event.at_wall_ms)
    state.launching_wall_ms = None
    state.holder = Holder(event.terminal, Look(at, at), at, began_wall_ms, event.turn, event.turn)
    state.known_terminals += (event.terminal,)
    if event.turn == 1:
        state.costs_usd, state.usage_source = {}, None


@on(e.AgentTakenOver)
def agent_taken_over(state: AcpState, event: e.AgentTakenOver) -> None:
    agent, at = event.agent, event.at_ms
    state.holder = Holder(
        agent.handle, Look(at, at), at, event.at_wall_ms, agent.turn, agent.turn, agent.tasks
    )
    state.known_terminals += (agent.handle,)


@on(e.AgentGone)
def agent_gone(state: AcpState, event: e.AgentGone) -> None:
    state.holder = None


@on(e.WorkspaceLost)
def workspace_lost(state: AcpState, event: e.WorkspaceLost) -> None:
    state.holder = None


@on(e.SessionNamed)
def session_named(state: AcpState, event: e.SessionNamed) -> None:
    if state.holder:
        state.holder.session = event.id


@on(e.Metered)
def metered(state: AcpState, event: e.Metered) -> None:
    state.usage_source = "protocol" if event.meter.startswith(METER_PREFIX) else "records"
    if state.usage_source == "protocol" and event.total.cost_usd and not event.total.estimated:
        state.costs_usd[event.meter] = event.total.cost_usd


@on(e.Moved)
def moved(state: AcpState, event: e.Moved) -> None:
    if state.holder and event.phase == "status" and not event.resting:
        state.holder.hint_unseen = False


@on(e.Stalled)
def stalled(state: AcpState, event: e.Stalled) -> None:
    _stop_counting(state)


@on(e.Ordered)
def ordered(state: AcpState, event: e.Ordered) -> None:
    if event.held is not None:
        _stop_counting(state)


@on(e.Ended)
def ended(state: AcpState, event: e.Ended) -> None:
    _stop_counting(state)
    if state.holder:
        state.holder.hint = ""


def _stop_counting(state: AcpState) -> None:
    if state.holder:
        state.holder.look.counting = False


@on(e.Looked)
def looked(state: AcpState, event: e.Looked) -> None:
    look = state.running.look
    if event.digest != look.digest:
        look.digest, look.changed_ms, look.suspected = event.digest, event.at_ms, False
    look.state, look.at_ms, look.counting = event.state, event.at_ms, event.counting


@on(e.Hinted)
def hinted(state: AcpState, event: e.Hinted) -> None:
    state.running.hint, state.running.hint_unseen = event.word, True


@on(e.Suspected)
def suspected(state: AcpState, event: e.Suspected) -> None:
    state.running.look.suspected = True


@on(e.Typed)
def typed(state: AcpState, event: e.Typed) -> None:
    holder = state.running
    holder.turn, holder.oldest_valid_turn = event.turn, event.oldest_valid_turn
    holder.turn_began_wall_ms = event.at_wall_ms


@on(e.HolderOrdered)
def holder_ordered(state: AcpState, event: e.HolderOrdered) -> None:
    holder = state.running
    holder.order, holder.is_order_taken, holder.last_input_ms = event.order, False, event.at_ms


@on(e.Sent)
def sent(state: AcpState, event: e.Sent) -> None:
    state.running.is_order_taken = True
