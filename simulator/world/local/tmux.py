"""The local backend's calls: argv and stdin in; exit code, stdout and stderr out, after a delay.

A server is reached only through its socket. When the socket is deleted the server and its agents live on
unseen, and the next launch starts a second server. When a server dies its agents get SIGHUP, which one
may ignore. The scripts in a terminal's folder outlast all of that, and a reboot too.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

from ....actors.protocol.effects import Exec, fingerprint
from ....actors.protocol.sessions import Output
from .. import facts
from ..context import WorldContext
from ..outside import REPEAT_FOR_MS
from .holder import HeldAgent
from .launch_script import read_launch_script
from .pane import Pane

SOCKET = "/tmp/segue-1000/tmux"
_CALL_MS = (5, 40)
_REPEAT_GAP_MS = 200
_KEY_GAP_MS = 150
_KILL_AFTER_MS = 1000
_KEYS = {"Enter": "enter", "Escape": "esc", "Down": "down", "Up": "up"}
_OK = Output(0)

Reply = Callable[[Output], None]


class Tmux:
    """`start` puts a program into a new pane."""

    def __init__(
        self, context: WorldContext, is_folder: Callable[[str], bool], start: Callable[[Pane], None]
    ) -> None:
        self.calls: Counter[str] = Counter()
        self._context = context
        self._is_folder = is_folder
        self._start = start
        self._folders: dict[str, Pane] = {}
        """The newest pane of each name."""
        self._panes: list[Pane] = []
        self._sessions: dict[str, Pane] = {}
        """Of the server that the socket leads to."""
        self._has_socket = False
        self._boots = 0
        self._on_change: list[Callable[[], None]] = []

    def execute(self, call: Exec, reply: Reply) -> None:
        context, command = self._context, _command_of(call.argv)
        self.calls[command] += 1
        if command in ("launch", "type", "press", "order", "close") and context.strikes(
            "lost-reply", command
        ):
            reply = _drop
        if command == "hints" or not context.strikes("hung-call", command):
            arrive = partial(self._arrive, self._boots, command, call, reply)
            context.schedule.after(context.latency_ms("tmux", _CALL_MS), arrive)

    # Faults.

    def lose_socket(self) -> None:
        for pane in self._live_sessions():
            self._context.facts.append(facts.TerminalLost(self._context.now_ms, pane.id))
        self._sessions, self._has_socket = {}, False
        self._changed()

    def kill_server(self) -> None:
        for pane in self._live_sessions():
            pane.dispose("lost")

    def reboot(self) -> None:
        self.lose_socket()
        self._boots += 1
        for pane in self._panes:
            pane.kill("lost")

    # Calls.

    def _arrive(self, boot: int, command: str, call: Exec, reply: Reply) -> None:
        if boot != self._boots:
            return
        if command == "version":
            reply(Output(0, "tmux 3.4\n"))
        elif command == "hints":
            self._await_hints(call.unless, self._context.now_ms + REPEAT_FOR_MS, reply)
        elif command == "launch":
            reply(self._launch(call.stdin))
        elif (pane := self._folders.get(call.argv[1].split("/")[-2])) is None:
            reply(Output(2, stderr=f"/bin/sh: 0: cannot open {call.argv[1]}: No such file\n"))
        elif command == "read":
            reply(self._read(pane, call.argv[2]))
        elif command == "identify":
            reply(Output(0, f"{pane.session}\n"))
        elif command == "status":
            reply(self._status(pane))
        elif command == "order":
            _held(pane).take_order(call.stdin)
            reply(_OK)
        elif command == "type":
            self._type(pane, call.stdin, reply)
        elif command == "press":
            pane.hook_log = ""
            self._press(pane, call.argv[2:], reply)
        else:
            assert command == "close", call.argv
            self._close(pane, reply)

    def _launch(self, text: str) -> Output:
        script = read_launch_script(text)
        if (old := self._folders.get(script.session)) and not self._refusal(old):
            return _OK
        if old and script.closes_earlier_try:
            old.kill("closed")
        if not self._is_folder(script.workspace):
            return Output(1, stderr="The workspace folder is missing.\n")
        pane = Pane(self._context, script, self._changed)
        self._folders[pane.id] = self._sessions[pane.id] = pane
        self._panes.append(pane)
        self._has_socket = True
        self._start(pane)
        self._changed()
        return _OK

    def _refusal_of_a_read(self, pane: Pane) -> Output | None:
        if not self._refusal(pane):
            if self._context.strikes("lost-socket", "tmux"):
                self.lose_socket()
            elif self._context.strikes("dead-server", "tmux"):
                self.kill_server()
        return self._refusal(pane)

    def _status(self, pane: Pane) -> Output:
        """The holder's last status outlasts its pane."""
        refusal, status = self._refusal_of_a_read(pane), _held(pane).status()
        if refusal:
            return Output(refusal.exit, status, refusal.stderr)
        return Output(0, f"{int(not pane.has_process)}\n{status}")

    def _read(self, pane: Pane, first_row: str) -> Output:
        if refusal := self._refusal_of_a_read(pane):
            return refusal
        status = f"{pane.id} {int(not pane.has_process)} {pane.script.cols}"
        rows = pane.capture(None if first_row == "-" else -int(first_row))
        process = f"{'reading' * pane.awaits_line()} {pane.session}".rstrip()
        return Output(0, f"{status}\n{rows}\x1e{process}\n{pane.hook_log}")

    def _type(self, pane: Pane, text: str, reply: Reply) -> None:
        if not pane.has_process and pane.state == "live":
            reply(Output(0, "dead\n"))
            return
        pane.hook_log = ""
        if refusal := self._refusal(pane):
            reply(refusal)
            return
        pane.send(text, submit=False)
        # A program that is slow to take a paste swallows the Enter.
        swallowed = not pane.script.reaches_back and self._context.strikes(
            "unsubmitted-send", pane.task or ""
        )
        enter = partial(reply, _OK) if swallowed else partial(self._press, pane, ("Enter",), reply)
        self._context.schedule.after(pane.script.paste_delay_ms, enter)

    def _press(self, pane: Pane, keys: tuple[str, ...], reply: Reply) -> None:
        if refusal := self._refusal(pane):
            reply(refusal)
            return
        pane.press(_KEYS.get(keys[0], keys[0]))
        if keys[1:]:
            self._context.schedule.after(_KEY_GAP_MS, partial(self._press, pane, keys[1:], reply))
        else:
            reply(_OK)

    def _close(self, pane: Pane, reply: Reply) -> None:
        """It ends the agent by its process, also when tmux no longer knows of it."""
        refusal = self._refusal(pane)
        if pane.has_process or not refusal:
            self._context.facts.append(facts.TerminalClosed(self._context.now_ms, pane.task, pane.id))
            pane.dispose("closed")

        def finish() -> None:
            pane.kill("closed")
            reply(refusal or _OK)

        self._context.schedule.after(_KILL_AFTER_MS if pane.has_process else 0, finish)

    def _await_hints(self, unless: str | None, due_ms: int, reply: Reply) -> None:
        """The real port makes the call again and again. The model skips the calls that would tell nothing."""
        context, panes = self._context, self._live_sessions()
        words = "".join(f"{pane.id} {pane.hint}\n" for pane in sorted(panes, key=lambda pane: pane.id))
        output = Output(0, f"{words}\n") if panes else self._no_server()
        if fingerprint(output) != unless or context.now_ms >= due_ms:
            reply(output)
            return
        pending = [partial(self._await_hints, unless, due_ms, reply)]

        def look_again() -> None:
            if pending:
                context.schedule.after(_REPEAT_GAP_MS, pending.pop())

        self._on_change.append(look_again)
        waits_ms = (pane.quiet_in_ms for pane in panes if pane.quiet_in_ms > 0)
        context.schedule.after(min((due_ms - context.now_ms, *waits_ms)), look_again)

    def _changed(self) -> None:
        waiting, self._on_change = self._on_change, []
        for look_again in waiting:
            look_again()

    def _live_sessions(self) -> list[Pane]:
        return [pane for pane in self._sessions.values() if pane.state == "live"]

    def _refusal(self, pane: Pane) -> Output | None:
        if self._sessions.get(pane.id) is pane and pane.state == "live":
            return None
        if self._live_sessions():
            return Output(1, stderr=f"can't find session: {pane.id}\n")
        return self._no_server()

    def _no_server(self) -> Output:
        """A server leaves with its last session."""
        if self._has_socket:
            return Output(1, stderr=f"no server running on {SOCKET}\n")
        return Output(1, stderr=f"error connecting to {SOCKET} (No such file or directory)\n")


def _held(pane: Pane) -> HeldAgent:
    assert isinstance(pane.agent, HeldAgent), pane.id
    return pane.agent


def _command_of(argv: tuple[str, ...]) -> str:
    match argv:
        case ("/bin/sh", "-s", *_):
            return "launch"
        case ("/bin/sh", script, *_):
            return script.rpartition("/")[2]
        case (_, "-V"):
            return "version"
        case _:
            assert "display-message" in argv, argv
            return "hints"


def _drop(output: Output) -> None:
    """The caller's own deadline ends the call."""
