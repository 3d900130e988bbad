"""The seed sweep on two cores, beside the same seeds on one."""

import time
from functools import partial
from statistics import median

from segue.simulator.sweep.sweep import Brief, sweep

from .measuring import Row, in_turn, load

SEEDS = range(400)


def seeds_a_minute(jobs):
    began = time.perf_counter()
    sweep(SEEDS, Brief(), jobs)
    return len(SEEDS) * 60 / (time.perf_counter() - began)


def measure(_):
    sweep(range(5), Brief(), 1)  # Fills the caches, for both alike.
    two, one = map(median, in_turn(3, partial(seeds_a_minute, 2), partial(seeds_a_minute, 1)))
    yield Row("two cores, beside one", two, one, "seeds/min", at_least=1.8, note=load())
    yield Row("beside 10,000 seeds in ten minutes", two, 1000, "seeds/min", at_least=1)
