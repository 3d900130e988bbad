"""The `segue` command. It loads only the command that is asked for, so that each starts quickly."""

import sys
from importlib import import_module
from typing import Annotated, Any

import typer
import typer.main

from ..actors.errors import SegueError
from ..actors.version import VERSION
from .exits import BAD_INPUT
from .output import complain, show

COMMANDS: dict[str, dict[str, str]] = {
    "Start": {
        "demo": "demo:demo",
        "doctor": "doctor:doctor",
        "init": "init:init",
        "plan": "plan:plan",
        "validate": "validate:validate",
    },
    "Run": {
        "do": "do:do",
        "run": "running:run",
        "resume": "running:resume",
        "wait": "wait:wait",
        "pause": "steering:pause",
        "cancel": "steering:cancel",
    },
    "Look": {
        "status": "status:status",
        "watch": "watch:watch",
        "runs": "runs:runs",
        "why": "why:why",
        "diff": "diff:diff",
        "attach": "attach:attach",
        "panes": "panes:panes",
        "report": "report:report",
    },
    "Steer": {
        "inbox": "inbox:inbox",
        "answer": "steering:answer",
        "approve": "steering:approve",
        "deny": "steering:deny",
        "send": "steering:send",
        "retry": "steering:retry",
        "hold": "steering:hold",
        "release": "steering:release",
        "verify": "steering:verify",
    },
    "Finish": {"integrate": "integrate:integrate", "clean": "clean:clean", "hosts": "hosts:hosts"},
    "Debug": {
        "log": "log:log",
        "replay": "replay:replay",
        "transcript": "transcript:transcript",
        "read-screen": "read_screen:read_screen",
    },
    "Test": {"simulate": "simulate:simulate"},
}
"""For each panel of the help, its commands as `module:name` under cli/commands/. A Typer is a group."""


def _version(wanted: bool) -> None:
    if wanted:
        show(f"segue {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Runs a plan of coding tasks across parallel terminal agents, and verifies what they claim."""


def build(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="segue",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        add_completion=only is None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for panel, commands in COMMANDS.items():
        for name, place in commands.items():
            if only not in (None, name):
                continue
            module, _, attribute = place.partition(":")
            command = getattr(import_module(f".commands.{module}", __package__), attribute)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, rich_help_panel=panel)
            else:
                app.command(name, rich_help_panel=panel)(command)
    return app


def _without_type_names(command: Any) -> Any:
    """Typer's help would show `<bool>` beside a flag, and `<list[str]>` beside an argument."""
    for parameter in command.get_params(typer.Context(command, **command.context_settings)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
        elif parameter.param_type_name == "argument":
            parameter.display_type_rich = _no_type
    for each in getattr(command, "commands", {}).values():
        each.context_settings = command.context_settings | each.context_settings
        _without_type_names(each)
    return command


def _no_type(ctx: object) -> str:
    return ""


def dispatch() -> None:
    word = sys.argv[1] if len(sys.argv) > 1 else None
    try:
        app = build(word if any(word in commands for commands in COMMANDS.values()) else None)
        _without_type_names(typer.main.get_command(app))()
    except SegueError as error:
        complain(error)
        sys.exit(BAD_INPUT)
