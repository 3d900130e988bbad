"""The ways in which agents are reached. The first that reaches an agent is used.

Folding a trace needs only a channel's state and appliers. The rest is slow to load, and comes with the
behaviours.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from ..protocol.appliers import Appliers
from ..protocol.sessions import AgentInfo
from ..record import Record
from .acp import state as acp
from .channel import Channel, Terminals
from .terminal import state as terminal


class ChannelKind(Record, frozen=True):
    reaches: Callable[[AgentInfo | None], bool]
    new_state: Callable[[], object]
    appliers: Appliers[Any]
    """A channel is offered all of the Worker's events, and takes those that it has an applier for."""
    load: Callable[[], type[Channel[Any]]]
    terminals: Callable[[Any], Terminals] = lambda state: Terminals()
    measures: Callable[[AgentInfo], bool] = lambda agent: True
    """Whether it can be expected to tell of the agent's usage."""


@cache
def _terminal_channel() -> type[Channel[Any]]:
    from .terminal.channel import TerminalChannel

    return TerminalChannel


@cache
def _acp_channel() -> type[Channel[Any]]:
    from .acp.channel import AcpChannel

    return AcpChannel


def _speaks_acp(agent: AgentInfo | None) -> bool:
    return agent is not None and agent.config is not None and agent.config.protocol == "acp"


def _has_records(agent: AgentInfo) -> bool:
    from .programs import has_records

    return has_records(agent)


CHANNELS = [
    ChannelKind(_speaks_acp, acp.AcpState, acp.APPLIERS, _acp_channel, acp.terminals),
    ChannelKind(
        lambda agent: True,
        terminal.TerminalState,
        terminal.APPLIERS,
        _terminal_channel,
        terminal.terminals,
        _has_records,
    ),
]


def channel_for(agent: AgentInfo | None) -> ChannelKind:
    return next(kind for kind in CHANNELS if kind.reaches(agent))
