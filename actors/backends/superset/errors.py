"""From a failed `superset` call to a `Failure`.

The CLI has no error codes: it exits 1 and writes `Error: …`, then perhaps `Hint: …`. Only the error is
matched, and the phrase that comes first in it wins, since what follows may quote the user's own words.

Only a known phrase is a refusal, since the relay and the pty daemon have many words for trouble that passes.
"""

import re

from ...protocol import sessions as s
from ...protocol.failure import Failure, FailureKind

DETAIL_CHARS_MAX = 600

_BROKEN_CONNECTION = (
    *("socket connection was closed", "ECONNRESET", "EPIPE", "fetch failed", "socket hang up"),
    *("Bad Gateway", "Service Unavailable", "Gateway Time", "Tunnel disconnected"),
)
_TUNNEL_DOWN = ("Host is not online", "Host could not reach the relay")
"""The relay also says so when the tunnel drops in mid-call."""
_PHRASES: dict[FailureKind, tuple[str, ...]] = {
    "auth": ("Not logged in", "Session expired", "No active organization", "No organization found"),
    "unsupported": (
        *("Unknown command:", "Unknown option:", "No procedure found on path", "too old"),
        *("No transcript for that terminal", "no desktop app is attached"),
    ),
    "unreachable": (
        *("Host service for this machine isn't running", "Host service manifest is stale"),
        *("Could not connect to API", "Unable to connect", *_TUNNEL_DOWN),
        *("ECONNREFUSED", "ConnectionRefused", "ENOTFOUND", "EAI_AGAIN"),
    ),
    "gone": (
        *("Workspace not found", "Workspace worktree no longer exists", "is not on this host"),
        *("No cloud workspace", "is not active; create it", "Terminal session not found"),
        *("Terminal session has exited", "has ended", "exited without a match"),
        *("No agent is running in terminal", "is no longer running"),
        *("does not belong to this workspace", "belongs to workspace", "not found on this host"),
    ),
    "waited": ("Timed out after", "showed no activity within", "Stopped waiting"),
    "unknown": (
        *("Request timed out", "input target is no longer current", "did not confirm in time"),
        *_BROKEN_CONNECTION,
        # These hold a refusal's words, or are followed by them.
        *("Forbidden: access check failed", "DaemonClient:", "connect ENOENT"),
    ),
    "refused": (
        *("requires a value", "Missing required", "Missing --", "Unexpected argument:", "invalid value"),
        *("is below minimum", "Target host required", "not both", "Forbidden:", "Unknown key:"),
        *("Project is not set up", "No host agent config matching", "reasoning effort", "Nothing to send"),
        *("Preparing worktree", "Wake command exited", "No wake command set", "Host not found:"),
        *("attachment", "ENOENT", "EACCES", "Unsupported model", "model override"),
        *("detached-HEAD", "Specify --", "is already checked out", "is already used by worktree"),
        *("Main workspaces cannot be deleted", "is not a valid branch name", "Invalid branch name"),
        *("is required when", "expected a number", "Too small:", "Project directory is no longer"),
        *("does not support resuming", "Invalid resume session id", "Worktree location must be"),
    ),
}
_KIND_OF: dict[str, FailureKind] = {
    phrase.lower(): kind for kind, phrases in _PHRASES.items() for phrase in phrases
}
_ANY_PHRASE = re.compile("|".join(map(re.escape, sorted(_KIND_OF, key=len, reverse=True))))
_DROPPED = tuple(phrase.lower() for phrase in _BROKEN_CONNECTION)
_PERHAPS_TOO_LATE = tuple(phrase.lower() for phrase in (*_TUNNEL_DOWN, "Could not connect to API"))
_GIT_IS_BUSY = re.compile(r"could not lock config file|\.lock': File exists")
_ERROR_START = re.compile(r"^Error: ", re.M)
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TERMINAL_WRITES = (s.Launch, s.CreateTerminal, s.SendText, s.SendKeys)
_ASKED_ONCE = (s.WakeHost, s.AddHost, s.Update, s.PublishPage, s.Notify, s.OpenPane)


def failure_of(program: str, request: s.Request[object], output: s.Output) -> Failure:
    if output.exit == 127:
        return Failure("refused", _not_started(program, output.stderr))
    if output.exit < 0:
        why = output.stderr if "Too many open files" in output.stderr else ""
        return Failure("unknown", shorten(why) or f"`{program}` gave no answer, and was ended.")
    stderr = _ESCAPES.sub("", output.stderr)
    starts = list(_ERROR_START.finditer(stderr))
    if output.exit != 1 or not starts:
        return Failure("unknown", shorten(f"`{program}` stopped with exit code {output.exit}. {stderr}"))
    # A wake command's own output comes first, and may hold errors of its own.
    start = starts[-1] if isinstance(request, s.WakeHost | s.AddHost) else starts[0]
    error, _, hint = stderr[start.end() :].partition("\nHint: ")
    found = _ANY_PHRASE.search(error.lower())
    phrase = found.group() if found else ""
    kind = "unknown" if _GIT_IS_BUSY.search(error) else _kind(request, phrase)
    if phrase in _DROPPED:
        return Failure(kind, "The connection to Superset broke off. Check the network.")
    before = stderr[: start.start()].strip()[-200:]
    sentences = (error.strip(), f"It said: {before}" if before else "", hint.strip())
    return Failure(kind, shorten(". ".join(part.rstrip(".") for part in sentences if part)))


def not_superset(program: str, output: s.Output) -> Failure:
    words = (output.stdout + output.stderr).lower()
    apache = any(sign in words for sign in ("no such command", "flask", "secret_key", "apache", "traceback"))
    what = "looks like Apache Superset, not" if apache else "does not answer like"
    return Failure(
        "refused",
        f"`{program}` {what} the Superset CLI for coding agents. Put that CLI first on PATH "
        "(https://docs.superset.sh/cli), or use `--backend local`.",
    )


def shorten(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= DETAIL_CHARS_MAX else line[: DETAIL_CHARS_MAX - 1] + "…"


def _kind(request: s.Request[object], phrase: str) -> FailureKind:
    writes = isinstance(request, _TERMINAL_WRITES)
    if not phrase:
        return "refused" if isinstance(request, _ASKED_ONCE) else "unknown"
    # A terminal that is opened twice does no harm: it carries a command that is safe to repeat.
    if phrase in _PERHAPS_TOO_LATE and writes and not isinstance(request, s.CreateTerminal):
        return "unknown"
    if phrase in _DROPPED and not writes:
        return "unreachable"
    if phrase == "is no longer running" and isinstance(request, s.SendText):
        return "waited"  # The agent left after the text was written.
    return _KIND_OF[phrase]


def _not_started(program: str, stderr: str) -> str:
    if "too long" in stderr:
        return f"`{program}` could not be started: the text is too long for one argument."
    return (
        f"`{program}` could not be started. Install the Superset CLI (https://docs.superset.sh/cli) "
        "and put it on PATH, or use `--backend local`."
    )
