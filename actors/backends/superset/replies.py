"""From the `superset` CLI's output to a typed reply.

Exit 0 proves little: output can be cut short, and other text can come first. A reply counts only when
one whole JSON value of the right shape ends the output.
"""

import re
from typing import TypeVar

import msgspec

from ...agents.programs import is_sandboxed, recognise
from ...policy.masking import Secrets
from ...protocol import sessions as s
from ...protocol.failure import Failure
from . import shapes
from .errors import failure_of, not_superset, shorten
from .features import Schema, features_in_help, features_in_schema

Value = TypeVar("Value")

_JSON_STARTS_MAX = 8
# The reply is indented by two, so nothing nested in it looks like this.
_JSON_START = re.compile(r'^[\[{]|\{\n  "', re.M)
_TURN = re.compile(r"^(User|Assistant): ", re.M)


class _UnreadableError(Exception):
    pass


def reply_to(program: str, request: s.Request[object], output: s.Output) -> object:
    try:
        if isinstance(request, s.Describe):
            return _described(program, request, output)
        if output.exit != 0:
            return _failed(program, request, output)
        return _reply(request, output.stdout)
    except _UnreadableError:
        return Failure("unknown", f"The reply of `{program}` was cut short, or not the expected JSON.")


def masked_reply(stdout: str, secrets: Secrets) -> str:
    starts = [start.start() for start in _JSON_START.finditer(stdout)]
    at = starts[-1] if starts else 0
    return secrets.mask(stdout[:at]) + secrets.mask(stdout[at:], shapes.FRAMING)


def narrowed_snapshot(stdout: str, terminals: tuple[str, ...]) -> str:
    """A snapshot lists every workspace of its host, with titles and layouts, and comes every few seconds."""
    try:
        workspaces = _decode(stdout, shapes.Snapshot).workspaces
    except _UnreadableError:
        return stdout
    wanted = set(terminals)
    kept = tuple([each for workspace in workspaces for each in workspace.terminals if each.id in wanted])
    narrowed = msgspec.json.encode(shapes.Snapshot((shapes.SnapshotWorkspace(kept),)))
    return msgspec.json.format(narrowed, indent=1).decode()


def _decode(stdout: str, shape: type[Value]) -> Value:
    try:
        return msgspec.json.decode(stdout, type=shape)
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    for start in reversed(list(_JSON_START.finditer(stdout))[-_JSON_STARTS_MAX:]):
        try:
            return msgspec.json.decode(_without_half_characters(stdout[start.start() :]), type=shape)
        except (ValueError, msgspec.DecodeError, RecursionError):
            continue
    raise _UnreadableError


def _without_half_characters(text: str) -> str:
    """JavaScript can cut a string inside an emoji, and escapes only such lone halves."""
    return re.sub(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}", lambda found: found[1] or "\ufffd", text)


def _described(program: str, request: s.Describe, output: s.Output) -> object:
    if output.exit == 0:
        try:
            return features_in_schema(_decode(output.stdout, Schema))
        except _UnreadableError:
            if output.stdout.lstrip()[:1] in ("", "{"):
                raise
            return not_superset(program, output)
    failure = failure_of(program, request, output)
    ours = output.exit == 1 and failure.kind not in ("unknown", "refused")
    return failure if ours or output.exit < 0 or output.exit >= 127 else not_superset(program, output)


def _failed(program: str, request: s.Request[object], output: s.Output) -> object:
    failure = failure_of(program, request, output)
    match request:
        case s.Help() if failure.kind == "unsupported":
            return ()
        case s.CloseTerminal() if failure.kind == "gone" and "belong" not in failure.detail:
            return None
        case s.DeleteWorkspace() if output.exit == 1 and output.stdout.strip():
            return _deleted(request, output.stdout)
        case _:
            return failure


def _reply(request: s.Request[object], stdout: str) -> object:
    match request:
        case s.ReadScreen():
            screen = _decode(stdout, shapes.Text)
            return s.Screen(screen.text, screen.cols)
        case s.Hints():
            return {
                terminal.id: terminal.agent.state if terminal.agent else "none"
                for workspace in _decode(stdout, shapes.Snapshot).workspaces
                for terminal in workspace.terminals
            }
        case s.ReadTranscript():
            return _last_answer(_decode(stdout, shapes.Text).text)
        case s.AwaitAgent():
            return _decode(stdout, shapes.AgentState).state
        case s.SendText() | s.SendKeys() | s.AwaitText() | s.CloseTerminal():
            _decode(stdout, shapes.Terminal)
            return None
        case s.ListTerminals():
            sessions = sorted(_decode(stdout, shapes.Terminals).sessions, key=lambda each: each.created_at)
            return tuple(session.terminal_id for session in sessions if not session.exited)
        case s.CreateTerminal():
            return _decode(stdout, shapes.Terminal).terminal_id
        case s.Launch():
            return _launched(_decode(stdout, shapes.Session))
        case s.Explain():
            told = _decode(stdout, shapes.Explanation)
            return " ".join(filter(None, (told.headline or told.state, told.because, *told.details)))
        case _:
            return _inventory(request, stdout)


def _inventory(request: s.Request[object], stdout: str) -> object:
    match request:
        case s.CreateWorkspace():
            return _created(request, _decode(stdout, shapes.Created))
        case s.OpenWorkspace():
            return _workspace(_decode(stdout, shapes.Created).workspace)
        case s.GetWorkspace():
            row = _decode(stdout, shapes.Workspace)
            if not row.worktree_exists:
                return Failure("gone", f"The workspace's folder no longer exists: {row.worktree_path}")
            return _workspace(row)
        case s.ListWorkspaces():
            return tuple(map(_workspace, _decode(stdout, list[shapes.Workspace])))
        case s.DeleteWorkspace():
            return _deleted(request, stdout)
        case s.ListProjects():
            return tuple(map(_project, _decode(stdout, list[shapes.Project])))
        case s.ListAgents():
            configs = _decode(stdout, list[shapes.AgentConfig])
            return tuple(_agent(config) for config in configs if config.preset_id != "superset")
        case s.ListHosts():
            # "local" is this machine while the cloud cannot see it. Calls to it do not use the cloud.
            return tuple(
                s.HostInfo(row.id, row.name or row.id, row.online in ("yes", "local", True))
                for row in _decode(stdout, list[shapes.Host])
            )
        case _:
            return _account(request, stdout)


def _account(request: s.Request[object], stdout: str) -> object:
    match request:
        case s.Help(topic):
            return features_in_help(topic, stdout)
        case s.WhoAmI():
            account = _decode(stdout, shapes.Account)
            who = account.email or account.name or "an unnamed account"
            return f"{who} ({account.organization_name})" if account.organization_name else who
        case s.ThisHost():
            # `running` is not read: it has been false while everything worked.
            return _decode(stdout, shapes.Status).host_id
        case s.WakeHost():
            cancelled = _decode(stdout, shapes.Woken).cancelled
            return Failure("refused", "The wake command was not confirmed.") if cancelled else None
        case s.AddHost():
            added = _decode(stdout, shapes.AddedHost)
            return s.HostInfo(added.host_id, added.name, online=True)
        case s.Update():
            update = _decode(stdout, shapes.Updated)
            if not update.updated:
                return f"Superset {update.current} is up to date."
            return f"Updated Superset from {update.current} to {update.target}. Restart its host service."
        case s.PublishPage():
            return _decode(stdout, shapes.Page).url
        case s.ListPanes():
            tabs = _decode(stdout, shapes.Layout).tabs
            return tuple(s.Pane(pane.id, tab.id, pane.terminal_id) for tab in tabs for pane in tab.panes)
        case s.OpenPane():
            return _decode(stdout, shapes.OpenedPane).pane_id
        case _:
            assert isinstance(request, s.Notify), request
            _decode(stdout, shapes.Shape)
            return None


def _last_answer(transcript: str) -> str:
    parts = _TURN.split(transcript)
    said: list[str] = []
    for speaker, words in zip(parts[1::2], parts[2::2], strict=True):
        if speaker == "User":
            said.clear()
        else:
            said.append(words.strip())
    return "\n\n".join(said)


def _launched(session: shapes.Session) -> str | Failure:
    if session.kind == "terminal":
        return session.session_id
    return Failure(
        "refused",
        f"Superset started a {session.kind} session ({session.session_id}), which segue cannot read. "
        "Choose an agent that runs in a terminal.",
    )


def _agent(config: shapes.AgentConfig) -> s.AgentInfo:
    program, skips_permissions = recognise(config.command, config.args, config.env or {})
    names = tuple(name for name in (config.preset_id, config.label) if name)
    sandboxed = is_sandboxed(program, (config.command, *config.args))
    return s.AgentInfo(config.id, names, program, skips_permissions, sandboxed=sandboxed)


def _project(row: shapes.Project) -> s.Project:
    own = shapes.Repository(row.path, None if row.repo == "-" else row.repo)
    primary = max(row.repositories, key=lambda each: each.is_primary, default=own)
    return s.Project(row.id, row.name, primary.path or "", primary.url, len(row.repositories) or 1)


def _workspace(row: shapes.Workspace, setup_terminal: str | None = None) -> s.Workspace:
    return s.Workspace(
        id=row.id,
        name=row.name or "",
        branch=row.branch or "",
        path=row.worktree_path,
        project=row.project_id,
        # A "local" workspace is the user's own checkout too.
        main=row.type in ("main", "local"),
        setup_terminal=setup_terminal,
    )


def _created(request: s.CreateWorkspace, created: shapes.Created) -> s.Workspace | Failure:
    if created.workspace.branch != request.branch:
        return Failure(
            "refused",
            f"Superset put workspace {created.workspace.id} on branch {created.workspace.branch}, "
            f"not on {request.branch}.",
        )
    # segue passes no `--command`, so a terminal here can only be the project's set-up.
    return _workspace(created.workspace, created.terminals[0].terminal_id if created.terminals else None)


def _deleted(request: s.DeleteWorkspace, stdout: str) -> Failure | None:
    result = _decode(stdout, shapes.Deleted)
    if request.workspace in (*result.deleted, *result.not_found):
        return None
    reasons = "; ".join(refusal.reason for refusal in result.failed)
    return Failure("refused", shorten(reasons or "Superset did not delete the workspace."))
