import re
import subprocess
import sys
from pathlib import Path

import pytest

import segue.actors
import segue.simulator
from segue.actors import SegueError, read_trace, resume_run, run_plan

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text()


def test_the_exported_names_are_the_documented_ones():
    exported = {
        f"{package.__name__}.{getattr(package, name).__name__}"
        for package in (segue.actors, segue.simulator)
        for name in package.__all__
    }
    assert exported == set(re.findall(r"^\| `([\w.]+)", PAGE, re.M))
    assert not hasattr(segue.actors, "Ledger")


def test_importing_the_packages_loads_nothing_else():
    code = "import sys, segue.actors, segue.simulator; print(*sys.modules)"
    loaded = subprocess.run((sys.executable, "-c", code), capture_output=True, text=True, check=True).stdout
    assert {name for name in loaded.split() if name.startswith("segue.")} == {
        "segue.actors",
        "segue.simulator",
    }


def test_a_seed_gives_the_same_rehearsal(tmp_path):
    (plan := tmp_path / "plan.toml").write_text('[[tasks]]\nid = "a"\nobjective = "Do it."\nchecks = ["t"]\n')
    results = [segue.simulator.simulate(plan, seed=seed, faults=["lying"]) for seed in (*range(8), 0)]
    assert results[0] == results[-1]
    assert max(result.tasks[0].attempts for result in results) > 1
    with pytest.raises(SegueError, match="Did you mean lying"):
        segue.simulator.simulate(plan, faults=["lyng"])


def test_the_documented_example_runs_and_its_run_can_be_resumed(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("SEGUE_HOME", str(project.home))
    project.script({"a": ["echo BLOCKED Which one?", "echo a > a.txt"]})
    example = re.search(r"```python\n(.*?)```", PAGE, re.S)[1].replace("plan.toml", str(project.plan("a")))

    exec(example, names := {})

    waiting = names["result"]
    assert waiting.state == "waiting"
    assert capsys.readouterr().out.startswith("a blocked")
    project.segue("answer", "a", "That one.")
    assert resume_run(waiting.run).state == read_trace(Path(waiting.trace)).state == "completed"
    with pytest.raises(SegueError, match="not in a git repository"):
        run_plan(project.plan_file, project.folder)
