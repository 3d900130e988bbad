"""The Sessions port on a private tmux server: no account, and no daemon but tmux.

Each agent has a session of its own, which bears its launch's token. So a launch is safe to repeat,
and when the agent exits no shell is left to type into: the pane stays, dead, with its last screen.
"""

import re
from typing import TypeVar, cast

import msgspec

from ...policy.masking import Secrets
from ...protocol import acp
from ...protocol import sessions as s
from ...protocol.effects import OWN_PYTHON, Exec
from ...protocol.failure import DISK_FULL, Failure
from . import holder
from .launch import launch_script
from .scripts import SCREEN_END

Reply = TypeVar("Reply")

FEATURES: tuple[s.Feature, ...] = (
    *("terminals", "parallel", "named_launch", "cheap_reads"),
    *("keys", "model", "hints", "attach"),
)
TMUX_VERSION_MIN = (3, 2)
GET_TMUX = (
    "Install tmux 3.2 or later: `sudo apt install tmux`, `sudo dnf install tmux` or `brew install tmux`."
)

_TIMEOUT_MS = 30_000
_HISTORY_ROWS = 60
_GONE = re.compile(
    r"can't find|no server running|error connecting|no current target|server exited|has exited|No such file"
)
_DEATH_NOTICE = re.compile(r"^Pane is dead \(.*\)\s*\Z", re.MULTILINE)
"""tmux 3.2 cannot be told to leave it out."""
# tmux expands the strftime `%s` first. Its record of the last output has whole seconds.
_HINTS = (
    "#{S:#{session_name} #{?pane_dead,dead,#{?#{e|<:#{e|-:%s,#{window_activity}},2},busy,"
    "quiet#{window_activity}}}\n}"
)


class LocalBackend:
    help_topics: tuple[tuple[str, ...], ...] = ()

    def __init__(self, tmux: str, socket: str, folder: str) -> None:
        self.tmux = tmux
        self.socket = socket
        self.folder = folder

    def call(self, ticket: str, request: s.Request[object], features: tuple[s.Feature, ...]) -> Exec:
        match request:
            case s.ReadScreen(terminal, whole):
                argv = self._script("read", terminal, "-" if whole else f"-{_HISTORY_ROWS}")
                return Exec(ticket, argv, _TIMEOUT_MS, stream=f"screen:{terminal.id}")
            case s.FindSession(terminal):
                return Exec(ticket, self._script("identify", terminal), _TIMEOUT_MS, stream="session")
            case s.Hints():
                argv = (self.tmux, "-S", self.socket, "-u", "display-message", "-p", _HINTS)
                return Exec(ticket, argv, _TIMEOUT_MS, stream="hints")
            case s.Launch():
                script = launch_script(request, self.tmux, self.socket, f"{self.folder}/{request.token}")
                return Exec(ticket, ("/bin/sh", "-s"), _TIMEOUT_MS, stdin=script)
            case s.SendText(terminal, text):
                return Exec(ticket, self._script("type", terminal), _TIMEOUT_MS, repeatable=False, stdin=text)
            case s.SendKeys(terminal, keys):
                return Exec(ticket, self._script("press", terminal, *keys), _TIMEOUT_MS, repeatable=False)
            case s.CloseTerminal(terminal):
                return Exec(ticket, self._script("close", terminal), _TIMEOUT_MS)
            case acp.LaunchHolder(launch):
                script = holder.launch_script(
                    request, self.tmux, self.socket, f"{self.folder}/{launch.token}"
                )
                return Exec(ticket, ("/bin/sh", "-s", OWN_PYTHON), _TIMEOUT_MS, stdin=script)
            case acp.ReadStatus(terminal):
                argv = self._script("status", terminal)
                return Exec(ticket, argv, _TIMEOUT_MS, stream=f"status:{terminal.id}")
            case acp.SendOrder(terminal, order):
                text = msgspec.json.encode(order).decode()
                return Exec(ticket, self._script("order", terminal), _TIMEOUT_MS, stdin=text)
            case _:
                assert isinstance(request, s.Describe), request
                return Exec(ticket, (self.tmux, "-V"), _TIMEOUT_MS)

    def _script(self, script: str, terminal: s.Terminal, *more: str) -> tuple[str, ...]:
        return "/bin/sh", f"{self.folder}/{terminal.id}/{script}", *more

    def parse(self, request: s.Request[Reply], output: s.Output) -> Reply | Failure:
        return cast("Reply | Failure", _reply(request, output))

    def masked(self, call: Exec, output: s.Output, secrets: Secrets) -> s.Output:
        stdout = output.stdout
        if (call.stream or "").startswith("screen:"):
            stdout = _masked_screen(stdout, secrets)
        elif (call.stream or "").startswith("status:"):
            stdout = holder.masked(stdout, secrets)
        elif call.stream not in ("hints", "session"):
            stdout = secrets.mask(stdout)
        return s.Output(output.exit, stdout, secrets.mask(output.stderr))

    def attach_argv(self, terminal: str) -> tuple[str, ...]:
        return self.tmux, "-S", self.socket, "attach-session", "-t", f"={terminal}"


def _reply(request: s.Request[object], output: s.Output) -> object:
    if isinstance(request, acp.LaunchHolder):
        request = request.launch
    if output.exit != 0:
        return _failure(request, output)
    match request:
        case acp.ReadStatus():
            return holder.reading(output.stdout)
        case s.ReadScreen(terminal):
            return _screen(terminal.id, output.stdout)
        case s.Hints():
            return dict(entry.split(" ", 1) for entry in output.stdout.split("\n") if " " in entry)
        case s.FindSession():
            return output.stdout.strip()
        case s.Launch():
            return request.token
        case s.SendText() if "dead" in output.stdout:
            return Failure("gone", "The agent has exited.")
        case s.Describe():
            version = tuple(map(int, re.findall(r"\d+", output.stdout)[:2]))
            if version and version < TMUX_VERSION_MIN:
                return Failure("refused", f"{output.stdout.strip()} is too old. {GET_TMUX}")
            return FEATURES
        case _:
            return None


def _failure(request: s.Request[object], output: s.Output) -> object:
    detail = " ".join(output.stderr.split())[-500:] or f"tmux stopped with exit code {output.exit}."
    if isinstance(request, s.Describe) and output.exit == 127:
        return Failure("refused", f"The local backend needs tmux. {GET_TMUX}")
    if output.exit < 0 or (isinstance(request, s.Launch) and _GONE.search(detail)):
        return Failure("unknown", detail)  # A server that was just leaving turns a launch away.
    if DISK_FULL.search(detail):
        return Failure("unknown", f"The disk is full. Free some space, and segue goes on. ({detail})")
    if "Too many open files" in detail:
        return Failure("unknown", detail)
    if not _GONE.search(detail):
        return Failure("refused" if isinstance(request, s.Launch | s.Describe) else "unknown", detail)
    if isinstance(request, acp.ReadStatus):
        return holder.reading(output.stdout, lost=detail)
    return {} if isinstance(request, s.Hints) else Failure("gone", detail)


def _screen(name: str, stdout: str) -> s.Screen | Failure:
    head, _, rest = stdout.partition("\n")
    text, found, extra = rest.partition(SCREEN_END)
    fields = head.split(" ")
    if not found or len(fields) != 3 or fields[0] != name:
        return Failure("unknown", "tmux gave a screen that was cut short.")
    process, _, hooks = extra.partition("\n")
    reading, _, session = process.partition(" ")
    is_dead = fields[1] == "1"
    text = _DEATH_NOTICE.sub("", text) if is_dead else text
    return s.Screen(text.rstrip(), int(fields[2]), is_dead, hooks, bool(reading), session)


def _masked_screen(stdout: str, secrets: Secrets) -> str:
    head, head_end, rest = stdout.partition("\n")
    text, text_end, extra = rest.partition(SCREEN_END)
    reading, reading_end, hooks = extra.partition("\n")
    return "".join((head, head_end, secrets.mask(text), text_end, reading, reading_end, secrets.mask(hooks)))
