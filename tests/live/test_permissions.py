import json

import pytest

from .home import PROGRAMS
from .project import tasks_of

# The denied command matches both rules. A denial ends the agent's turn, so its THEN needs a follow-up.
PLAN = """
[defaults]
agent = "{agent}"

[permissions]
allow = ["touch *"]
deny = ["touch denied*"]
otherwise = "ask"

[[tasks]]
id = "allowed"
objective = "Make a file.\\nASK: touch allowed.txt"

[[tasks]]
id = "denied"
objective = "Make a file.\\nASK: touch denied.txt\\nTHEN: touch instead.txt"

[[tasks]]
id = "other"
objective = "Make a file.\\nASK: cp README.md other.txt"
"""


@pytest.mark.parametrize("agent", PROGRAMS)
def test_rules_settle_what_they_cover_and_the_rest_waits_for_approval(project_with, agent):
    project = project_with(agent)

    waiting = tasks_of(project.run(PLAN.format(agent=agent), expect_exit=3))

    assert [task["status"] == "completed" for task in waiting.values()] == [True, True, False]
    assert project.files_at(waiting["allowed"]["commit"]) == {"README.md", "allowed.txt"}
    assert project.files_at(waiting["denied"]["commit"]) == {"README.md", "instead.txt"}
    assert project.exists_in_any_workspace("allowed.txt")
    assert not project.exists_in_any_workspace("other.txt")
    assert "cp README.md other.txt" in json.dumps(project.segue("inbox"))

    project.segue("approve", "other")
    result = project.segue("resume", "--no-wait")

    other = tasks_of(result)["other"]
    assert result["state"] == "completed"
    assert (other["attempts"], other["terminal"]) == (1, waiting["other"]["terminal"])
    assert project.files_at(other["commit"]) == {"README.md", "other.txt"}
    assert not project.exists_in_any_workspace("denied.txt")
