"""The ways in which agents are reached. The first that reaches an agent is used."""

from typing import Any

from ..protocol.sessions import AgentInfo
from .channel import Channel
from .terminal.channel import TerminalChannel

CHANNELS: list[type[Channel[Any]]] = [TerminalChannel]


def channel_for(agent: AgentInfo | None) -> type[Channel[Any]]:
    return next(channel for channel in CHANNELS if channel.reaches(agent))
