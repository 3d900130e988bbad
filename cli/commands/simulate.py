"""`segue simulate`: a rehearsal, a sweep of seeds, a scenario file or a transcript."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import summarize
from ...actors.errors import SegueError
from ...actors.operations.planning.plan_file import load_plan
from ...simulator.sweep import scenario as scenarios
from ...simulator.sweep.sweep import Brief
from ...simulator.sweep.trial import Trial
from ...simulator.world.faults import FAULTS, rates_of
from ...simulator.world.local.programs import can_run
from ..exits import FAILED, exit_code
from ..options import Json
from ..output import notice, show, show_json
from ..progress.sweeping import sweep_and_report
from ..saving import save
from ..views.simulated import show_run

_ALL, _NONE = "all", "none"


def _fault_lists(incomplete: str) -> list[str]:
    given = incomplete[: incomplete.rfind(",") + 1]
    return [given + name for name in FAULTS if (given + name).startswith(incomplete)]


def simulate(
    plan: Annotated[Path | None, typer.Argument(help="Default: each seed makes up its own.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="FIRST", help="The seed, or a sweep's first.")] = 0,
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="COUNT", help="Sweep this many seeds, with faults.")
    ] = None,
    faults: Annotated[
        str | None,
        typer.Option(
            metavar="LIST", help="Fault names joined by commas, `all` or `none`.", autocompletion=_fault_lists
        ),
    ] = None,
    transcript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play recorded `superset` calls.")
    ] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run a scenario that a sweep saved.")
    ] = None,
    trace: Annotated[Path | None, typer.Option(metavar="OUT", help="Write the run's trace here.")] = None,
    generation: Annotated[
        str | None, typer.Option("--cli", metavar="basic|full", help="The Superset generation to model.")
    ] = None,
    backend: Annotated[
        str | None, typer.Option(metavar="superset|local", help="The backend to model.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes for a sweep. Default: all cores.")
    ] = None,
    list_faults: Annotated[bool, typer.Option("--list-faults", help="Describe every fault.")] = False,
    json: Json = False,
) -> None:
    """Rehearse a plan in virtual time, hunt faults by seed, or play a transcript."""
    if list_faults:
        show_json(FAULTS) if json else show("\n".join(f"{name:18}{text}" for name, text in FAULTS.items()))
        return
    _refuse_mixes(
        plan=plan, seeds=seeds, faults=faults, backend=backend, transcript=transcript, scenario=scenario
    )
    brief = Brief(plan and load_plan(plan), _faults(faults), _generation(generation), _backend(backend))
    _require_modelled(brief)
    if generation is not None and (transcript or scenario):
        notice(
            f"--cli is ignored, since the {'transcript' if transcript else 'scenario'} has its own Superset."
        )
    if transcript is not None:
        _play(transcript, brief, seed, trace, json)
    elif seeds is not None:
        if trace is not None and seeds > 1:
            raise SegueError("A sweep has no one trace to write.", "Use `--seed N --seeds 1 --trace OUT`.")
        if trace is not None:
            trial = Trial(brief.scenario(seed))
            trial.run()
            save(trace, bytes(trial.driver.disk), over_simulated=True)
        words = [str(plan)] if plan else []
        flags = (("faults", faults), ("cli", generation), ("backend", backend))
        words += [f"--{flag}={value}" for flag, value in flags if value]
        sweep_and_report(
            range(seed, seed + seeds), brief, jobs, shlex.join(("segue", "simulate", *words)), json
        )
    else:
        _run_one(scenarios.load(scenario) if scenario else brief.rehearsal(seed), trace, json)


def _refuse_mixes(**given: object) -> None:
    for first, others in (
        ("transcript", "seeds faults backend scenario"),
        ("scenario", "plan seeds faults backend"),
    ):
        for other in others.split():
            if given[first] is not None and given[other] is not None:
                name = "a plan" if other == "plan" else f"--{other}"
                raise SegueError(f"--{first} cannot be used with {name}.", "Leave one of them out.")


def _faults(given: str | None) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = given.replace(",", " ").lower().replace("_", "-").split()
    return tuple(FAULTS) if _ALL in names else tuple(rates_of(name for name in names if name != _NONE))


def _generation(given: str | None) -> Literal["basic", "full"] | None:
    if given is None or given == "basic" or given == "full":
        return given
    raise SegueError(f"There is no generation {given}.", "Use `basic` (1.24 to 1.37) or `full` (later).")


def _backend(given: str | None) -> Literal["superset", "local"] | None:
    if given is None or given == "superset" or given == "local":
        return given
    raise SegueError(f"There is no backend {given}.", "Use `superset` or `local`.")


def _require_modelled(brief: Brief) -> None:
    if brief.backend == "local" and brief.generation is not None:
        raise SegueError(
            "--cli chooses a Superset, so it cannot be used with --backend local.", "Leave one out."
        )
    if brief.backend == "local" and brief.plan is not None and not can_run(brief.plan):
        raise SegueError(
            "The model of the local backend has no other hosts, and plays only Claude Code, Codex "
            "and agents with a `command`.",
            "Use `--backend superset` for this plan.",
        )


def _run_one(scenario: scenarios.Scenario, out: Path | None, json: bool) -> None:
    trial = Trial(scenario)
    verdict = trial.run()
    struck = ", ".join(f"{name} ×{count}" for name, count in trial.world.fault_counts.items())
    notes = [
        f"Simulated with seed {scenario.seed}: agents, checks, git and any person are modelled.",
        f"Faults: {struck or 'none'}.",
    ]
    if verdict.invariant is not None:
        notes.append(f"Invariant broken at step {verdict.step}: {verdict.invariant}: {verdict.detail}")
    state = _finish(trial.driver.ledger, bytes(trial.driver.disk), notes, out, json)
    raise typer.Exit(FAILED if verdict.invariant else exit_code(state))


def _play(transcript: Path, brief: Brief, seed: int, out: Path | None, json: bool) -> None:
    from ...simulator.player.play import play_transcript

    played = play_transcript(transcript, brief.plan, seed)
    notes = list(played.notes)
    if played.unanswered is not None:
        notes.append(f"The run ends here, since the recording cannot answer: {played.unanswered}")
    state = _finish(played.ledger, played.trace, notes, out, json)
    raise typer.Exit(FAILED if state == "running" else exit_code(state))


def _finish(ledger: Ledger, trace: bytes, notes: list[str], out: Path | None, json: bool) -> str:
    if out is not None:
        save(out, trace, over_simulated=True)
    summary = summarize(ledger, out and str(out.absolute()), live=True)
    show_json(summary) if json else show_run(trace, summary)
    for note in notes:
        notice(note)
    return summary.state
