import shutil
from itertools import pairwise

import pytest

from segue.actors.errors import SegueError
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options, Outage
from support.played import MINUTE_MS, as_own_run, asking, invoke, invoke_json, lied, plan_of, saved, script


def test_a_pending_task_is_followed_to_the_check_that_failed_and_the_claim_before_it(tmp_path):
    trace = saved(tmp_path, lied())

    account = invoke_json("why", "e2e", "--run", trace)

    assert [(link["task"], link["status"]) for link in account["held_by"]] == [
        ("ui", "pending"),
        ("api", "failed"),
    ]
    for effect, cause in pairwise(account["causes"]):
        assert effect["cause"].startswith(f"{cause['seq']}.")
    assert account["causes"][-1]["told"] == ["Claims done: Did what was asked"]
    assert "an assertion failed" in account["output"]
    assert "turn: 2" in account["screen"]["text"]
    assert len(account["earlier"]) == 1
    text = invoke("why", "e2e", "--run", trace).stdout
    assert all(words in text for words in ("api has failed", "│ FAILED", "│ SUPERSET_WORKER_DONE"))


def test_a_task_without_checks_is_said_to_be_unchecked(tmp_path):
    assert "unchecked" in invoke_json("why", "docs", "--run", saved(tmp_path, lied()))["reason"]


def test_a_blocked_task_shows_its_dialog_and_what_superset_says(tmp_path):
    program = script(tmp_path / "superset", """echo '{"state": "blocked", "headline": "Asks for leave."}'""")
    trace = as_own_run(tmp_path, asking(), program)

    account = invoke_json("why", "one", "--run", trace)

    assert account["question"]["kind"] == "permission"
    assert "deploy-site" in account["screen"]["text"]
    assert account["explain"] == "Asks for leave."
    assert account["next"][0].startswith("segue approve one")
    assert (tmp_path / "superset.calls").read_text().startswith("agents explain")


def test_a_copy_of_a_trace_runs_no_program(tmp_path):
    program = script(tmp_path / "superset", "")
    copy = shutil.copy(as_own_run(tmp_path, asking(), program), tmp_path / "copy.jsonl")

    assert invoke_json("why", "one", "--run", copy)["explain"] is None
    assert not (tmp_path / "superset.calls").exists()


def test_an_explanation_that_fails_does_not_hide_the_rest(tmp_path):
    account = invoke_json("why", "one", "--run", as_own_run(tmp_path, asking(), tmp_path / "missing"))

    assert account["explain"].startswith("It gave no answer")
    assert account["causes"]


def test_a_ready_task_says_what_it_queues_for(tmp_path):
    plan = plan_of("first", "second", {"id": "far", "host": "studio"}, max_parallel=1, remote="origin")
    options = Options(outages=(Outage("studio", 0, 60 * MINUTE_MS),), work_ms=(20 * MINUTE_MS,) * 2)
    simulation = Simulation(plan, options=options)
    simulation.run(MINUTE_MS)
    trace = saved(tmp_path, bytes(simulation.driver.disk))

    accounts = {task: invoke_json("why", task, "--run", trace) for task in ("first", "second", "far")}

    assert "max_parallel is 1" in accounts["second"]["reason"]
    assert accounts["far"]["reason"].startswith("Waits for studio")
    assert accounts["first"]["causes"][0]["told"] == ["Launched claude on this machine."]


def test_an_unknown_task_gets_a_suggestion(tmp_path):
    with pytest.raises(SegueError, match="Did you mean api"):
        invoke("why", "apu", "--run", saved(tmp_path, lied()))
