"""`segue hosts`, `hosts wake` and `hosts add`."""

from typing import Annotated

import typer

from ...actors.errors import SegueError
from ...actors.operations import account
from ...actors.protocol.sessions import AddHost
from ..exits import BAD_INPUT
from ..options import Json, Yes
from ..output import consent, notice, show, show_json

hosts = typer.Typer()


@hosts.callback(invoke_without_command=True)
def list_hosts(context: typer.Context, json: Json = False) -> None:
    """List, wake or add the Superset hosts that tasks can run on."""
    context.obj = json
    if context.invoked_subcommand is not None:
        return
    listed = account.list_hosts(account.connect())
    if json:
        show_json(
            [{"id": h.id, "name": h.name, "online": h.online, "this_machine": here} for h, here in listed]
        )
        return
    width = max((len(host.name) for host, _ in listed), default=0)
    for host, here in listed:
        state = "online" if host.online else "offline"
        show(f"{host.name:{width}}  {state:7}  {host.id}{'  (this machine)' if here else ''}")
    if not listed:
        show("Superset has no hosts yet. `superset start` makes this machine one.")


@hosts.command()
def wake(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The host's name or id.")],
    timeout: Annotated[int, typer.Option(min=0, help="Seconds to wait for it to come online.")] = 180,
    yes: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    json: Json = False,
) -> None:
    """Run an offline host's wake command, and wait until the host is online."""
    superset = account.connect()
    host = account.host_named(superset, name)
    if not host.online:
        notice(f"Waking {host.name}…")
        host = account.wake(superset, host, timeout)
    if json or context.obj:
        show_json(host)
    else:
        show(f"{host.name} is online.")


@hosts.command()
def add(
    context: typer.Context,
    target: Annotated[str, typer.Argument(metavar="SSH_TARGET", help="Such as user@machine.")],
    name: Annotated[str | None, typer.Option(help="The host's name. Default: the machine's.")] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Install Superset on another machine over SSH, and make it a host. Asks first."""
    account.check_target(target)
    superset = account.connect()
    if "hosts_add" not in superset.features:
        raise SegueError(
            "This Superset CLI has no `hosts add`.",
            "Run `superset update`. Or install Superset on that machine, and run `superset auth login` "
            "and `superset start` there.",
        )
    notice(
        f"{target} needs {account.REMOTE_NEEDS}, and an SSH login that asks nothing.\n"
        "Superset will install its CLI and a user service there, create an API key for it, and replace "
        "any other account's login. Where that takes sudo's password, run `superset hosts add` yourself."
    )
    if not consent(f"Make {target} a Superset host?", yes):
        notice("Nothing was changed.")
        raise typer.Exit(BAD_INPUT)
    account.check_ssh(target)
    notice("SSH works. Installing; this can take a few minutes…")
    host = account.must(superset.ask(AddHost(target, name)), f"Superset could not add {target}")
    if json or context.obj:
        show_json(host)
    else:
        show(f"{host.name} is online. It still needs git, your agents and the repository's Superset project.")
        show(f'Then give a task host = "{host.name}", and check with `segue doctor PLAN`.')
