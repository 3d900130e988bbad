"""A program of the user's own reports its usage, and a budget stops it."""

import json

import pytest

from support.project import WRITE_OWN_FILE

LINE = {"input_tokens": 1000, "output_tokens": 200, "cached_tokens": 50, "cost_usd": 0.25}
TEN = [f"t{number}" for number in range(10)]


def plan(project, *tasks, **top):
    return project.plan(
        *tasks, agents={"scripted": {"command": project.agent_command, "reports_usage": True}}, **top
    )


@pytest.mark.slow
def test_a_budget_stops_ten_tasks_and_once_raised_they_finish_with_no_attempt_spent(project):
    project.script({"*": f"echo '{json.dumps(LINE)}' >> \"$SEGUE_USAGE\"; {WRITE_OWN_FILE}"})
    rung = project.folder / "rung"
    keys = {"max_parallel": 2, "notify": f'echo "$SEGUE_EVENT $SEGUE_MESSAGE" >> {rung}'}

    stopped = project.json("run", plan(project, *TEN, budget={"usd": 1}, **keys), "--no-wait", exit=3)

    [question] = stopped["questions"]
    assert f"segue resume {stopped['run']} --plan {project.plan_file}" in question["remedy"]
    assert 1 <= stopped["usage"]["cost_usd"] <= 1.5
    assert rung.read_text().startswith("question The run has reached its budget")
    launches = len(project.agent_log())
    assert project.json("resume", "--no-wait", exit=3)["questions"] == [question]
    assert len(project.agent_log()) == launches

    ended = project.json("resume", "--plan", plan(project, *TEN, budget={"usd": 5}, **keys), "--no-wait")

    assert [(task["status"], task["attempts"]) for task in ended["tasks"]] == [("completed", 1)] * 10
    assert ended["usage"] == {key: 10 * value for key, value in LINE.items()} | {
        "estimated": False,
        "partial": False,
    }
    project.segue("replay", "--check")


@pytest.mark.slow
def test_a_program_that_does_not_end_its_turn_is_closed_and_its_work_is_kept(project):
    endless = f"echo 1 > early.txt; echo '{json.dumps(LINE)}' >> \"$SEGUE_USAGE\"; sleep 600"
    project.script({"a": [endless, WRITE_OWN_FILE]})

    project.segue("run", plan(project, {"id": "a", "budget": {"tokens": 100}}), "--no-wait", exit=3)
    [task] = project.json("resume", "--plan", plan(project, "a"), "--no-wait")["tasks"]

    assert (task["attempts"], task["verified"]["files"]) == (1, ["a.txt", "early.txt"])
