import pytest

from .home import PROGRAMS
from .project import tasks_of

PLAN = """
[defaults]
agent = "{agent}"
checks = ['test -f "$SEGUE_TASK.txt"']

[permissions]
allow = ["touch *", "sleep *"]

[[tasks]]
id = "wrong"
objective = "Make a file.\\nASK: touch other.txt\\nTHEN: touch wrong.txt"

[[tasks]]
id = "blocked"
objective = "Make a file.\\nASK: sleep 0\\nTHEN: touch blocked.txt\\nSAY: blocked"

[[tasks]]
id = "malformed"
objective = "Make a file.\\nASK: touch malformed.txt\\nSAY: malformed"
"""

SLOW = """
[permissions]
allow = ["touch *", "sleep *"]

[[tasks]]
id = "slow"
agent = "{agent}"
objective = "Make a file.\\n{waits}\\nTHEN: touch slow.txt"
timeout = "30s"
"""


def has_its_first_agent(task):
    return task["terminal"].endswith("-1")


@pytest.mark.parametrize("agent", PROGRAMS)
def test_feedback_an_answer_and_a_reminder_reach_the_same_agent(project_with, agent):
    project = project_with(agent)

    waiting = tasks_of(project.run(PLAN.format(agent=agent), expect_exit=3))

    assert [task["status"] for task in waiting.values()] == ["completed", "blocked", "completed"]
    assert waiting["blocked"]["reason"] == "The objective allows two readings."

    project.segue("answer", "blocked", "The first.")
    tasks = project.segue("resume", "--no-wait")["tasks"]

    assert [task["attempts"] for task in tasks] == [2, 1, 1]
    assert all(map(has_its_first_agent, tasks))


@pytest.mark.parametrize("agent", PROGRAMS)
def test_a_time_limit_interrupts_the_agent_and_it_goes_on(project_with, agent):
    project = project_with(agent)
    # Codex does not wait for a long command, so one alone would not keep it busy.
    waits = "\\n".join(["ASK: sleep 100"] * 9)

    (task,) = project.run(SLOW.format(agent=agent, waits=waits))["tasks"]

    assert (task["attempts"], task["verified"]["files"]) == (2, ["slow.txt"])
    assert has_its_first_agent(task)
