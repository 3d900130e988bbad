"""Trace growth for a worker whose screen keeps scrolling, beside the same steps with every read whole."""

from segue.actors.plan.parse import parse_plan
from segue.actors.trace.format import line_of
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options

from .graphs import layers, plan_text
from .measuring import Row

MINUTE_MS = 60_000


def simulated(row_every_ms):
    """The bytes of the second hour of work, as stored and with whole reads."""
    plan = parse_plan(plan_text(layers(1, 1), 1, timeout="10h").encode(), "plan.json")
    options = Options(work_ms=(180 * MINUTE_MS, 180 * MINUTE_MS), chatter_ms=row_every_ms)
    simulation = Simulation(plan, 1, "basic", options=options)
    simulation.run(60 * MINUTE_MS)
    before, whole = len(simulation.driver.disk), []
    simulation.driver.on_step.append(lambda step: whole.append(len(line_of(step))))
    simulation.run(60 * MINUTE_MS)
    return (len(simulation.driver.disk) - before) / 1024, sum(whole) / 1024


def measure(_):
    for every_ms in (10_000, 5000, 2000, 1000):
        yield Row(f"1.24, new output every {every_ms // 1000} s", *simulated(every_ms), "KB/h", at_most=0.1)
