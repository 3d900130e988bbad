import subprocess
from pathlib import Path

import psutil
import pytest

from segue.actors.process.family import outlasting
from segue.actors.protocol import sessions as s
from segue.actors.store.folder import RunFolder
from segue.simulator.world.options import Outage
from support.modelled import Modelled, segue
from support.project import WRITE_OWN_FILE, tasks_of
from support.world import MINUTE_MS, plan_of


def outcomes(result, kind):
    return {item["task"]: item["outcome"] for item in result["items"] if item["kind"] == kind}


@pytest.mark.slow
def test_a_local_run_is_cleaned_step_by_step_and_loses_nothing(project):
    pids = project.folder / "pids"
    daemon = f'{project.agent_command[0]} -c \'import os; os.setsid(); os.execlp("sleep", "sleep", "300")\''
    detached = f"{daemon} >/dev/null 2>&1 & echo $! >>{pids}; sleep 0.3"
    project.script(
        {
            "stubborn": f"nohup sleep 300 >/dev/null 2>&1 & echo $! >>{pids}; {detached}; {WRITE_OWN_FILE}",
            "dirty": "echo mine > outside.txt",
            "failed": f'echo "Half an answer" > "$SEGUE_FINDINGS"; {WRITE_OWN_FILE}',
            "asking": "echo BLOCKED Which one?",
        }
    )
    result = project.run(
        {"id": "stubborn", "checks": [f"touch litter; {detached}"]},
        {"id": "dirty", "files": ["src/**"]},
        {"id": "failed", "checks": ["false"]},
        "asking",
        defaults={"attempts": 1},
        exit=3,
    )
    tasks, folder = tasks_of(result), Path(result["trace"]).parent
    agents = {entry["task"]: psutil.Process(entry["pid"]) for entry in project.agent_log("launch")}
    daemons = [psutil.Process(int(pid)) for pid in pids.read_text().split()]

    with RunFolder(folder).locked():
        assert "already running" in project.segue("clean", "--yes", exit=2).stderr
    assert "Would close terminal of stubborn" in project.segue("clean").stdout
    assert len(outlasting([*agents.values(), *daemons], 0)) == 7

    first = project.json("clean", "--workspaces", "--yes", exit=2)
    assert outcomes(first, "workspace") == {
        "stubborn": "done",
        "dirty": "refused",
        "failed": "done",
        "asking": "kept",
    }
    assert outlasting([*agents.values(), *daemons[:2]], 0) == [agents["asking"]]
    assert Path(tasks["dirty"]["path"], "outside.txt").read_text() == "mine\n"
    assert "failed.txt" in project.files_at(tasks["failed"]["branch"])
    assert "Half an answer\n" in [path.read_text() for path in (folder / "store").iterdir()]

    project.segue("cancel")
    Path(tasks["dirty"]["path"], "outside.txt").unlink()
    second = project.json("clean", "--workspaces", "--yes")
    assert outcomes(second, "workspace") == {"dirty": "done", "asking": "done"}
    assert outlasting([*agents.values(), *daemons], 0) == []
    assert subprocess.run(("tmux", "-S", folder / "tmux", "ls"), capture_output=True).returncode != 0
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.json("clean", "--workspaces", "--yes")["items"] == []


def everything(model):
    """Each workspace's name, with its terminals."""
    return {
        workspace.name: model.ask(s.ListTerminals(host.id, workspace.id))
        for host in model.ask(s.ListHosts())
        for workspace in model.ask(s.ListWorkspaces(host.id))
    }


@pytest.mark.parametrize("generation", ["basic", "full"])
def test_on_superset_only_what_the_run_made_goes(monkeypatch, tmp_path, generation):
    plan = plan_of(
        {"id": "a"}, {"id": "b", "host": "big"}, {"id": "c", "read_only": True, "workspace": "current"}
    )
    model = Modelled(monkeypatch, tmp_path, plan, generation, project_setup_ms=1000)
    run = model.run()
    here, main = model.ask(s.ThisHost()), model.world.current_workspace
    own = model.ask(s.CreateTerminal(here, main))
    remote = model.simulation.driver.ledger.workers["b"].workspace.found.path
    model.world.git("big").write(remote, "late.txt", "Not committed.\n")

    assert outcomes(segue("clean", run, "--yes", "--json").value, "terminal") == dict.fromkeys("abc", "done")
    assert everything(model)[f"{run}-a"] == ()
    result = segue("clean", run, "--workspaces", "--yes", "--json", exit=2).value

    assert outcomes(result, "workspace") == {"a": "done", "b": "refused"}
    assert [name for name in everything(model) if name.startswith(run)] == [f"{run}-b"]
    assert model.ask(s.ListTerminals(here, main)) == (own,)


def test_unfinished_agents_go_only_on_request_and_their_workspaces_never(monkeypatch, tmp_path):
    model = Modelled(monkeypatch, tmp_path, work_ms=(60 * MINUTE_MS, 60 * MINUTE_MS))
    run = model.run(for_ms=MINUTE_MS)

    assert "--unfinished" in segue("clean", run, "--workspaces", "--yes").stdout
    assert len(everything(model)[f"{run}-a"]) == 1
    segue("clean", run, "--workspaces", "--unfinished", "--yes")
    assert everything(model)[f"{run}-a"] == ()


def test_a_host_that_is_away_is_named_and_the_others_are_cleaned(monkeypatch, tmp_path):
    outage = Outage("big", 30 * MINUTE_MS, 600 * MINUTE_MS)
    model = Modelled(
        monkeypatch, tmp_path, plan_of({"id": "a"}, {"id": "b", "host": "big"}), outages=(outage,)
    )
    run = model.run()
    model.sleep(3600)

    said = segue("clean", run, "--workspaces", "--yes", exit=2).stdout

    assert "Cannot reach big" in said
    assert "Deleted workspace of a" in said
