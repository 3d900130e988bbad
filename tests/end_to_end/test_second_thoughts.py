"""A person interrupts a real check, edits the plan, or cleans up and tries again."""

import json
import subprocess
from pathlib import Path

import pytest

from support.endings import assert_completed, wait_for
from support.project import WRITE_OWN_FILE, eventually, tasks_of


def start_into_a_check_that_hangs_once(project):
    """Task b keeps the run going until the gate is touched."""
    inside, gate = project.folder / "inside", project.folder / "gate"
    script = json.loads((project.folder / "script.json").read_text())
    project.script({**script, "b": f"{wait_for(gate)}; {WRITE_OWN_FILE}"})
    check = f"[ -e '{inside}' ] && exit 0; echo litter >> README.md; touch '{inside}'; sleep 600"
    run = project.start(
        "run", project.plan({"id": "a", "checks": [check]}, "b"), "--json", stdout=subprocess.PIPE
    )
    eventually(inside.exists)
    return run, gate


def finish(run, gate):
    gate.touch()
    result = json.loads(run.communicate(timeout=60)[0])
    return result, tasks_of(result)["a"]


@pytest.mark.slow
def test_hold_ends_the_check_and_what_a_person_then_writes_is_kept(project):
    run, gate = start_into_a_check_that_hangs_once(project)
    path = Path(tasks_of(project.json("status", exit=None))["a"]["path"])

    project.segue("hold", "a")
    assert (path / "README.md").read_text() == "A project.\n"
    for name in ("a.txt", "mine.txt"):
        (path / name).write_text("mine\n")
    project.segue("verify", "a")

    result, task = finish(run, gate)
    assert_completed(result)
    assert [project.git("show", f"{task['commit']}:{name}") for name in ("a.txt", "mine.txt")] == ["mine"] * 2


@pytest.mark.slow
def test_cancel_ends_the_check_so_that_it_cannot_undo_the_next_attempt(project):
    project.script({"a": ["echo wrong > a.txt", "echo right > a.txt; echo new > new.txt"]})
    run, gate = start_into_a_check_that_hangs_once(project)

    project.segue("cancel", "a")
    eventually(lambda: project.segue("retry", "a", exit=None).returncode == 0)

    _, task = finish(run, gate)
    assert task["verified"]["files"] == ["a.txt", "new.txt"]
    assert project.git("show", f"{task['commit']}:a.txt") == "right"


@pytest.mark.slow
def test_an_edited_agent_and_objective_are_used_at_once(project):
    task = {"id": "a", "agent": "mine", "attempts": 1}
    project.run(task, agents={"mine": {"command": ["false", "{prompt}"]}}, exit=1)
    plan = project.plan(task | {"objective": "ZEBRA."}, agents={"mine": {"command": project.agent_command}})

    result = project.json("resume", "--plan", plan, "--no-wait")

    assert_completed(result, attempts={"a": 2})
    [brief] = Path(tasks_of(result)["a"]["path"]).rglob("task.md")
    assert "ZEBRA" in brief.read_text()


@pytest.mark.slow
def test_a_workspace_that_was_cleaned_away_is_made_and_set_up_again(project):
    mended = f"test -e '{project.folder}/mended'"
    project.run(
        {"id": "a", "setup": [mended]},
        {"id": "b", "workspace": "w", "setup": ["touch installed"], "checks": [mended, "test -e installed"]},
        defaults={"attempts": 1},
        exit=1,
    )
    project.segue("clean", "--workspaces", "--yes")
    (project.folder / "mended").touch()

    project.segue("retry", "--failed", exit=None)

    assert_completed(project.json("resume", "--no-wait"), attempts={"a": 2, "b": 2})


def test_a_readers_commit_in_a_shared_workspace_does_not_pass_as_verified(project):
    commit = "git add -A; git -c user.name=x -c user.email=x@example.com commit -qm stray"
    project.script({"reader": f"echo x > stray.txt; {commit}; echo EXIT"})

    result = project.run(
        {"id": "reader", "read_only": True},
        {"id": "editor", "files": ["editor.txt"]},
        defaults={"workspace": "shared", "attempts": 1},
        exit=1,
    )

    assert "stray.txt" in tasks_of(result)["editor"]["reason"]


@pytest.mark.slow
def test_an_idle_agent_that_prints_on_and_on_meets_its_time_limit(project):
    beat = "(for _ in $(seq 300); do tr -dc a-z </dev/urandom | head -c 9; echo; sleep 0.2; done) >/dev/tty &"
    project.script({"a": f"{beat} echo SILENT"})

    result = project.run({"id": "a", "timeout": "2s", "attempts": 1}, exit=1)

    assert "time limit" in tasks_of(result)["a"]["reason"]
