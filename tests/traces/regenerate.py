"""Writes the traces in traces/ in segue's own format: `python tests/traces/regenerate.py [NAME...]`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.protocol.effects import Exec, Operate
from segue.actors.protocol.repository import Run
from segue.simulator.simulation import Simulation

TRACES = Path(__file__).parents[2] / "traces"
DOWN_MS = 20_000


def launches(call):
    return isinstance(call, Exec) and call.argv[1:3] == ("agents", "create")


def checks(call):
    return isinstance(call, Operate) and isinstance(call.operation, Run)


def crash_and_resume():
    simulation = Simulation(load_plan(TRACES / "crash-resume.toml"))
    driver, timeline = simulation.driver, simulation.timeline

    def kill_during(wanted):
        assert timeline.run(lambda: any(wanted(each.call) for each in driver.ledger.calls.values()), 10**7)
        timeline.run(lambda: False, timeline.now_ms + 100)  # The call has left, and has no reply yet.
        driver.kill()
        timeline.after(DOWN_MS, driver.start)
        timeline.run(lambda: driver.running, 10**7)

    driver.start()
    kill_during(launches)
    kill_during(checks)
    assert simulation.run().state == "completed"
    return bytes(driver.disk)


def shop():
    """The real demo, with nothing of this machine in its paths."""
    demo = "import sys; sys.executable = 'python3'; from segue.cli.main import main; main()"
    with tempfile.TemporaryDirectory(prefix="demo-", dir="/tmp") as folder:
        environment = {"PATH": os.defpath, "HOME": folder, "TMPDIR": folder, "LANG": "C.UTF-8"}
        said = subprocess.check_output((sys.executable, "-c", demo, "demo", "--json"), env=environment)
        return Path(json.loads(said)["trace"]).read_bytes()


if __name__ == "__main__":
    makers = {"crash-resume": crash_and_resume, "shop": shop}
    for name in sys.argv[1:] or makers:
        (TRACES / f"{name}.trace.jsonl").write_bytes(makers[name]())
