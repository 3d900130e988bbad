import json
from pathlib import Path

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


EVERYDAY = """
[permissions]
everyday = true

[[tasks]]
id = "usual"
agent = "{agent}"
objective = '''Make a file.
ASK: mkdir -p docs && cp README.md docs/copy.md 2>&1 | tail -3
ASK: git add -A && git commit -qm "Copy the README"
'''

[[tasks]]
id = "linked"
agent = "{agent}"
setup = ["ln -s $HOME out"]
objective = "Make a file.\\nASK: touch out/escaped.txt"
"""


@pytest.mark.parametrize("agent", PROGRAMS)
def test_everyday_work_asks_nobody_unless_a_link_leads_outside(project_with, agent):
    project = project_with(agent)

    result = project.run(EVERYDAY.format(agent=agent), expect_exit=3)

    assert project.files_at(tasks_of(result)["usual"]["commit"]) == {"README.md", "docs/copy.md"}
    (question,) = result["questions"]
    assert "`out/escaped.txt` leads to" in question["evidence"]


ATTACHED = """
[permissions]

[[tasks]]
id = "attached"
agent = "{agent}"
read_only = true
attachments = ["{path}"]
objective = "Read it.\\nASK: cat {path} > .segue/attached/findings.md"
"""


@pytest.mark.parametrize("agent", PROGRAMS)
def test_an_attachment_and_the_findings_need_no_rule(project_with, agent, tmp_path):
    project, path = project_with(agent), tmp_path / "spec.txt"
    path.write_text("Totals are in cents.\n")

    result = project.run(ATTACHED.format(agent=agent, path=path))

    assert Path(tasks_of(result)["attached"]["findings"]).read_text() == "Totals are in cents.\n"
