"""The modelled `workspaces` commands."""

import re

from ....actors.protocol.sessions import Output
from ..fleet import ORGANIZATION
from ..git.contents import uncommitted
from ..host import Host, Workspace
from .agent_commands import launch
from .call import Call, Handler
from .grammar import CliError, to_json

_CREATED_AT = "2026-01-01T00:00:00.000Z"
_BAD_REF = re.compile(r"[\x00-\x20~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(?:/|$)")


def _row(host: Host, workspace: Workspace) -> dict[str, object]:
    return {
        "id": workspace.id,
        "organizationId": ORGANIZATION,
        "projectId": None if workspace.type == "session" else host.project.id,
        "hostId": host.id,
        "name": workspace.name,
        "branch": workspace.branch,
        "type": "main" if workspace is host.main else workspace.type,
        "createdByUserId": None,
        "taskId": None,
        "createdAt": _CREATED_AT,
        "updatedAt": _CREATED_AT,
    }


def _location(host: Host, workspace: Workspace) -> dict[str, object]:
    exists = workspace.path in host.git.worktrees
    return {"worktreePath": workspace.path, "worktreeExists": exists, "projectName": host.project.name}


def _list(call: Call) -> object:
    host = call.host()
    return [
        _row(host, workspace) | _location(host, workspace) | {"archivedAt": None, "archiveReason": None}
        for workspace in host.workspaces.values()
        if call.flags.get("search", "") in workspace.name
    ]


def _get(call: Call) -> object:
    host, workspace = call.workspace(call.positionals[0])
    row = _row(host, workspace) | _location(host, workspace) | {"hostName": host.name}
    return {
        key: value
        for key, value in row.items()
        if key not in ("organizationId", "createdByUserId", "updatedAt")
    }


def _create(call: Call) -> object:
    host, flags = call.host(must_be_named=True), call.flags
    if "session" in flags or not (call.context.full or flags.keys() & {"project", "branch"}):
        return _created(host, host.open_workspace(flags.get("name", "session"), "session"))
    if flags.get("checkout") == "local" and flags.get("project") == host.project.id:
        return _created(host, host.open_workspace(flags.get("name", "local"), "local"))
    if "branch" not in flags:
        raise CliError("Specify --branch, --pr, or --task")
    if "name" not in flags:
        raise CliError("--name is required when --project is set")
    if flags.get("project") != host.project.id:
        raise CliError("Project is not set up on this host")
    branch = flags["branch"]
    workspace = host.by_branch.get(branch)
    existed = workspace is not None
    terminals: list[object] = []
    if workspace is None:
        _require_usable(host, branch)
        workspace = host.create_workspace(flags["name"], branch, flags.get("base-branch"))
        if setup := host.start_setup(workspace):
            terminals.append({"terminalId": setup.id, "label": "Workspace Setup"})
    if "command" in flags:
        terminal = host.open_terminal(workspace, "command")
        terminal.run(flags["command"])
        terminals.append({"terminalId": terminal.id, "label": "Command"})
    agents: list[object] = []
    if "agent" in flags:
        try:
            agents.append({"ok": True, **launch(call, host, workspace)})
        except CliError as error:
            agents.append({"ok": False, "error": str(error)})
    return _created(host, workspace) | {"terminals": terminals, "agents": agents, "alreadyExists": existed}


def _created(host: Host, workspace: Workspace) -> dict[str, object]:
    row = _row(host, workspace)
    return {"workspace": row, "terminals": (), "agents": (), "alreadyExists": False, "txid": None}


def _require_usable(host: Host, branch: str) -> None:
    preparing = f"Preparing worktree (new branch '{branch}')\nfatal: "
    if _BAD_REF.search(branch):
        raise CliError(f"{preparing}'{branch}' is not a valid branch name")
    parts = branch.split("/")
    for above in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
        if host.git.tip(above) is not None:
            raise CliError(f"{preparing}cannot lock ref 'refs/heads/{branch}': 'refs/heads/{above}' exists")


def _delete(call: Call) -> object:
    host = call.host()
    deleted: list[str] = []
    missing: list[str] = []
    failed: list[object] = []
    for wanted in call.positionals:
        workspace = host.workspaces.get(wanted)
        if workspace is host.main:
            if not call.context.full:
                raise CliError("Main workspaces cannot be deleted")
            failed.append({"id": wanted, "reason": "Main workspaces cannot be deleted"})
        elif workspace is None:
            (missing if call.context.full else deleted).append(wanted)
        else:
            worktree = host.git.worktree(workspace.path)
            host.delete_workspace(workspace, worktree is not None and bool(uncommitted(worktree)))
            deleted.append(wanted)
    if not call.context.full:
        return {"deleted": deleted, "warnings": ()}
    stdout = to_json({"deleted": deleted, "notFound": missing, "failed": failed, "warnings": ()})
    return Output(1, stdout, "Error: Some workspaces were not archived\n") if missing or failed else stdout


HANDLERS: dict[str, Handler] = {
    "workspaces list": _list,
    "workspaces get": _get,
    "workspaces create": _create,
    "workspaces delete": _delete,
}
