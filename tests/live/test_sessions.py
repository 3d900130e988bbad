"""A session outlasts its program, and gives way to a fresh one when it cannot go on."""

import shutil
import subprocess
import time

import pytest

from .home import PROGRAMS

PLAN = """
[permissions]
allow = ["touch *", "sleep *", "mktemp *", "sh *"]

[[tasks]]
id = "a"
agent = "{agent}"
objective = "Make a file.\\n{steps}"
checks = ["test -f last.txt"]
"""
STEPS = "ASK: mktemp step.XXXXXX\\n" + "ASK: sleep 100\\n" * 9 + "THEN: touch last.txt"
SESSION_FOLDERS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "gemini": ".gemini/tmp",
    "opencode": ".local/share/opencode",
}


def run_to_the_first_step(project, agent):
    rig, file = project.rig, project.rig.home / "plan.toml"
    file.write_text(PLAN.format(agent=agent, steps=STEPS))
    words = rig.inside("segue", "run", file, "--backend", "local", "--no-wait", "--json", cwd=project.path)
    run = subprocess.Popen(words, env=rig.environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    deadline = time.monotonic() + 300
    while not any(rig.home.glob(".local/state/segue/**/step.*")):
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.2)
    return run


def steps_of(task):
    return [name for name in task["verified"]["files"] if name.startswith("step.")]


@pytest.mark.parametrize("agent", PROGRAMS)
def test_after_a_reboot_the_agent_goes_on_in_its_own_session(project_with, agent):
    project = project_with(agent)
    run = run_to_the_first_step(project, agent)
    project.rig.reboot()
    run.wait()

    (task,) = project.segue("resume", "--no-wait")["tasks"]

    # Only a model that remembers the objective knows what to do after a later message.
    assert (task["status"], task["attempts"], len(steps_of(task))) == ("completed", 1, 1)
    assert task["terminal"].endswith("-2")


@pytest.mark.parametrize("agent", PROGRAMS)
def test_a_crashed_agent_goes_on_in_its_own_session(project_with, agent):
    project = project_with(agent)
    run = run_to_the_first_step(project, agent)
    (file,) = project.rig.home.glob(".local/state/segue/**/terminals/*/pid")
    id = file.read_text().strip()
    project.rig.run("sh", "-c", f"kill -9 $(cat /proc/{id}/task/*/children) {id}", cwd=project.path)

    assert run.wait(300) == 0
    (task,) = project.segue("status")["tasks"]
    assert len(steps_of(task)) == 1


@pytest.mark.parametrize("agent", PROGRAMS)
def test_a_session_that_is_gone_costs_no_attempt(project_with, agent):
    project = project_with(agent)
    run = run_to_the_first_step(project, agent)
    while not any(file.stat().st_size for file in project.rig.home.glob(".local/state/segue/**/session")):
        time.sleep(0.2)
    project.rig.reboot()
    run.wait()
    shutil.rmtree(project.rig.home / SESSION_FOLDERS[agent])
    edited = project.rig.home / "plan.toml"
    edited.write_text(PLAN.format(agent=agent, steps="ASK: touch last.txt"))

    (task,) = project.segue("resume", "--plan", edited, "--no-wait")["tasks"]

    assert (task["status"], task["attempts"]) == ("completed", 1)
    assert task["terminal"].endswith("-3")


@pytest.mark.parametrize("agent", PROGRAMS)
def test_a_full_context_costs_no_attempt(project_with, agent):
    project = project_with(agent)
    steps = "ASK: touch first.txt\\nSAY: full\\nTHEN: touch last.txt"

    (task,) = project.run(PLAN.format(agent=agent, steps=steps))["tasks"]

    assert (task["attempts"], task["verified"]["files"]) == (1, ["first.txt", "last.txt"])
    assert task["terminal"].endswith("-2")
