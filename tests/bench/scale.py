"""CPU per task with 10,000 tasks and 500 at once, beside 1,000 tasks and 50 at once."""

from statistics import mean

from .engine import run_on
from .graphs import layers, write_plan
from .measuring import Row, cost_of, program


def live(plan):
    return run_on("segue", plan)


def simulated(plan):
    return cost_of(program("simulating", plan, plan.with_suffix(".jsonl"), "full", "{}"))


def measure(folder):
    small, large = (write_plan(folder, layers(20, width), width, checks=["true"]) for width in (50, 500))
    for name, run in (("live driver", live), ("simulated, with the model of Superset", simulated)):
        before, big, after = map(run, (small, large, small))
        small_ms = mean(cost.value["cpu_s"] for cost in (before, after))
        note = f"peak {big.peak_mb:.0f} beside {before.peak_mb:.0f} MB"
        yield Row(name, big.value["cpu_s"] / 10, small_ms, "CPU ms a task", at_most=1.3, note=note)
