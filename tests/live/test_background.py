"""A turn lasts as long as the work that its agent waits for, and no longer."""

import json

import pytest

PLAN = """
[permissions]
allow = ["touch *", "sleep *"]

[[tasks]]
id = "a"
agent = "{agent}"
objective = "Make a file.\\nASK: touch first.txt\\n{steps}"
checks = ["test -f first.txt"]
"""


def outcome(project, agent, steps):
    """The attempts, the files, and what segue typed."""
    (task,) = project.run(PLAN.format(agent=agent, steps=steps))["tasks"]
    (trace,) = project.rig.home.glob(".local/state/segue/runs/*/trace.jsonl")
    events = (
        event for line in trace.read_text().splitlines() for event in json.loads(line).get("events", ())
    )
    return task["attempts"], task["verified"]["files"], [e["line"] for e in events if e["type"] == "typed"]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_report_waits_for_a_subagent_whose_request_is_answered(project_with, agent):
    steps = "HELPER: ASK: sleep 8; touch late.txt"

    assert outcome(project_with(agent), agent, steps) == (1, ["first.txt", "late.txt"], [])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
@pytest.mark.parametrize("work", ["START: sleep 20; touch late.txt", "HELPER: ASK: sleep 8; touch late.txt"])
def test_an_agent_that_waits_is_woken_at_the_end_and_not_before(project_with, agent, work):
    if (agent, work[:6]) == ("gemini", "HELPER"):
        pytest.skip("Gemini CLI runs no subagent in the background")

    attempts, files, typed = outcome(project_with(agent), agent, f"{work}\\nSAY: waiting")

    assert (attempts, files) == (1, ["first.txt", "late.txt"])
    assert ["background has ended" in line for line in typed] == ([] if agent == "claude" else [True])


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_server_holds_nothing_up(project_with, agent):
    assert outcome(project_with(agent), agent, "START: sleep 3000") == (1, ["first.txt"], [])
