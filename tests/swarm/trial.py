"""One seed, from an empty folder to the verdict."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from .driver import SEGUE, Driver, Stalled
from .judge import Judge
from .scenario import draw
from .stage import Stage


class Verdict(NamedTuple):
    seed: int
    violations: list[str]
    happened: list[str]
    """The habits and acts that were reached, and how things ended."""
    folder: Path

    def __str__(self):
        again = f"Repeat it with: python tests/swarm/run.py {self.seed} --keep"
        return "\n  ".join((f"Seed {self.seed} fails.", *self.violations, str(draw(self.seed)), again))


def try_seed(seed, command=SEGUE, keep=False):
    folder = Path(tempfile.mkdtemp(prefix=f"swarm-{seed}-")).resolve()
    try:
        return Verdict(seed, *try_scenario(draw(seed), folder, command), folder)
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)


def try_scenario(scenario, folder, command=SEGUE):
    stage = Stage(folder, scenario)
    stage.build()
    driver = Driver(stage, command)
    try:
        record = driver.play()
    except Stalled as stall:
        return [f"ends: {stall}"], []
    finally:
        driver.close()
    judge = Judge(stage, record)
    happened = [
        *(name for _, name in stage.noted("habit")),
        *record.acts,
        *(f"task {task['status']}" for task in judge.run["tasks"]),
        *(f"warning {warning['kind']}" for warning in judge.warnings),
        *["merged"] * bool(record.merged),
        *["clean refused"] * bool(record.exits["clean"]),
    ]
    return judge.violations(), happened


def seeds(text):
    """Reads `3,10-12`."""
    spans = (part.partition("-") for part in text.split(","))
    return [seed for first, _, last in spans for seed in range(int(first), int(last or first) + 1)]
