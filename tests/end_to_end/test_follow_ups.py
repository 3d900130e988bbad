from pathlib import Path

import pytest

from support.project import tasks_of

CHECKED = {"id": "a", "files": ["*.txt"], "checks": "test -s a.txt"}
FIRST = "echo old >a.txt; echo Wrote the old name."


def test_a_follow_up_goes_on_with_the_agent_and_leaves_the_first_branch_alone(project):
    project.script({"a": [FIRST, "echo out >stray.md", "rm stray.md; echo new >a.txt"]})
    first = tasks_of(project.run(CHECKED))["a"]
    (Path(first["path"]) / "mine.txt").write_text("A person's start on it.\n")

    sent = project.segue("send", "a", "Rename it.")
    project.segue("resume", "--plan", project.plan_file)

    run = project.json("status")
    a, added = run["tasks"]
    assert "follow-up a.2" in sent.stdout
    assert f"segue resume {run['run']}" in sent.stderr
    assert (a["status"], a["commit"]) == ("completed", first["commit"])
    assert project.git("rev-parse", a["branch"], added["branch"]).split() == [a["commit"], added["commit"]]
    assert (added["id"], added["attempts"], added["start"]) == ("a.2", 2, a["commit"])
    assert added["verified"]["files"] == ["a.txt", "mine.txt"]
    assert (added["path"], added["terminal"]) == (a["path"], a["terminal"])
    assert len(project.agent_log("launch")) == 1
    assert "Rename it." in project.agent_log("message")[0]["text"]
    assert run["warnings"] == run["stale_branches"] == []
    assert f"git merge {added['branch']}\n" in project.segue("status").stdout
    assert "a.2" in [item["task"] for item in project.json("clean", "--yes")["items"]]


@pytest.mark.slow
def test_after_clean_a_new_agent_is_told_what_came_before(project):
    project.script({"a": FIRST, "a.2": "echo new >a.txt"})
    first = tasks_of(project.run({**CHECKED, "objective": "Name the thing."}, integrate={}))["a"]
    project.segue("clean", "--workspaces", "--yes")
    project.git("branch", "-D", first["branch"])

    assert project.json("send", "a", "Rename it.")["follow_up"] == "a.2"
    run = project.json("resume")

    prompt = project.agent_log("launch")[-1]["text"]
    for words in ("Rename it.", "Name the thing.", "Wrote the old name."):
        assert words in prompt
    assert run["integration"]["landed"] == ["a", "a.2"]
    assert project.git("show", f"{run['integration']['branch']}:a.txt") == "new"


@pytest.mark.slow
def test_a_closed_agent_is_replaced_in_the_same_workspace(project):
    project.script({"a": FIRST, "a.2": "echo new >a.txt"})
    project.run(CHECKED)
    project.segue("clean", "--yes")

    project.segue("send", "a", "Rename it.")
    a, added = project.json("resume")["tasks"]

    assert (added["status"], added["attempts"], added["path"]) == ("completed", 1, a["path"])
    assert "Wrote the old name." in project.agent_log("launch")[-1]["text"]


@pytest.mark.slow
def test_a_workspace_that_a_person_has_taken_elsewhere_is_left_to_them(project):
    project.script({"a": FIRST, "a.2": "echo new >a.txt"})
    first = tasks_of(project.run(CHECKED))["a"]
    project.git("switch", "-qc", "mine", "main", cwd=first["path"])

    project.segue("send", "a", "Rename it.")
    added = tasks_of(project.json("resume"))["a.2"]

    assert added["path"] != first["path"]
    assert project.git("branch", "--show-current", cwd=first["path"]) == "mine"
    assert project.agent_log("message") == []


@pytest.mark.slow
def test_a_reader_may_write_its_new_findings_where_it_did_before(project):
    project.script({"a": ['echo First. >"$SEGUE_FINDINGS"', "true", 'echo Second. >"$SEGUE_FINDINGS"']})
    project.run({"id": "a", "read_only": True})

    project.segue("send", "a", "Look at the tests too.")
    tasks = project.json("resume")["tasks"]

    assert [Path(task["findings"]).read_text() for task in tasks] == ["First.\n", "Second.\n"]
    assert "You wrote no findings" in project.agent_log("message")[1]["text"]


@pytest.mark.slow
def test_a_follow_up_brings_in_a_task_that_was_left_out(project):
    project.script({"a": ["echo bad >a.txt", "echo good >a.txt"], "repair:*": "true"})
    integrate = {"checks": "! grep -s bad a.txt", "attempts": 1}
    assert list(project.run("a", integrate=integrate, exit=1)["integration"]["left_out"]) == ["a"]

    project.segue("send", "a", "Make it good.")
    landing = project.json("resume")["integration"]

    assert (landing["landed"], landing["left_out"]) == (["a", "a.2"], {})
