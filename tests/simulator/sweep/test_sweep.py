import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from segue.actors.errors import SegueError
from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.protocol.coordinator_events import Warned
from segue.cli.app import build
from segue.simulator.sweep.scenario import load
from segue.simulator.sweep.sweep import Brief, sweep
from segue.simulator.sweep.trial import Trial
from segue.simulator.sweep.violation import Violation
from segue.simulator.world.facts import ConfigChanged
from segue.simulator.world.faults import FAULTS

FEATURE = str(Path(__file__).parents[3] / "examples" / "feature.toml")
SCENARIOS = sorted(Path(__file__).with_name("scenarios").glob("*.json"))


def simulate(*words):
    return CliRunner().invoke(build("simulate"), ["simulate", *map(str, words)], catch_exceptions=False)


@pytest.mark.parametrize("first", [0, pytest.param(60, marks=pytest.mark.slow)])
def test_a_short_sweep_finds_no_violation(first):
    found = sweep(range(first, first + 60), Brief(), jobs=1)

    assert found.violations == []
    assert sum(count > 0 for count in found.faults.values()) > len(FAULTS) * 0.8


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.stem)
def test_a_rare_scenario_breaks_no_invariant(scenario):
    assert Trial(load(scenario)).run().invariant is None


@pytest.mark.slow
@pytest.mark.parametrize("model", [{"generation": "basic"}, {"generation": "full"}, {"backend": "local"}])
def test_without_faults_every_made_up_plan_completes_at_the_first_attempt(model):
    for seed in range(12):
        trial = Trial(Brief(faults=(), **model).scenario(seed))

        assert trial.run().invariant is None
        assert trial.driver.summary.state == "completed"
        assert b'"job_faulted"' not in trial.driver.disk


@pytest.mark.slow
def test_a_seed_gives_the_same_bytes_in_every_process_and_a_change_shows(tmp_path):
    def hashes(hashing, *words):
        argv = [sys.executable, Path(__file__).parents[1] / "hashes.py", "--jobs=1", *words]
        environment = {**os.environ, "PYTHONHASHSEED": hashing}
        return subprocess.run(argv, env=environment, cwd=tmp_path, capture_output=True, text=True)

    lines = hashes("1", "0", "8").stdout.splitlines()
    (tmp_path / "saved").write_text("\n".join([*lines[:-1], "7 0"]))
    compared = hashes("2", "--compare", "saved")

    assert len({line.split()[1] for line in lines}) == 8
    assert compared.stdout == f"Saved: 7 0. Now: {lines[-1]}.\nSeeds: 8. Different: 1.\n"
    assert compared.returncode == 1


@pytest.mark.slow
def test_a_sweep_on_several_cores_reports_what_one_core_does():
    one, two = (json.loads(simulate("--seeds", 6, "--jobs", jobs, "--json").stdout) for jobs in (1, 2))

    assert one == two
    assert (one["seeds"], one["violations"], set(one["faults"])) == (6, [], set(FAULTS))


def test_a_rehearsal_meets_no_fault_unless_asked(tmp_path):
    calm = simulate(FEATURE, "--json", "--trace", tmp_path / "out.jsonl")
    lied_to = simulate(FEATURE, "--json", "--faults", "lying")

    assert calm.exit_code == 0
    assert {task["attempts"] for task in json.loads(calm.stdout)["tasks"]} == {1}
    assert max(task["attempts"] for task in json.loads(lied_to.stdout)["tasks"]) > 1
    assert (tmp_path / "out.jsonl").stat().st_mode & 0o077 == 0


def test_a_rehearsal_can_be_on_the_local_backend_if_the_plan_can(tmp_path):
    remote = tmp_path / "plan.toml"
    remote.write_text('[[tasks]]\nid = "a"\nobjective = "Do it."\nhost = "north"\n')

    summary = json.loads(simulate(FEATURE, "--json", "--backend", "local").stdout)

    assert (summary["backend"], summary["state"]) == ("local", "completed")
    with pytest.raises(SegueError, match="no other hosts"):
        simulate(remote, "--backend", "local")


@pytest.mark.slow
def test_a_violation_names_a_command_and_a_file_that_reproduce_it(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("segue.actors.coordinator.job_specs.sources_of", lambda s, task: ())

    swept = simulate("--seeds", 3, "--jobs", 1, "--faults", "none", "--json")

    first = json.loads(swept.stdout)["violations"][0]
    again = simulate(*first["command"].split()[2:], "--json")
    assert (swept.exit_code, again.exit_code, first["invariant"]) == (1, 1, "dependencies")
    assert json.loads(again.stdout)["violations"][0]["detail"] == first["detail"]
    assert simulate("--scenario", first["scenario"]).exit_code == 1


def test_a_warning_that_a_crash_erased_does_not_count_as_given():
    trial = Trial(Brief(load_plan(Path(FEATURE)), ("shared-config",)).rehearsal(1))

    def erase(step):
        if any(isinstance(event, Warned) and "alias." in event.warning.text for event in step.events):
            trial.driver.kill(lose_bytes=1)
            trial.checker.crashed()

    trial.driver.on_step.append(erase)
    trial.begin()
    assert trial.timeline.run(lambda: not trial.driver.running, 3_600_000)

    trial.world.facts[:] = [fact for fact in trial.world.facts if isinstance(fact, ConfigChanged)][:1]
    with pytest.raises(Violation, match="intact"):
        trial.belongings.check_settled()
