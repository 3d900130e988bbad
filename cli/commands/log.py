"""`segue log`."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from textwrap import indent
from typing import Annotated

import typer

from ...actors.errors import SegueError
from ...actors.protocol.coordinator_events import Warned
from ...actors.protocol.layout import author_job
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR, FORGE, HOSTS, WORKER_PREFIX
from ...actors.store.playback import Playback
from ...actors.store.runs import find_trace
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunArgument
from ..output import notice, show, show_json
from ..views.history.steps import all_kinds, effect_in_brief, kinds_of, message_in_brief, tag, tasks_of
from ..views.phrasing import clock, listed
from ..views.status.warnings import Raised, warning_text
from ..views.text import one_line, pad

Tasks = Annotated[list[str] | None, typer.Option("--task", metavar="ID", help="Only steps about this task.")]
Actors = Annotated[
    list[str] | None,
    typer.Option(
        "--actor", metavar="NAME", help="Only steps of coordinator, hosts, forge, worker or worker:JOB."
    ),
]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind", metavar="KIND", help="Only steps with such a message, event or effect, as in task_moved."
    ),
]

_ANY_WORKER = WORKER_PREFIX.rstrip(":")


def log(
    run: RunArgument = None, task: Tasks = None, actor: Actors = None, kind: Kinds = None, json: Json = False
) -> None:
    """List a run's steps, each with its cause. Each filter can be given more than once."""
    trace = find_trace(run)
    ledger = TraceReader(trace).fold()
    workers = [WORKER_PREFIX + job for job in ledger.overview.workers]
    known_actors = [COORDINATOR, FORGE, HOSTS, _ANY_WORKER, *workers]
    tasks = {_known("task", name, ledger.overview.tasks) for name in task or ()}
    actors = {_known("actor", _actor_named(name, known_actors), known_actors) for name in actor or ()}
    kinds = {_known("kind", name.lower().replace("-", "_"), sorted(all_kinds())) for name in kind or ()}
    steps = _matching(Playback(trace), tasks, actors | set(workers if _ANY_WORKER in actors else ()), kinds)
    if json:
        show_json(list(steps))
        return
    width, found = min(max(map(len, known_actors)), 28), False
    for step in steps:
        found = True
        show(_line(step, width))
        for event in step.events:
            if isinstance(event, Warned):
                show(indent(warning_text(Raised(event.warning, event.task)), " " * 6))
    if not found:
        notice("No step matches.")


def _actor_named(name: str, known: list[str]) -> str:
    """A worker may also go by its job's name alone, or by its task's."""
    job = name.removeprefix(WORKER_PREFIX)
    return next(
        (each for each in (name, WORKER_PREFIX + job, WORKER_PREFIX + author_job(job)) if each in known), name
    )


def _known(what: str, name: str, known: Collection[str]) -> str:
    if name in known:
        return name
    close = get_close_matches(name, known, n=1)
    choices = ", ".join(known) if what == "kind" else listed(list(known), 12)
    raise SegueError(
        f"There is no {what} {name} in this run.",
        f"Did you mean {close[0]}?" if close else f"Choose from: {choices}.",
    )


def _matching(playback: Playback, tasks: set[str], actors: set[str], kinds: set[str]) -> Iterator[Step]:
    for step in playback.steps():
        if (actors and step.actor not in actors) or (kinds and kinds.isdisjoint(kinds_of(step))):
            continue
        if not tasks or not tasks.isdisjoint(tasks_of(step, playback.ledger)):
            yield step


def _line(step: Step, actor_width: int) -> str:
    outcomes = [
        *map(tag, step.events),
        *(f"{tag(send.message)} to {send.to}" for send in step.sends),
        *(f"[{effect_in_brief(effect)}]" for effect in step.effects),
    ]
    head = f"{step.seq:>5} {clock(step.t):>7}  {pad(one_line(step.actor), actor_width)}"
    tail = f" -> {one_line(listed(outcomes, 12))}" if outcomes else ""
    return f"{head}  {step.cause or 'outside':<9} {message_in_brief(step.message)}{tail}"
