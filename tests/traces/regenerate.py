"""Writes the trace in traces/ that is in segue's own format: `python tests/traces/regenerate.py`."""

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


if __name__ == "__main__":
    (TRACES / "crash-resume.trace.jsonl").write_bytes(crash_and_resume())
