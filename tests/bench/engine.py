"""The live driver beside two durable workflow engines, on 200 tasks that take no time."""

import tempfile
from functools import partial
from statistics import median

from .graphs import layers, write_plan
from .measuring import Row, cost_of, in_turn, load, program

ENGINES = ("segue", "langgraph", "dbos")


def run_on(engine, plan):
    with tempfile.TemporaryDirectory(dir=plan.parent) as folder:
        return cost_of(program(f"on_{engine}", plan, folder))


def measure(folder):
    graph = layers(10, 20)
    plan = write_plan(folder, graph, 20, checks=["true"])
    runs = dict(zip(ENGINES, in_turn(7, *(partial(run_on, each, plan) for each in ENGINES)), strict=True))
    rate = {name: len(graph) / median(cost.value["wall_s"] for cost in runs[name]) for name in ENGINES}
    peak_mb = {name: median(cost.peak_mb for cost in runs[name]) for name in ENGINES}
    steps = {name: median(cost.value["steps"] for cost in runs[name]) / len(graph) for name in ENGINES}
    faster = max(ENGINES[1:], key=rate.get)
    for peer in ENGINES[1:]:
        speed, memory = (1.5, 0.5) if peer == faster else (None, None)
        note = f"{steps['segue']:.1f} beside {steps[peer]:.0f} durable steps a task; {load()}"
        yield Row(f"speed, {peer}", rate["segue"], rate[peer], "tasks/s", at_least=speed, note=note)
        yield Row(f"peak memory, {peer}", peak_mb["segue"], peak_mb[peer], "MB", at_most=memory)
