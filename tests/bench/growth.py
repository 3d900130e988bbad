"""Trace growth for a worker whose screen keeps scrolling, beside the same steps with every read whole."""

from segue.actors.plan.parse import parse_plan
from segue.actors.trace.format import line_of
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options

from .graphs import layers, plan_text
from .measuring import Row

HOUR_MS = 3_600_000


def simulated(agent, row_every_s):
    """The kilobytes of the second hour of work on Superset 1.24, as stored and with whole reads."""
    plan = parse_plan(plan_text(layers(1, 1), 1, timeout="10h", agent=agent).encode(), "plan.json")
    options = Options(work_ms=(3 * HOUR_MS, 3 * HOUR_MS), chatter_ms=row_every_s * 1000)
    simulation = Simulation(plan, 1, "basic", options=options)
    simulation.run(HOUR_MS)
    before, whole = len(simulation.driver.disk), []
    simulation.driver.on_step.append(lambda step: whole.append(len(line_of(step))))
    simulation.run(HOUR_MS)
    return (len(simulation.driver.disk) - before) / 1024, sum(whole) / 1024


def measure(_):
    for agent, name in (("script", "with scrollback"), ("claude", "on the alternate screen")):
        for every_s in (10, 3, 1):
            yield Row(f"{name}, a row every {every_s} s", *simulated(agent, every_s), "KB/h", at_most=0.1)
