import json
import subprocess

import pytest

from support.project import eventually

from . import mock_usage
from .project import README, tasks_of

COMMANDS = {"gemini": ["gemini", "--acp"], "opencode": ["opencode", "acp"]}
every_agent = pytest.mark.parametrize("agent", COMMANDS)

AGENT = """
defaults.agent = "over-acp"
agents.over-acp = {{ protocol = "acp", command = {command} }}
permissions = {{ allow = ["cp *"], deny = ["cp * denied*"] }}
"""

# `left` is denied a command, and `right` fails its check once. OpenCode ends its turn at a denial.
DIAMOND = """
[[tasks]]
id = "top"
objective = "Make the first file.\\nASK: cp README.md top.txt"
checks = ["cmp README.md top.txt"]

[[tasks]]
id = "left"
after = ["top"]
objective = "Copy it.\\nASK: cp top.txt left.txt\\nASK: cp top.txt denied.txt"
checks = ["cmp README.md left.txt"]

[[tasks]]
id = "right"
after = ["top"]
objective = "Copy it.\\nASK: cp top.txt draft.txt\\nTHEN: cp top.txt right.txt"
checks = ["cmp README.md right.txt"]

[[tasks]]
id = "bottom"
after = ["left", "right"]
objective = "Copy both.\\nASK: cp left.txt bottom-left.txt\\nASK: cp right.txt bottom-right.txt"
checks = ["cmp bottom-left.txt bottom-right.txt"]
"""
FILES = {"top.txt", "left.txt", "draft.txt", "right.txt", "bottom-left.txt", "bottom-right.txt"}

# No rule covers the second command, and running it twice would show.
ASKING = """
[[tasks]]
id = "a"
objective = "Go.\\nASK: cp README.md before.txt\\nASK: mktemp -p . once.XXXX\\nTHEN: cp before.txt after.txt"
"""


def plan(agent, tasks):
    return AGENT.format(command=json.dumps(COMMANDS[agent])) + tasks


def sent(project, method):
    logs = sorted(project.rig.root.glob("**/terminals/*/messages.log"))
    lines = (line for log in logs for line in log.read_text().split("\n") if line.startswith("> "))
    return sum(json.loads(line[2:]).get("method") == method for line in lines)


@every_agent
def test_a_diamond_with_an_allowed_command_a_denied_one_and_a_failing_check(project_with, agent):
    project = project_with(agent)

    result = project.run(plan(agent, DIAMOND))

    tasks = tasks_of(result)
    assert result["state"] == "completed"
    assert result["usage"]["cost_usd"] > 0
    assert result["usage"]["estimated"] == (agent == "gemini")
    assert [task["attempts"] for task in tasks.values()] == [1, 1, 2, 1]
    assert project.files_at(tasks["bottom"]["commit"]) == {"README.md", *FILES}
    assert project.git("show", f"{tasks['bottom']['commit']}:bottom-right.txt") == README
    assert not project.exists_in_any_workspace("denied.txt")
    assert sent(project, "session/new") == 4
    replies = [each for each in mock_usage.sent(project.rig.home) if not each["side"]]
    for kind in ("input_tokens", "output_tokens", "cached_tokens"):
        assert result["usage"][kind] == sum(each[kind] for each in replies)
    project.segue("replay", "--check")


@every_agent
def test_kill_9_while_a_request_is_open_loses_nothing(project_with, agent):
    project = project_with(agent)
    rig, file = project.rig, project.rig.home / "plan.toml"
    file.write_text(plan(agent, ASKING))
    command = rig.inside("sh", "-c", 'echo $$; exec segue run "$0"', file, cwd=project.path)
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=rig.environment, stdout=subprocess.PIPE, text=True, **quiet) as segue:
        pid = int(segue.stdout.readline())
        try:
            eventually(lambda: "mktemp" in rig.run("segue", "inbox", cwd=project.path).stdout, 180)
        finally:
            rig.run("sh", "-c", f"kill -9 {pid}", cwd=project.path)

    waiting = project.segue("resume", "--no-wait", expect_exit=3)
    project.segue("approve", "a")
    task = tasks_of(project.segue("resume", "--no-wait"))["a"]

    assert len(waiting["questions"]) == 1
    assert (task["status"], task["attempts"]) == ("completed", 1)
    assert sorted(name[:5] for name in task["verified"]["files"]) == ["befor", "once."]
    assert (sent(project, "initialize"), sent(project, "session/prompt")) == (1, 1)
    project.segue("replay", "--check")


@every_agent
def test_after_the_loss_of_every_process_the_session_is_loaded_again(project_with, agent):
    project = project_with(agent)
    trace = project.run(plan(agent, ASKING), expect_exit=3)["trace"]
    with open(trace) as lines:
        socket = lines.readline().partition('"socket":"')[2].partition('"')[0]
    project.rig.run("tmux", "-S", socket, "kill-server", cwd=project.path)

    task = tasks_of(project.segue("resume", "--no-wait"))["a"]

    # The mock knows of THEN only from the first prompt, which the second process was not sent.
    assert (task["attempts"], sorted(task["verified"]["files"])) == (1, ["after.txt", "before.txt"])
    assert (sent(project, "session/new"), sent(project, "session/load")) == (1, 1)
