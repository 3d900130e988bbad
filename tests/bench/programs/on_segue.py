"""`on_segue.py PLAN FOLDER`: the live driver, with its synced trace, on a backend that answers at once."""

import json
import sys
import time
from pathlib import Path

from segue.actors.engine.summary import summarize
from segue.actors.engine.system import Behaviours
from segue.actors.plan.parse import parse_plan
from segue.actors.protocol.values import Header, RunEnvironment
from segue.actors.runtime.live import LiveRun
from segue.actors.store.folder import RunFolder, write_durably
from segue.actors.store.trace_file import TraceReader, TraceWriter
from segue.actors.trace.format import FORMAT, line_of
from segue.actors.version import VERSION

sys.path.append(str(Path(__file__).parents[2]))
from support.instant import InstantPorts, LeapingClock


def main(plan_file, folder):
    plan = parse_plan(plan_file.read_bytes(), plan_file.name)
    environment = RunEnvironment(
        "bench", "/repo", "0" * 40, "local", "tmux", str(folder.path), socket="/socket"
    )
    Behaviours(environment)  # Imports them. No engine's imports are timed.
    began, began_cpu = time.perf_counter(), time.process_time()
    write_durably(folder.trace, line_of(Header(FORMAT, VERSION, 0, environment, plan)))
    reader = TraceReader(folder.trace)
    ledger, clock = reader.fold(), LeapingClock()
    writer = TraceWriter(folder.trace, reader.whole_bytes)
    run = LiveRun(folder, ledger, writer, InstantPorts(), clock, lambda *_: clock.leap(ledger))
    run.drive(wait=False)
    wall_s, cpu_s = time.perf_counter() - began, time.process_time() - began_cpu
    assert summarize(ledger, None, live=False).state == "completed"
    print(json.dumps({"wall_s": wall_s, "cpu_s": cpu_s, "steps": ledger.seq}))


main(Path(sys.argv[1]), RunFolder(Path(sys.argv[2])))
