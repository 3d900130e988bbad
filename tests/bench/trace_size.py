"""The megabytes of trace that one working agent costs in an hour, while its screen keeps scrolling."""

from segue.actors.plan.parse import parse_plan
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options

from .graphs import layers, plan_text
from .measuring import MEGABYTE

HOUR_MS = 3_600_000
SETTINGS = {
    "local backend": ("local", "full"),
    "Superset 1.24": ("superset", "basic"),
    "newer Superset": ("superset", "full"),
}


def second_hour_mb(backend, generation, row_every_s):
    plan = parse_plan(plan_text(layers(1, 1), 1, timeout="10h").encode(), "plan.json")
    options = Options(backend, work_ms=(3 * HOUR_MS, 3 * HOUR_MS), chatter_ms=row_every_s * 1000)
    simulation = Simulation(plan, 1, generation, options=options)
    simulation.run(HOUR_MS)
    before = len(simulation.driver.disk)
    simulation.run(HOUR_MS)
    return (len(simulation.driver.disk) - before) / MEGABYTE


def measure(_):
    for name, setting in SETTINGS.items():
        slow, fast = (second_hour_mb(*setting, every_s) for every_s in (10, 1))
        yield f"{name}: {slow:.2f} MB an hour at a row every 10 s, {fast:.2f} at a row a second"
