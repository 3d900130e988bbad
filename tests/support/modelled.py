"""Runs the `segue` command in this process, with the simulator's world in place of Superset and of git."""

import json
import os
from types import SimpleNamespace

from msgspec.structs import replace
from typer.testing import CliRunner

from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.errors import SegueError
from segue.actors.operations import account
from segue.actors.runtime.ports import MachinePorts
from segue.actors.runtime.sync_sessions import SyncSessions
from segue.actors.store.folder import RunFolder
from segue.actors.trace.format import line_of
from segue.cli.app import build
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options
from support.world import MINUTE_MS, plan_of


def segue(*words, exit=0):
    """Its `stdout`, its `stderr` with any error, and the `value` that `--json` printed."""
    result = CliRunner().invoke(build(words[0]), list(map(str, words)))
    code, stderr = result.exit_code, result.stderr
    if isinstance(result.exception, SegueError):
        code, stderr = 2, f"{stderr}Error: {result.exception}\n"
    elif result.exception is not None and not isinstance(result.exception, SystemExit):
        raise result.exception
    assert code == exit, (code, result.stdout, stderr)
    value = json.loads(result.stdout) if "--json" in words and result.stdout else None
    return SimpleNamespace(stdout=result.stdout, stderr=stderr, value=value)


def put_on_path(monkeypatch, folder, name, script):
    program = folder / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


class Modelled:
    def __init__(self, monkeypatch, folder, plan=None, generation="full", **options):
        self.simulation = Simulation(plan or plan_of(), 1, generation, options=Options(**options))
        self.world = self.simulation.world
        self._monkeypatch = monkeypatch
        put_on_path(monkeypatch, folder, "superset", "exit 99")
        monkeypatch.setenv("SEGUE_HOME", str(folder / "state"))
        real = SyncSessions.ask

        def ask(direct, request):
            is_superset = isinstance(direct.backend, SupersetBackend)
            return self.ask(request, direct.features) if is_superset else real(direct, request)

        monkeypatch.setattr(SyncSessions, "ask", ask)
        clock = SimpleNamespace(monotonic=lambda: self.simulation.timeline.now_ms / 1000, sleep=self.sleep)
        monkeypatch.setattr(account, "time", clock)

    def ask(self, request, features=()):
        backend = SupersetBackend()
        return backend.parse(request, self._answer(self.world.execute, backend.call("", request, features)))

    def sleep(self, seconds):
        timeline, rung = self.simulation.timeline, []
        timeline.after(int(seconds * 1000), lambda: rung.append(True))
        timeline.run(lambda: rung, timeline.now_ms + int(seconds * 1000))

    def _answer(self, send, call):
        answers, timeline = [], self.simulation.timeline
        send(call, answers.append)
        timeline.run(lambda: answers, timeline.now_ms + 30 * MINUTE_MS)
        return answers[0]

    def run(self, for_ms=600 * MINUTE_MS):
        """Runs the plan, stops its driver, and keeps the trace as that of a real run. Gives the run's id."""
        self.simulation.run(for_ms)
        driver = self.simulation.driver
        driver.kill()
        folder = RunFolder.named(driver.header.environment.run)
        folder.path.mkdir(parents=True)
        environment = replace(driver.header.environment, simulated=False, folder=str(folder.path))
        folder.trace.write_bytes(
            line_of(replace(driver.header, environment=environment)) + driver.disk.partition(b"\n")[2]
        )
        patch = self._monkeypatch.setattr
        patch(MachinePorts, "ask", lambda _, request: self.ask(request))
        patch(MachinePorts, "operate", lambda _, call: self._answer(self.world.operate, call))
        for module in ("cleanup", "workspaces"):  # The world has one thread.
            patch(f"segue.actors.operations.clean.{module}.THREADS", 1)
        return environment.run
