"""The seed sweep on two cores, beside the release's, and beside the same seeds on one core."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

from .measuring import Row, cost_of, in_turn, load

RELEASE = "c9c032a"
SEEDS = 400


def unpack_release(folder):
    """As the package `segue`, which then comes first on the path."""
    packed = subprocess.check_output(
        ("git", "archive", "--prefix=segue/", RELEASE), cwd=Path(__file__).parents[2]
    )
    subprocess.run(("tar", "-x"), input=packed, cwd=folder, check=True)
    (folder / "segue/__init__.py").touch()
    return {"PYTHONPATH": str(folder)}


def seeds_a_minute(jobs, variables, seeds=SEEDS):
    argv = (sys.executable, "-P", "-m", "segue.cli", "simulate", "--seeds", seeds, "--jobs", jobs)
    return seeds * 60 / cost_of(argv, env={"PATH": os.environ["PATH"], **variables}).wall_s


def measure(folder):
    contenders = [partial(seeds_a_minute, *each) for each in ((2, {}), (2, unpack_release(folder)), (1, {}))]
    for contender in contenders:
        contender(seeds=2)  # Compiles the code.
    two, release, one = map(median, in_turn(3, *contenders))
    yield Row("beside the release", two, release, "seeds/min", at_least=1.5, note=load())
    yield Row("two cores, beside one", two, one, "seeds/min", at_least=1.8)
