"""Arguments and flags that several commands share."""

from typing import Annotated

import typer
from typer.models import ArgumentInfo

from .completion import run_ids, task_ids

_RUN_HELP = "A run's id, trace or plan. Default: this repository's latest run."

RunArgument = Annotated[
    str | None, typer.Argument(metavar="RUN", help=_RUN_HELP, show_default=False, autocompletion=run_ids)
]
RunOption = Annotated[
    str | None,
    typer.Option("--run", metavar="RUN", help=_RUN_HELP, show_default=False, autocompletion=run_ids),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Give the consent that would be asked for.")]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Exit with 3 once only a person can move the run.")]


def task_argument(help: str = "A task's id.") -> ArgumentInfo:
    return typer.Argument(metavar="TASK", help=help, autocompletion=task_ids)
