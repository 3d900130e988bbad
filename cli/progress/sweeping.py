"""Runs a sweep with a progress bar, and reports what it found."""

import sys
from pathlib import Path
from textwrap import fill

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ...actors.errors import SegueError
from ...simulator.sweep.scenario import save
from ...simulator.sweep.shrink import shrink
from ...simulator.sweep.sweep import Brief, sweep
from ...simulator.sweep.trial import Verdict
from ..exits import FAILED, SUCCESS
from ..output import notice, show, show_json

_SHOWN_MAX = 20


def sweep_and_report(seeds: range, brief: Brief, jobs: int | None, command: str, json: bool) -> None:
    """`command` is the sweep's own, without its seeds."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Without a refreshing thread, so that the sweep's processes can be forked safely.
    with Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        disable=not sys.stderr.isatty(),
    ) as progress:
        bar = progress.add_task("Seeds", total=len(seeds))
        found = sweep(seeds, brief, jobs, lambda verdict: progress.update(bar, advance=1, refresh=True))
    shrunk = _shrink_one_of_each_kind(found.violations, brief)
    violations = [
        {
            "seed": verdict.seed,
            "invariant": verdict.invariant,
            "detail": verdict.detail,
            "step": verdict.step,
            "command": f"{command} --seed {verdict.seed} --seeds 1",
            "scenario": shrunk.get(verdict.seed),
        }
        for verdict in found.violations
    ]
    if json:
        counts = {"faults": found.faults, "transitions": found.transitions}
        show_json({"seeds": len(seeds), "violations": violations, **counts})
    else:
        show(
            f"{_counts('Faults injected', found.faults)}\n\n"
            f"{_counts('Task transitions', found.transitions)}\n"
        )
        for each in violations[:_SHOWN_MAX]:
            show(f"Seed {each['seed']}, step {each['step']}: {each['invariant']}: {each['detail']}")
            show(f"  Reproduce: {each['command']}")
            if each["scenario"]:
                show(f"  Shrunk:    segue simulate --scenario {each['scenario']}")
        show(f"Seeds: {len(seeds)}. Violations: {len(violations)}.")
    raise typer.Exit(FAILED if violations else SUCCESS)


def _shrink_one_of_each_kind(violations: list[Verdict], brief: Brief) -> dict[int, str]:
    shrunk: dict[int, str] = {}
    for verdict in {each.invariant: each for each in reversed(violations)}.values():
        notice(f"Shrinking seed {verdict.seed} ({verdict.invariant}).")
        path = Path(f"segue-scenario-{verdict.seed}.json")
        try:
            save(shrink(brief.scenario(verdict.seed), verdict), path)
            shrunk[verdict.seed] = str(path)
        except SegueError as error:
            notice(error.problem)
    return shrunk


def _counts(title: str, counts: dict[str, int]) -> str:
    entries = ", ".join(f"{name} {count}".replace(" ", "\0") for name, count in counts.items()) or "none"
    return fill(f"{title}: {entries}", 80, subsequent_indent="  ", break_on_hyphens=False).replace("\0", " ")
