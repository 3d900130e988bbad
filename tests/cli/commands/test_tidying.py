from pathlib import Path

import pytest

from support.project import tasks_of


def branches(project, result):
    listed = project.git("branch", "--list", "--format=%(refname:lstrip=-1)", f"segue/{result['run']}/*")
    return set(listed.split())


@pytest.mark.slow
def test_every_finished_run_is_tidied_and_only_merged_work_goes(project):
    project.script(
        {"b": "echo b > a.txt", "asking": "echo BLOCKED Which one?", "broken": ["true", "touch x"]}
    )
    landed = project.run("a", {"id": "b", "after": "a"}, integrate={})
    apart = project.run("c", "d", "e", {"id": "broken", "attempts": 1}, exit=1)
    waiting = project.run("asking", exit=3)
    holds = {run["run"]: run["holds"] for run in project.json("runs")}
    assert holds[landed["run"]] == {"agents": 2, "workspaces": 2, "branches": 3}

    project.segue("clean", landed["run"], "--branches", "--yes")
    assert branches(project, landed) == {"a", "b", "integration"}

    project.git("merge", "--squash", landed["integration"]["branch"])
    project.git("commit", "-m", "Squash")
    tasks = tasks_of(apart)
    project.git("merge", "--no-edit", tasks["c"]["branch"], tasks["d"]["branch"])
    project.git("commit", "--allow-empty", "-m", "Mine", cwd=tasks["d"]["path"])
    assert project.json("clean", "--all", "--older-than", "1w", "--branches", "--yes")["runs"] == []
    assert "Would delete branch" in project.segue("clean", "--all", "--branches").stdout

    cleaned = project.json("clean", "--all", "--older-than", "0s", "--branches", "--yes")
    assert list(cleaned["passed_over"]) == [waiting["run"]]
    assert [branches(project, run) for run in (landed, apart, waiting)] == [
        set(),
        {"d", "e", "broken"},
        {"asking"},
    ]
    assert [Path(tasks[id]["path"]).exists() for id in "cde"] == [False, True, True]
    assert project.git("for-each-ref", "--points-at", landed["integration"]["commit"])
    status = project.json("status", landed["run"])
    assert (status["merged_into"], status["moved_base"], status["warnings"]) == ("main", None, [])
    assert [warning["kind"] for warning in project.json("status", apart["run"])["warnings"]] == [
        "branch-moved"
    ]
    assert project.json("runs")[-1]["holds"] == {"agents": 0, "workspaces": 0, "branches": 0}

    project.segue("retry", "broken", "--run", apart["run"])
    project.segue("send", "c", "More", "--run", apart["run"])
    project.segue("resume", apart["run"], "--no-wait")


@pytest.mark.parametrize(
    ("words", "way_out"),
    [(("--older-than", "7d"), "Add `--all`"), (("--all", "--older-than", "7"), "Give a unit")],
)
def test_an_age_needs_all_and_a_unit(project, words, way_out):
    assert way_out in project.segue("clean", *words, exit=2).stderr
