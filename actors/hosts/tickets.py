"""The names of the HostManager's calls and timers. Traces store them, so their spelling is permanent.

A host's name comes last, since it may hold dots.
"""

import msgspec


class Cli(msgspec.Struct, frozen=True):
    """A call of the handshake, and the timer after which it is made again."""

    def __str__(self) -> str:
        return "cli"


class Notice(msgspec.Struct, frozen=True):
    """A call that tells a person of this event."""

    event: str

    def __str__(self) -> str:
        return f"notify.{self.event}"


class Probe(msgspec.Struct, frozen=True):
    """A call that asks after a host."""

    host: str
    number: int

    def __str__(self) -> str:
        return f"host.{self.number}.{self.host}"


class Poll(msgspec.Struct, frozen=True):
    """A call that asks after a host's agents."""

    host: str
    number: int

    def __str__(self) -> str:
        return f"poll.{self.number}.{self.host}"


class NextProbe(msgspec.Struct, frozen=True):
    """The timer between two probes."""

    host: str

    def __str__(self) -> str:
        return f"host.{self.host}"


class NextPoll(msgspec.Struct, frozen=True):
    """The timer between two polls."""

    host: str

    def __str__(self) -> str:
        return f"poll.{self.host}"


def read_ticket(ticket: str) -> Cli | Notice | Probe | Poll:
    match ticket.split(".", 2):
        case ["cli"]:
            return Cli()
        case ["notify", event]:
            return Notice(event)
        case ["host", number, host]:
            return Probe(host, int(number))
        case ["poll", number, host]:
            return Poll(host, int(number))
        case _:
            raise AssertionError(f"The HostManager makes no call {ticket}.")


def read_timer(key: str) -> Cli | NextProbe | NextPoll:
    match key.split(".", 1):
        case ["cli"]:
            return Cli()
        case ["host", host]:
            return NextProbe(host)
        case ["poll", host]:
            return NextPoll(host)
        case _:
            raise AssertionError(f"The HostManager sets no timer {key}.")


def is_poll(ticket: str) -> bool:
    """Takes any actor's ticket."""
    return ticket.startswith("poll.")
