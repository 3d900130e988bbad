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
_LATE_MS = (2 * SECOND_MS, 180 * SECOND_MS)
_TIMED_OUT = Output(1, stderr="Error: Request timed out\n")
_DROPPED = Output(
    1,
    stderr="Error: The socket connection was closed unexpectedly. For more information, "
    "pass `verbose: true` in the second argument to fetch()\n",
)

Reply = Callable[[Output], None]


class Cli:
    def __init__(self, fleet: Fleet) -> None:
        self.calls: Counter[str] = Counter()
        self._fleet = fleet
        self._stage = fleet.stage

    def execute(self, words: tuple[str, ...], reply: Reply) -> None:
        stage = self._stage
        try:
            invocation = parse(words, stage.full)
        except CliError as error:
            self._print(words[0], Output(1, stderr=error.stderr), reply)
            return
        command = invocation.command
        if invocation.text is not None:
            self._print(command, Output(0, invocation.text), reply)
            return
        self.calls[command] += 1
        if not stage.strikes("hung-call", command):
            delay_ms = stage.latency_ms(command, _CALLS_MS.get(command, _CALL_MS))
            stage.schedule.after(delay_ms, lambda: self._arrive(invocation, reply))

    def _print(self, command: str, output: Output, reply: Reply) -> None:
        self.calls[command] += 1
        self._stage.schedule.after(self._stage.latency_ms("usage", _CALL_MS), lambda: reply(output))

    def _arrive(self, invocation: Invocation, reply: Reply) -> None:
        stage, command = self._stage, invocation.command
        if command not in _NEEDS_NO_LOGIN:
            if "superset" not in stage.logged_out and stage.strikes("expired-session", "superset"):
                stage.log_out("superset")
            if "superset" in stage.logged_out:
                reply(Output(1, stderr=CliError("Session expired", "Run: superset auth login").stderr))
                return
        if command == "agents create" and stage.strikes("late-launch", command):
            late = Call(self._fleet, invocation, lambda _: None, late=True)
            stage.schedule.after(
                draw(stage.injector.details(), _LATE_MS), lambda: late.run(_HANDLERS[command])
            )
            reply(_TIMED_OUT)
        else:
            call = Call(self._fleet, invocation, lambda output: self._deliver(command, output, reply))
            call.run(_HANDLERS[command])

    def _deliver(self, command: str, output: Output, reply: Reply) -> None:
        stage = self._stage
        if output.exit != 0:
            reply(output)
        elif command in _WRITES and stage.strikes("lost-reply", command):
            # Or nothing comes at all, and the caller's own deadline must end the call.
            instead = stage.injector.details().choice((_TIMED_OUT, _DROPPED, None))
            if instead is not None:
                reply(instead)
        elif stage.strikes("truncated-json", command):
            whole = output.stdout.rstrip()
            reply(Output(0, whole[: draw(stage.injector.details(), (1, len(whole) - 1))]))
        else:
            reply(output)
