"""One call to the modelled CLI, and the look-ups that its commands share, with their errors."""

from collections.abc import Callable

from ....actors.protocol.sessions import Output
from ..context import SECOND_MS
from ..fleet import Fleet
from ..host import Host, Workspace
from ..terminal import Terminal
from .grammar import CliError, Invocation, to_json

LATER = object()
"""A handler's result when it has arranged the reply itself."""

Handler = Callable[["Call"], object]
"""Gives a value to print as JSON, JSON text, an `Output` or `LATER`. Raises `CliError`."""

_POLL_MS = 250


class Call:
    def __init__(
        self, fleet: Fleet, invocation: Invocation, reply: Callable[[Output], None], late: bool = False
    ) -> None:
        self.fleet = fleet
        self.context = fleet.context
        self.command = invocation.command
        self.flags = invocation.flags
        self.positionals = invocation.positionals
        self.late = late
        self._reply = reply

    def run(self, handler: Handler) -> None:
        output = self._outcome(handler)
        if output is not None:
            self._reply(output)

    def wait(self, terminal: Terminal, poll: Handler, deadlines: dict[int, Handler]) -> object:
        """Replies once `poll` gives anything but `LATER`, or the handler of a deadline, in seconds, does."""
        host = self.fleet.host_by_id(self.flags.get("host"))
        assert host is not None
        done: list[bool] = []

        def attempt(handler: Handler) -> bool:
            def reachable(call: Call) -> object:
                host.require_reachable()
                return handler(call)

            if not done and (output := self._outcome(reachable)) is not None:
                done.append(True)
                delay_ms = 0 if self.context.options.zero_latency else _POLL_MS
                self.context.schedule.after(delay_ms, lambda: self._reply(output))
            return bool(done)

        def expire(handler: Handler) -> None:
            attempt(handler)

        if not attempt(poll):
            terminal.watchers.append(lambda: attempt(poll))
            for seconds, handler in deadlines.items():
                self.context.schedule.after(seconds * SECOND_MS, lambda handler=handler: expire(handler))
        return LATER

    def host(self, must_be_named: bool = False) -> Host:
        named = self.flags.get("host")
        if named is None and "local" not in self.flags:
            if self.context.full and self.command not in ("snapshot", "notifications show", "projects list"):
                # The worst case: an account with cloud workspaces, where the cloud is the default.
                raise CliError("No cloud workspace matches")
            if must_be_named:
                raise CliError(
                    "Target host required",
                    "Pass --local for this machine, or --host <id> for a specific host.",
                )
        host = self.fleet.host_by_id(named)
        if host is None:
            raise CliError("Host is not online")
        host.meet_faults()
        host.require_reachable()
        return host

    def workspace(self, wanted: str | None = None) -> tuple[Host, Workspace]:
        host = self.host()
        wanted = wanted or self.flags["workspace"]
        workspace = host.workspaces.get(wanted)
        if workspace is None:
            raise CliError(
                f"Workspace not found on host {host.id}: {wanted}",
                "Pass --host <id> if it lives on another machine",
            )
        return host, workspace

    def any_terminal(self) -> Terminal | None:
        host, workspace = self.workspace()
        terminal = host.terminals.get(self.flags["terminal"])
        if terminal is not None and terminal.workspace != workspace.id:
            raise CliError("Terminal session does not belong to this workspace")
        return terminal

    def terminal(self) -> Terminal:
        terminal = self.any_terminal()
        wanted = self.flags["terminal"]
        if terminal is not None and terminal.state != "gone":
            return terminal
        if terminal is not None and self.context.full:
            raise CliError(f"Terminal {wanted} has ended")
        raise CliError(f'Terminal session "{wanted}" is not active; create it before connecting.')

    def timeout_s(self) -> int:
        seconds = int(self.flags.get("timeout", 600))
        if seconds < 1:
            raise CliError(f"--timeout: {seconds} is below minimum 1")
        return seconds

    def _outcome(self, handler: Handler) -> Output | None:
        try:
            result = handler(self)
        except CliError as error:
            return Output(1, stderr=error.stderr)
        if result is LATER:
            return None
        if isinstance(result, Output):
            return result
        return Output(0, result if isinstance(result, str) else to_json(result))
