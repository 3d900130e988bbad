"""CPU per task on the live driver with 10,000 tasks and 500 at once, beside 1,000 tasks and 50 at once."""

from functools import partial
from statistics import median

from .engine import run_on
from .graphs import layers, write_plan
from .measuring import Row, in_turn


def measure(folder):
    plans = [write_plan(folder, layers(20, width), width, checks=["true"]) for width in (500, 50)]
    large, small = in_turn(3, *(partial(run_on, "segue", plan) for plan in plans))
    large_s, small_s = (median(cost.value["cpu_s"] for cost in costs) for costs in (large, small))
    note = f"peak {large[0].peak_mb:.0f} beside {small[0].peak_mb:.0f} MB"
    yield Row("CPU", large_s / 10, small_s, "ms a task", at_most=1.3, note=note)
