"""The modelled `superset` program: argv in; exit code, stdout and stderr out, after a delay.

A call takes effect at the end of its delay, so it lands even if its caller has died meanwhile.
"""

from collections import Counter
from collections.abc import Callable

from ....actors.protocol.sessions import Output
from ..context import SECOND_MS, draw
from ..fleet import Fleet
from . import account_commands, agent_commands, terminal_commands, workspace_commands
from .call import Call, Handler
from .grammar import CliError, Invocation, parse

_HANDLERS: dict[str, Handler] = {
    **account_commands.HANDLERS,
    **workspace_commands.HANDLERS,
    **agent_commands.HANDLERS,
    **terminal_commands.HANDLERS,
}
_NEEDS_NO_LOGIN = ("schema", "update", "start", "stop")
_WRITES = (
    *("workspaces create", "workspaces delete", "agents create"),
    *("terminals create", "terminals send", "terminals close"),
)
_CALL_MS = (280, 580)
_CALLS_MS = {"terminals send": (800, 1200), "workspaces create": (900, 3000), "agents create": (500, 1500)}
_SLOW_CALL_MS = (2 * SECOND_MS, 6 * SECOND_MS)
_LATE_MS = (2 * SECOND_MS, 180 * SECOND_MS)
_TIMED_OUT = Output(1, stderr="Error: Request timed out\n")
_DROPPED = Output(
    1,
    stderr="Error: The socket connection was closed unexpectedly. For more information, "
    "pass `verbose: true` in the second argument to fetch()\n",
)
_NOT_ONLINE = Output(1, stderr="Error: Host is not online\n")
_PASSING_ERRORS = (
    *("daemon disconnected", "DaemonClient: socket not connected", "HTTP 502"),
    *("DaemonClient: connect failed: connect ENOENT /tmp/superset-ptyd.sock", "Internal server error"),
    *("Host could not reach the relay", "Forbidden: access check failed"),
    "Could not get a token for this API key (429)",
)

Reply = Callable[[Output], None]


class Cli:
    def __init__(self, fleet: Fleet) -> None:
        self.calls: Counter[str] = Counter()
        self._fleet = fleet
        self._context = fleet.context
        self.is_slow = fleet.context.options.backend == "superset" and fleet.context.strikes(
            "slow-calls", "superset"
        )

    def execute(self, words: tuple[str, ...], reply: Reply) -> None:
        context = self._context
        try:
            invocation = parse(words, context.full)
        except CliError as error:
            self._print(words[0], Output(1, stderr=error.stderr), reply)
            return
        command = invocation.command
        if invocation.text is not None:
            self._print(command, Output(0, invocation.text), reply)
            return
        self.calls[command] += 1
        if not context.strikes("hung-call", command):
            delay_ms = context.latency_ms(
                command, _SLOW_CALL_MS if self.is_slow else _CALLS_MS.get(command, _CALL_MS)
            )
            context.schedule.after(delay_ms, lambda: self._arrive(invocation, reply))

    def _print(self, command: str, output: Output, reply: Reply) -> None:
        self.calls[command] += 1
        self._context.schedule.after(self._context.latency_ms("usage", _CALL_MS), lambda: reply(output))

    def _arrive(self, invocation: Invocation, reply: Reply) -> None:
        context, command = self._context, invocation.command
        if command not in _NEEDS_NO_LOGIN:
            if "superset" not in context.accounts.logged_out and context.strikes(
                "expired-session", "superset"
            ):
                context.log_out("superset")
            if "superset" in context.accounts.logged_out:
                reply(Output(1, stderr=CliError("Session expired", "Run: superset auth login").stderr))
                return
        if command not in _NEEDS_NO_LOGIN and context.strikes("passing-error", command):
            reply(Output(1, stderr=CliError(context.injector.details().choice(_PASSING_ERRORS)).stderr))
        elif command == "agents create" and context.strikes("late-launch", command):
            late = Call(self._fleet, invocation, lambda _: None, late=True)
            context.schedule.after(
                draw(context.injector.details(), _LATE_MS), lambda: late.run(_HANDLERS[command])
            )
            reply(_TIMED_OUT)
        else:
            call = Call(self._fleet, invocation, lambda output: self._deliver(invocation, output, reply))
            call.run(_HANDLERS[command])

    def _deliver(self, invocation: Invocation, output: Output, reply: Reply) -> None:
        context, command, local = self._context, invocation.command, self._fleet.local.id
        relayed = invocation.flags.get("host", local) != local
        if output.exit != 0:
            reply(output)
        elif relayed and command in _WRITES and context.strikes("dropped-tunnel", command):
            reply(_NOT_ONLINE)
        elif command in _WRITES and context.strikes("lost-reply", command):
            # Or nothing comes at all, and the caller's own deadline must end the call.
            instead = context.injector.details().choice((_TIMED_OUT, _DROPPED, None))
            if instead is not None:
                reply(instead)
        elif context.strikes("truncated-json", command):
            whole = output.stdout.rstrip()
            reply(Output(0, whole[: draw(context.injector.details(), (1, len(whole) - 1))]))
        else:
            reply(output)
