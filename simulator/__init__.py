"""Runs the production actors in virtual time. `simulate` is public; all modules below are internal."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..actors.engine.summary import RunSummary
    from ..actors.plan.model import Plan

__all__ = ["simulate"]


def simulate(
    plan: "Plan | str | PathLike[str]", *, seed: int = 0, faults: Iterable[str] = ()
) -> "RunSummary":
    """Rehearses a plan, or a plan's file, with modelled agents, checks, git and person.

    `faults` holds names from `segue simulate --list-faults`. A broken invariant raises `AssertionError`.
    """
    # Loaded on first use, since every module of the simulator imports this package.
    from pathlib import Path

    from ..actors.operations.planning.plan_file import load_plan
    from ..actors.plan.model import Plan
    from .sweep.sweep import Brief
    from .sweep.trial import Trial

    loaded = plan if isinstance(plan, Plan) else load_plan(Path(plan))
    trial = Trial(Brief(loaded, (faults,) if isinstance(faults, str) else tuple(faults)).rehearsal(seed))
    verdict = trial.run()
    if verdict.invariant is not None:
        raise AssertionError(
            f"Seed {seed} broke {verdict.invariant} at step {verdict.step}: {verdict.detail}"
        )
    return trial.driver.summary
