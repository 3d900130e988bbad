import pytest

from .home import PROGRAMS
from .mock_model import HOLD
from .mock_usage import sent
from .project import tasks_of

KINDS = ("input_tokens", "output_tokens", "cached_tokens")
PRICES_ITSELF = ("claude", "opencode")

RETRY_AND_RESUME = """
[defaults]
agent = "{agent}"
checks = ['test -f "$SEGUE_TASK.txt"']

[permissions]
allow = ["touch *"]

[[tasks]]
id = "retried"
objective = "Make a file.\\nASK: touch other.txt\\nTHEN: touch retried.txt"

[[tasks]]
id = "resumed"
objective = "Make a file.\\nASK: touch resumed.txt"
checks = ['test -f "$HOME/mended"']
attempts = 1
"""

# `slow` is still waiting for its first reply when `long` crosses the budget, and gets none in time.
OVER_BUDGET = """
budget = {{ tokens = {tokens} }}
defaults.agent = "{agent}"
agents.{agent} = {{ {unasked} }}

[[tasks]]
id = "long"
objective = "Make a file.\\nRUN: touch early.txt\\n{waits}\\nTHEN: touch late.txt"

[[tasks]]
id = "slow"
objective = "Make a file.\\nSAY: late\\nRUN: touch slow.txt\\nTHEN: touch slow.txt"
"""


def counts(usage):
    return {kind: usage[kind] for kind in KINDS}


def sent_to(project, agent):
    """Codex keeps no record of its request for a title, nor Gemini CLI of its choice of a model."""
    replies = [each for each in sent(project.rig.home) if agent in PRICES_ITSELF or not each["side"]]
    return {kind: sum(each[kind] for each in replies) for kind in KINDS}


@pytest.mark.parametrize("agent", PROGRAMS)
def test_usage_is_what_the_model_sent_across_a_retry_and_a_resume(project_with, agent):
    project = project_with(agent)

    first = project.run(RETRY_AND_RESUME.format(agent=agent), expect_exit=1)

    assert counts(first["usage"]) == sent_to(project, agent)
    assert [turn["attempt"] for turn in tasks_of(first)["retried"]["turns"]] == [1, 2]

    (socket,) = (path for path in project.rig.root.rglob("*") if path.is_socket() and "segue" in str(path))
    assert project.rig.run("tmux", "-S", socket, "kill-server", cwd=project.path).returncode == 0
    (project.rig.home / "mended").touch()
    project.segue("retry", "resumed", "Try once more.")
    ended = project.segue("resume", "--no-wait")
    usage, tasks = ended["usage"], tasks_of(ended)

    assert {turn["launch"] for turn in tasks["resumed"]["turns"]} == {1, 2}
    assert counts(usage) == sent_to(project, agent)
    assert tasks["retried"]["usage"] == tasks_of(first)["retried"]["usage"]
    assert usage["cost_usd"] > first["usage"]["cost_usd"] > 0
    assert (usage["estimated"], usage["partial"]) == (agent not in PRICES_ITSELF, False)


@pytest.mark.parametrize("agent", PROGRAMS)
def test_a_budget_interrupts_a_turn_and_the_same_agent_goes_on(project_with, agent):
    project = project_with(agent)
    # Claude Code opens a dialog when its prompts are bypassed.
    unasked = 'args = ["--permission-mode=manual", "--allowedTools=Bash"]'
    keys = {"agent": agent, "unasked": unasked if agent == "claude" else "bypass_permissions = true"}
    keys["waits"] = "\\n".join(f"RUN: sleep {seconds}" for seconds in range(10, 25))
    (project.rig.home / HOLD).touch()

    stopped = project.run(OVER_BUDGET.format(**keys, tokens=2000), expect_exit=3)

    assert [question["kind"] for question in stopped["questions"]] == ["budget"]
    assert stopped["usage"]["output_tokens"] < 300

    (project.rig.home / HOLD).unlink()
    plan = project.rig.home / "plan.toml"
    plan.write_text(OVER_BUDGET.format(**keys, tokens=1_000_000))
    long, slow = project.segue("resume", "--plan", plan, "--no-wait")["tasks"]

    assert (long["attempts"], long["verified"]["files"]) == (1, ["early.txt", "late.txt"])
    assert long["terminal"] == stopped["tasks"][0]["terminal"]
    assert (slow["attempts"], slow["verified"]["files"]) == (1, ["slow.txt"])
