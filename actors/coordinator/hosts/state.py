"""The hosts, as the HostManager and the Workers have reported them. Each goes by its name in the plan."""

import msgspec

from ...protocol import messages
from ...protocol.values import ReadyHost


class Hosts(msgspec.Struct):
    named: tuple[str, ...] = ()
    """Those that the plan's tasks name."""
    ready: dict[str, ReadyHost] = {}
    """Those that have ever been up."""
    down: dict[str, messages.HostDown] = {}
    outdated: set[str] = set()
    """Those that have not been checked for the agents of an edited plan yet."""
    usage_limits: dict[tuple[str, str], int] = {}
    """By host and agent: when the limit resets, on the wall clock."""

    def is_up(self, host: str) -> bool:
        return host in self.ready and host not in self.down
