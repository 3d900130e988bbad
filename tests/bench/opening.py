"""`segue status` on a trace of a million steps. `resume` opens a trace with the same fold."""

import json
from itertools import islice
from statistics import median

from support.project import SEGUE

from .graphs import layers, write_plan
from .measuring import MEGABYTE, Row, cost_of, in_turn, program

STEPS = 1_000_000


def simulated(plan, generation, **options):
    trace = plan.with_suffix(".jsonl")
    return trace, cost_of(program("simulating", plan, trace, generation, json.dumps(options))).value["steps"]


def status(trace):
    return cost_of((*SEGUE, "status", trace))


def compare(what, trace, steps):
    runs = in_turn(3, lambda: status(trace), lambda: cost_of(program("decoding", trace)))
    note = f"{steps:,} steps, {trace.stat().st_size / MEGABYTE:.0f} MB"
    return Row(what, *(median(cost.cpu_s for cost in each) for each in runs), "CPU s", at_most=4, note=note)


def measure(folder):
    plan = write_plan(folder, layers(1, 500), 500, timeout="24h")
    trace, steps = simulated(plan, "basic", work_ms=(25_000_000, 26_000_000))
    assert steps >= STEPS, steps
    yield compare("500 long tasks", trace, steps)

    tenth = folder / "tenth.jsonl"
    with trace.open("rb") as whole, tenth.open("wb") as part:
        part.writelines(islice(whole, steps // 10))
    peaks_mb = (status(each).peak_mb for each in (trace, tenth))
    yield Row("peak memory, beside the first tenth of that trace", *peaks_mb, "MB", at_most=1.1)

    plan = write_plan(folder, layers(20, 250), 250, checks=["true"])
    yield compare("5,000 short tasks", *simulated(plan, "full"))
