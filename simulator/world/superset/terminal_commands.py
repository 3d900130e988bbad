"""The modelled `terminals` commands."""

import re

from ..terminal import Terminal
from .agent_commands import has_reached, require_agent, time_out
from .call import LATER, Call, Handler
from .grammar import CliError

_ACTIVITY_S = 10
_KEY_ALIASES = {"escape": "esc", "return": "enter", "comma": ",", "space": " "}
_NAMED_KEY = re.compile(
    r"esc|enter|tab|shift\+tab|backspace|up|down|left|right|home|end|pageup|pagedown|delete"
    r"|f(?:[1-9]|1[0-2])|(?:ctrl\+|c-)[a-z]|(?:alt\+|m-).+|."
)


def _list(call: Call) -> object:
    return {
        "sessions": [
            {
                "terminalId": each.id,
                "workspaceId": each.workspace,
                "createdAt": each.created_wall_ms,
                "exited": False,
                "exitCode": 0,
                "attached": False,
                "title": None,
            }
            for each in call.workspace()[1].terminals
            if each.state == "live"
        ]
    }


def _create(call: Call) -> object:
    host, workspace = call.workspace()
    host.require_worktree(workspace)
    terminal = host.open_terminal(workspace, "command")
    if "command" in call.flags:
        terminal.run(call.flags["command"])
    return {"terminalId": terminal.id, "status": "active"}


def _rows_max(call: Call) -> int | None:
    rows_max = int(call.flags["max-lines"]) if "max-lines" in call.flags else None
    if rows_max == 0:
        raise CliError("maxLines: Too small: expected number to be >0")
    return rows_max


def _read(call: Call) -> object:
    return call.terminal().read_reply(_rows_max(call))


def _send(call: Call) -> object:
    flags = call.flags
    if ("text" in flags) == ("keys" in flags):
        raise CliError("Pass one of --text and --keys, not both")
    if "wait" in flags:
        require_agent(call.any_terminal(), flags["terminal"])
    terminal, submit = call.terminal(), "no-submit" not in flags
    if terminal.state == "exited":
        raise CliError("Terminal session has exited")
    events_before = terminal.hook.number
    if "keys" in flags:
        if not terminal.takes_keys:
            raise CliError("Terminal session not found")
        reply = {"terminalId": terminal.id, "keys": _press(terminal, flags["keys"])}
    elif flags["text"] or submit:
        terminal.send(flags["text"], submit)
        reply = {"terminalId": terminal.id, "submitted": submit}
    else:
        raise CliError("input: Nothing to send")
    if "wait" not in flags:
        return reply
    until, seconds = flags.get("until", "settled"), call.timeout_s()

    def poll(_: Call) -> object:
        reached = terminal.hook.number > events_before and has_reached(terminal, until)
        return {**reply, "state": terminal.hook.state} if reached else LATER

    def require_activity(_: Call) -> object:
        if terminal.hook.number == events_before:
            raise CliError(f"The text was sent, but the agent showed no activity within {_ACTIVITY_S}s")
        return LATER

    deadlines: dict[int, Handler] = {_ACTIVITY_S: require_activity} if seconds > _ACTIVITY_S else {}
    return call.wait(terminal, poll, deadlines | {seconds: time_out(terminal, seconds)})


def _press(terminal: Terminal, listed: str) -> int:
    keys = [
        name if len(name) == 1 else _KEY_ALIASES.get(name.lower(), name.lower()) for name in listed.split(",")
    ]
    for key in keys:
        if not _NAMED_KEY.fullmatch(key):
            raise CliError(f"Unknown key: {key}")
    for key in keys:
        terminal.press(key)
        if key == "esc" and terminal.hook.state in ("working", "blocked"):
            terminal.report("idle", "Stop")  # Superset assumes this, whatever the agent did.
    return len(keys)


def _wait(call: Call) -> object:
    terminal, rows_max, seconds = call.terminal(), _rows_max(call), call.timeout_s()
    try:
        pattern = re.compile(call.flags["match"], re.M)
    except re.error as error:
        raise CliError(f"--match: invalid value: {error}") from None

    def poll(_: Call) -> object:
        if found := pattern.search(terminal.text(rows_max)):
            return {"terminalId": terminal.id, "matched": found.group()}
        if terminal.state != "live":
            raise CliError(f"Terminal {terminal.id} exited without a match")
        return LATER

    def expire(_: Call) -> object:
        raise CliError(f"Timed out after {seconds}s without a match")

    return call.wait(terminal, poll, {seconds: expire})


def _close(call: Call) -> object:
    terminal = call.any_terminal()
    if terminal is not None:
        terminal.dispose("closed")
    elif not call.context.full:
        raise CliError("Terminal session not found")
    return {"terminalId": call.flags["terminal"], "status": "disposed"}


def _attach(call: Call) -> object:
    raise CliError("terminals attach needs an interactive terminal")


HANDLERS: dict[str, Handler] = {
    "terminals list": _list,
    "terminals create": _create,
    "terminals read": _read,
    "terminals send": _send,
    "terminals wait": _wait,
    "terminals close": _close,
    "terminals attach": _attach,
}
