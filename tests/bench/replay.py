"""`segue replay --check` beside the bare simulation that made the trace."""

from functools import partial
from statistics import median

from support.project import SEGUE

from .graphs import layers, write_plan
from .measuring import Row, cost_of, in_turn, program


def measure(folder):
    plan, trace = write_plan(folder, layers(10, 50), 50, checks=["true"]), folder / "trace.jsonl"
    for name, generation in (("newer CLI", "full"), ("1.24", "basic")):
        simulations, replays = in_turn(
            3,
            partial(cost_of, program("simulating", plan, trace, generation, "{}")),
            partial(cost_of, (*SEGUE, "replay", trace, "--check")),
        )
        cpus_s = (median(cost.cpu_s for cost in each) for each in (replays, simulations))
        yield Row(name, *cpus_s, "CPU s", at_most=1, note=f"{simulations[0].value['steps']:,} steps")
