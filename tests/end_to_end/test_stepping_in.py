"""A person helps a run along from another terminal."""

import json
import subprocess
from pathlib import Path

import pytest

from support.endings import assert_completed, turns_taken, wait_for
from support.project import WRITE_OWN_FILE, eventually, tasks_of


@pytest.mark.slow
def test_a_held_task_waits_and_a_persons_work_is_still_checked(project):
    gate = project.folder / "gate"
    project.script(
        {
            "held": [f"{wait_for(gate)}; echo wrong > held.txt", WRITE_OWN_FILE],
            "clock": f"{wait_for(gate)}; sleep 1; {WRITE_OWN_FILE}",
            "stuck": "echo BLOCKED No idea how.",
        }
    )
    plan = project.plan(
        "held", "clock", "stuck", defaults={"checks": ['grep -x "$SEGUE_TASK" "$SEGUE_TASK.txt"']}
    )
    run = project.start("run", plan, "--json", stdout=subprocess.PIPE)

    def task(id):
        return tasks_of(project.json("status", exit=None))[id]

    eventually(lambda: len(project.agent_log()) == 3)
    project.segue("hold", "held")
    gate.touch()
    eventually(lambda: task("clock")["status"] == "completed" and task("stuck")["status"] == "blocked")
    assert (task("held")["verified"], turns_taken(project, "message")) == (None, [])
    project.segue("release", "held")

    mine = Path(task("stuck")["path"], "stuck.txt")
    mine.write_text("wrong\n")
    project.segue("verify", "stuck", exit=None)
    eventually(lambda: turns_taken(project, "message") == ["work:held", "work:stuck"])
    assert task("stuck")["verified"]["checks"][0]["exit"] == 1
    mine.write_text("stuck\n")
    project.segue("verify", "stuck", exit=None)

    result = json.loads(run.communicate(timeout=120)[0])
    assert_completed(result, attempts={"held": 2, "stuck": 2})
    assert project.git("show", f"{tasks_of(result)['stuck']['commit']}:stuck.txt") == "stuck"


@pytest.mark.slow
def test_a_reader_that_edits_a_shared_workspace_is_one_question_and_fails_nobody(project):
    edited = project.folder / "edited"
    findings = 'echo "$SEGUE_TASK" > "$SEGUE_FINDINGS"'
    project.script(
        {"*": f"{wait_for(edited)}; {findings}", "b": f"echo oops >> README.md; touch '{edited}'; {findings}"}
    )

    waiting = project.run("a", "b", "c", defaults={"read_only": True, "workspace": "shared"}, exit=3)

    (question,) = waiting["questions"]
    assert (sorted(question["tasks"]), question["evidence"]) == (["a", "b", "c"], "README.md")
    project.segue("approve", "a")
    result = project.json("resume", "--no-wait")
    assert_completed(result)
    assert [Path(task["findings"]).read_text() for task in result["tasks"]] == ["a\n", "b\n", "c\n"]
