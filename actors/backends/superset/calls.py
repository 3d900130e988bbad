"""From a request to the `superset` CLI's arguments.

Three habits keep every call safe in both generations. A value is joined to its flag with `=`, since
one that starts with `-` is refused otherwise. Positionals follow `--`. The host is always named, since
without it a newer CLI may choose the cloud.
"""

import re
from typing import NamedTuple

from ...protocol import sessions as s

SCREEN_ROWS = 240
"""Well over a screen's 32 rows: blank rows count, so a small number can return nothing."""

CALL_TIMEOUT_S = 45
"""The relay gives up on a remote call after 30 s, and its answer says more than a kill does."""
SLOW_TIMEOUT_S = 150
"""For calls that fetch, upload, or run a script of the user's."""
INSTALL_TIMEOUT_S = 900
CONFIRM_WAIT_S = 15
"""Over 10 s, because only then does the CLI look for a send that was not submitted."""

_TITLE_CHARS_MAX = 200
_BODY_CHARS_MAX = 2000
_KEY_NAMES = {"Escape": "esc", "Enter": "enter", "Down": "down", "Up": "up", ",": "comma", " ": "space"}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Call(NamedTuple):
    words: tuple[str, ...]
    timeout_s: int = CALL_TIMEOUT_S
    repeatable: bool = True
    blocks: bool = False
    stream: str | None = None
    only: tuple[str, ...] | None = None


def terminal_flags(terminal: s.Terminal) -> tuple[str, ...]:
    return f"--host={terminal.host}", f"--workspace={terminal.workspace}", f"--terminal={terminal.id}"


def call_for(request: s.Request[object], features: tuple[s.Feature, ...]) -> Call:
    call = (
        _watching(request)
        or _typing(request, features)
        or _workspaces(request)
        or _account(request)
        or _presenting(request)
    )
    assert call is not None, request
    return call


def _on(terminal: s.Terminal, group: str, command: str, *flags: str) -> tuple[str, ...]:
    return group, command, "--json", *terminal_flags(terminal), *flags


def _words(command: str, /, *positionals: str, **flags: str | bool | None) -> tuple[str, ...]:
    words = [*command.split(), "--json"]
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is not None:
            words.append(flag if value is True else f"{flag}={value}")
    if positionals:
        # Even after `--`, an argument that is exactly a help flag prints help and exits 0.
        words += ["--", *(f"{word} " if word in ("-h", "--help") else word for word in positionals)]
    return tuple(words)


def _wait(words: tuple[str, ...], seconds: int) -> Call:
    seconds = max(1, seconds)
    return Call((*words, f"--timeout={seconds}"), seconds + CALL_TIMEOUT_S, blocks=True)


def _watching(request: s.Request[object]) -> Call | None:
    match request:
        case s.ReadScreen(terminal, whole):
            rows = () if whole else (f"--max-lines={SCREEN_ROWS}",)
            return Call(_on(terminal, "terminals", "read", *rows), stream=f"screen:{terminal.id}")
        case s.Hints(host, terminals):
            return Call(_words("snapshot", host=host), stream=f"snapshot:{host}", only=terminals)
        case s.ReadTranscript(terminal):
            return Call(_on(terminal, "agents", "read"), stream=f"transcript:{terminal.id}")
        case s.AwaitAgent(terminal, seconds):
            return _wait(_on(terminal, "agents", "wait", "--until=settled"), seconds)
        case s.AwaitText(terminal, pattern, seconds):
            return _wait(_on(terminal, "terminals", "wait", f"--match={pattern}"), seconds)
        case s.Explain(terminal):
            return Call(_on(terminal, "agents", "explain"))
        case s.ListTerminals(host, workspace):
            return Call(_words("terminals list", host=host, workspace=workspace))
        case _:
            return None


def _typing(request: s.Request[object], features: tuple[s.Feature, ...]) -> Call | None:
    match request:
        case s.Launch():
            return _launch(request, features)
        case s.SendText(terminal, text, confirm):
            # Older CLIs pass control characters on, and one of them can end the paste and run a command.
            words = _on(terminal, "terminals", "send", "--text=" + _CONTROL_CHARACTERS.sub("", text))
            if confirm and "send_wait" in features:
                return _wait((*words, "--wait", "--until=working"), CONFIRM_WAIT_S)._replace(repeatable=False)
            return Call(words, repeatable=False)
        case s.SendKeys(terminal, ("Enter",)) if "keys" not in features:
            return Call(_on(terminal, "terminals", "send", "--text="), repeatable=False)
        case s.SendKeys(terminal, (" ",)) if "keys" not in features:
            return Call(_on(terminal, "terminals", "send", "--text= ", "--no-submit"), repeatable=False)
        case s.SendKeys(terminal, keys):
            # A CLI without `--keys` turns this down before it sends anything: "unsupported".
            names = ",".join(_KEY_NAMES.get(key, key) for key in keys)
            return Call(_on(terminal, "terminals", "send", f"--keys={names}"), repeatable=False)
        case s.CreateTerminal(host, workspace, command):
            words = _words("terminals create", host=host, workspace=workspace, command=command)
            return Call(words, repeatable=False)
        case s.CloseTerminal(terminal):
            return Call(_on(terminal, "terminals", "close"))
        case _:
            return None


def _launch(launch: s.Launch, features: tuple[s.Feature, ...]) -> Call:
    words = _words(
        "agents create",
        host=launch.host,
        workspace=launch.workspace,
        agent=launch.agent,
        # The prompt becomes an argument of the agent program, which would read a dash as a flag.
        prompt=f" {launch.prompt}" if launch.prompt.startswith("-") else launch.prompt,
        model=launch.model if "model" in features else None,
        effort=launch.effort,
    )
    attachments = (f"--attachment={path}" for path in launch.attachments)
    timeout_s = SLOW_TIMEOUT_S if launch.attachments else CALL_TIMEOUT_S
    return Call((*words, *attachments), timeout_s, repeatable=False)


def _workspaces(request: s.Request[object]) -> Call | None:
    match request:
        case s.CreateWorkspace(host, project, name, branch):
            # With a prefix, a repeat would make a second workspace on another branch.
            words = _words(
                "workspaces create",
                host=host,
                project=project,
                name=name,
                branch=branch,
                skip_branch_prefix=True,
            )
            return Call(words, SLOW_TIMEOUT_S)
        case s.OpenWorkspace(host, project, name, way):
            flags = {
                "checkout": (f"--project={project}", "--checkout=local"),
                "session": ("--session",),
                "projectless": (),
            }
            return Call((*_words("workspaces create", host=host, name=name), *flags[way]), repeatable=False)
        case s.GetWorkspace(host, workspace):
            return Call(_words("workspaces get", workspace, host=host))
        case s.ListWorkspaces(host):
            return Call(_words("workspaces list", host=host), stream=f"workspaces:{host}")
        case s.DeleteWorkspace(host, workspace):
            return Call(_words("workspaces delete", workspace, host=host), SLOW_TIMEOUT_S)
        case s.ListProjects(host):
            return Call(_words("projects list", host=host))
        case s.ListAgents(host):
            return Call(_words("agents list", host=host))
        case _:
            return None


def _account(request: s.Request[object]) -> Call | None:
    match request:
        case s.Describe():
            return Call(_words("schema"))
        case s.Help(topic):
            return Call((*topic, "--help"))
        case s.WhoAmI():
            return Call(_words("auth whoami"))
        case s.ThisHost():
            return Call(_words("status"))
        case s.ListHosts():
            return Call(_words("hosts list"))
        case s.WakeHost(host):
            # Without `--yes` it spins on a prompt that nobody can answer.
            return Call(_words("hosts wake", host, yes=True), SLOW_TIMEOUT_S, repeatable=False)
        case s.AddHost(target, name):
            return Call(_words("hosts add", target, name=name, yes=True), INSTALL_TIMEOUT_S)
        case s.Update():
            return Call(_words("update"), INSTALL_TIMEOUT_S, repeatable=False)
        case _:
            return None


def _presenting(request: s.Request[object]) -> Call | None:
    match request:
        case s.Notify(title, body):
            title = _cut(title.strip(), _TITLE_CHARS_MAX) or "segue"
            words = _words("notifications show", title, body=_cut(body, _BODY_CHARS_MAX) or None)
            return Call(words, repeatable=False)
        case s.PublishPage(path, title):
            # Watching would type readers' comments into the terminal that segue runs in.
            words = _words("pages publish", path, title=title, no_watch=True)
            return Call(words, SLOW_TIMEOUT_S, repeatable=False)
        case s.ListPanes(host, workspace):
            return Call(_words("panes list", host=host, workspace=workspace))
        case s.OpenPane(terminal, None):
            return Call(_on(terminal, "panes", "new-tab"), repeatable=False)
        case s.OpenPane(terminal, beside, direction):
            words = _on(terminal, "panes", "split", f"--pane={beside}", f"--direction={direction}")
            return Call(words, repeatable=False)
        case _:
            return None


def _cut(text: str, chars_max: int) -> str:
    """The CLI counts UTF-16 units."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * chars_max:
        return text
    return units[: 2 * (chars_max - 1)].decode("utf-16-le", "ignore") + "…"
