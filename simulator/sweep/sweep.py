"""Tries many seeds, on all cores."""

import gc
import os
import signal
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import Pool
from typing import NamedTuple

from ...actors.coordinator.tasks.state import NEXT_STATUS
from ...actors.plan.model import Plan
from ...actors.process.garbage import seldom_collected
from ..world.faults import FAULTS, rates_of
from ..world.options import Backend, Generation, Options
from .scenario import Scenario
from .swarm import RATE_MAX, scenario_for
from .trial import Trial, Verdict

_SEEDS_PER_CHUNK = 8
_REHEARSAL_BOOST = 3
_HOUR_MS = 3_600_000


class Brief(NamedTuple):
    """What every seed of a sweep has in common. None leaves it to the seed."""

    plan: Plan | None = None
    faults: tuple[str, ...] | None = None
    generation: Generation | None = None
    backend: Backend | None = None

    def scenario(self, seed: int) -> Scenario:
        return scenario_for(seed, *self)

    def rehearsal(self, seed: int) -> Scenario:
        """A given plan meets no fault unless asked, and then at rates at which a small plan will."""
        if self.plan is None:
            return self.scenario(seed)
        rates = {
            name: min(rate * _REHEARSAL_BOOST, RATE_MAX) for name, rate in rates_of(self.faults or ()).items()
        }
        options, heal_ms = Options(self.backend or "superset"), _HOUR_MS if rates else 0
        return Scenario(self.plan, seed, self.generation or "full", rates, options=options, heal_ms=heal_ms)


class Findings(NamedTuple):
    violations: list[Verdict]
    faults: dict[str, int]
    transitions: dict[str, int]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def sweep(
    seeds: range, brief: Brief, jobs: int | None = None, tried: Callable[[Verdict], None] | None = None
) -> Findings:
    violations: list[Verdict] = []
    faults = Counter(dict.fromkeys(FAULTS if brief.faults is None else brief.faults, 0))
    transitions = Counter({f"{old} -> {new}": 0 for old, news in NEXT_STATUS.items() for new in news})
    for verdict in _verdicts(seeds, brief, min(jobs or cores(), len(seeds))):
        violations += [verdict] if verdict.invariant else []
        faults.update(injection.name for injection in verdict.injections)
        transitions.update(verdict.transitions)
        if tried is not None:
            tried(verdict)
    return Findings(sorted(violations, key=lambda verdict: verdict.seed), dict(faults), dict(transitions))


def _verdicts(seeds: range, brief: Brief, jobs: int) -> Iterator[Verdict]:
    if jobs <= 1:
        yield from map(partial(_try, brief), seeds)
        return
    # Ctrl-C is the parent's to handle.
    with Pool(jobs, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        chunk = min(_SEEDS_PER_CHUNK, max(len(seeds) // (4 * jobs), 1))
        yield from pool.imap_unordered(partial(_try, brief), seeds, chunk)


@seldom_collected()
def _try(brief: Brief, seed: int) -> Verdict:
    verdict = Trial(brief.scenario(seed)).run()
    gc.collect(0)  # A trial is full of cycles, which cost half as much to free at once as later.
    return verdict
