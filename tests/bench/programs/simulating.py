"""`simulating.py PLAN TRACE GENERATION OPTIONS`: one simulated run, with no faults and no checker."""

import json
import sys
import time
from pathlib import Path

import msgspec

from segue.actors.plan.parse import parse_plan
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options

plan, trace, generation, options = sys.argv[1:]
began = time.process_time()
simulation = Simulation(
    parse_plan(Path(plan).read_bytes(), plan),
    1,
    generation,
    options=msgspec.json.decode(options, type=Options),
)
assert simulation.run().state == "completed"
cpu_s = time.process_time() - began
Path(trace).write_bytes(simulation.driver.disk)
print(json.dumps({"cpu_s": cpu_s, "steps": simulation.driver.ledger.seq}))
