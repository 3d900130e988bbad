"""The modelled commands for the account, its hosts and the desktop app."""

from ....actors.protocol.sessions import Output
from .. import facts
from ..context import SECOND_MS, draw
from ..fleet import ORGANIZATION
from ..host import Host, Workspace
from .call import LATER, Call, Handler
from .grammar import CliError, schema, to_json, version

_WAKE_MS = (5 * SECOND_MS, 40 * SECOND_MS)
_SERVICE = {"pid": 27, "port": 4879, "organizationId": ORGANIZATION}


def _whoami(call: Call) -> object:
    return {
        "userId": "7e570000-0000-4000-8000-000000000001",
        "email": "dev@example.com",
        "name": "Dev",
        "organizationId": ORGANIZATION,
        "organizationName": "Acme",
        "authSource": "config",
    }


def _status(call: Call) -> object:
    host = call.fleet.local
    if not host.online:
        stale = {"stale": True, "pid": 27} if host.absences[0].kind == "killed" else {}
        return {"running": False, **stale, "organizationId": ORGANIZATION, "hostId": host.id}
    return {
        "running": True,
        "healthy": True,
        **_SERVICE,
        "endpoint": "http://127.0.0.1:4879",
        "hostId": host.id,
        "hostName": host.name,
        "cloudRegistered": True,
        "uptimeSec": call.context.now_ms // SECOND_MS,
    }


def _start(call: Call) -> object:
    call.fleet.local.end_absences(call.fleet.local.absences)
    return "┌  superset start (Acme)\n└  Running in background.\n\n" + to_json(_SERVICE)


def _stop(call: Call) -> object:
    call.fleet.local.go_away("stopped")
    return {"pid": 27, "organizationId": ORGANIZATION}


def _update(call: Call) -> object:
    versions = {"current": version(call.context.full), "target": version(call.context.full)}
    if "check" in call.flags:
        return {**versions, "upToDate": True, "pinned": False}
    call.context.facts.append(facts.ConsentUsed(call.context.now_ms, call.command))
    return {**versions, "updated": False}


def _hosts(call: Call) -> object:
    return [
        {
            "id": host.id,
            "name": host.name,
            "online": "yes" if host.online else "local" if host.local else "no",
        }
        for host in call.fleet.hosts
    ]


def _named_host(call: Call) -> Host:
    host = call.fleet.find(call.positionals[0])
    if host is None:
        raise CliError(f"Host not found: {call.positionals[0]}", "Run: superset hosts list")
    return host


def _wake(call: Call) -> object:
    host, context = _named_host(call), call.context
    if host.wake_command is None:
        raise CliError(
            f"No wake command set for {host.name}",
            f'Set one: superset hosts set-wake {host.name} "<command>"',
        )
    log = f"│\n●  Wake command: {host.wake_command}\n"
    if "yes" not in call.flags:
        return LATER  # It spins on its prompt for ever.
    fails = "exit " in host.wake_command
    if not fails and context.strikes("failed-wake", host.name):
        fails = context.injector.details().random() < 0.5
    elif not fails:
        context.schedule.after(draw(context.dice("wake"), _WAKE_MS), host.wake)
    if fails:
        return Output(1, log, "no capacity\nError: Wake command exited with code 4\n")
    return f"{log}resuming\n" + to_json({"host": host.name, "exitCode": 0})


def _set_wake(call: Call) -> object:
    host = _named_host(call)
    host.wake_command = None if "clear" in call.flags else " ".join(call.positionals[1:])
    return {"host": host.name, "wakeCommand": host.wake_command}


def _add_host(call: Call) -> object:
    call.context.facts.append(facts.ConsentUsed(call.context.now_ms, call.command))
    name = call.flags.get("name") or call.positionals[0].rpartition("@")[2]
    host = call.fleet.find(name) or call.fleet.add_host(name)
    return "Installing the CLI\n" + to_json(
        {"hostId": host.id, "name": name, "organizationId": ORGANIZATION}
        | {"platform": "linux", "runsAs": "systemd", "credential": "signed-in"}
    )


def _projects(call: Call) -> object:
    host = call.host()
    project = host.project
    if host.lists_repositories:
        primary = {
            "id": project.id,
            "name": "shop",
            "isPrimary": True,
            "path": project.path,
            "url": project.url,
        }
        return [{"name": project.name, "repos": "shop*", "id": project.id, "repositories": [primary]}]
    return [{"name": project.name, "repo": project.url, "path": project.path, "id": project.id}]


def _require_desktop(call: Call) -> None:
    if not call.context.options.desktop:
        raise CliError("No desktop app is attached to this host")


def _notify(call: Call) -> object:
    call.host()
    _require_desktop(call)
    call.context.facts.append(
        facts.Notified(call.context.now_ms, call.positionals[0], call.flags.get("body", ""))
    )
    return {"shown": True, "target": None}


def _publish(call: Call) -> object:
    call.context.facts.append(facts.ConsentUsed(call.context.now_ms, call.command))
    page = call.context.new_id("page")
    return {
        "id": page,
        "slug": page[:8],
        "title": call.flags.get("title", ""),
        "version": 1,
        "url": f"https://pages.example/{page[:8]}",
        "unanchored": True,
        "watching": "no-watch" not in call.flags,
        "assets": {"uploaded": 0, "reused": 0},
    }


def _layout(workspace: Workspace) -> object:
    tabs = [
        {
            "id": f"tab-{tab}",
            "panes": [
                {"id": f"pane-{tab}-{at}", "kind": "terminal", "terminalId": terminal}
                for at, terminal in enumerate(terminals)
            ],
        }
        for tab, terminals in enumerate(workspace.tabs)
    ]
    return {"activeTabId": tabs[-1]["id"] if tabs else None, "tabs": tabs}


def _panes(call: Call) -> object:
    _require_desktop(call)
    return _layout(call.workspace()[1])


def _open_pane(call: Call) -> object:
    _require_desktop(call)
    host, workspace = call.workspace()
    terminal = call.terminal() if "terminal" in call.flags else host.open_terminal(workspace, "pane")
    if "pane" in call.flags:
        tabs = [at for at in range(len(workspace.tabs)) if call.flags["pane"].startswith(f"pane-{at}-")]
        if not tabs:
            raise CliError(f"Pane not found: {call.flags['pane']}")
        tab = tabs[0]
    else:
        tab = len(workspace.tabs)
        workspace.tabs.append([])
    workspace.tabs[tab].append(terminal.id)
    pane = f"pane-{tab}-{len(workspace.tabs[tab]) - 1}"
    return {"paneId": pane, "tabId": f"tab-{tab}", "layout": _layout(workspace), "terminalId": terminal.id}


HANDLERS: dict[str, Handler] = {
    "schema": lambda _: schema(),
    "auth whoami": _whoami,
    "status": _status,
    "start": _start,
    "stop": _stop,
    "update": _update,
    "hosts list": _hosts,
    "hosts wake": _wake,
    "hosts set-wake": _set_wake,
    "hosts add": _add_host,
    "projects list": _projects,
    "notifications show": _notify,
    "pages publish": _publish,
    "panes list": _panes,
    "panes new-tab": _open_pane,
    "panes split": _open_pane,
}
