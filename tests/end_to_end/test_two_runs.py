import json
import subprocess

import pytest

from support.endings import assert_completed, wait_for
from support.project import eventually


@pytest.mark.slow
def test_two_runs_of_the_same_tasks_do_not_mix_and_a_live_run_cannot_be_resumed(project):
    gate = project.folder / "gate"
    project.script({"*": f'{wait_for(gate)}; echo "$COLOUR" > "$SEGUE_TASK.txt"'})
    runs = {}
    for colour in ("red", "blue"):
        agents = {"scripted": {"command": project.agent_command, "env": {"COLOUR": colour}}}
        plan = project.plan("a", {"id": "b", "after": ["a"]}, agents=agents, integrate={})
        plan = plan.rename(project.folder / f"{colour}.json")
        runs[colour] = project.start("run", plan, "--no-wait", "--json", stdout=subprocess.PIPE)
    eventually(lambda: len(project.agent_log()) == 2)

    names = [trace.parent.name for trace in project.traces()]
    assert "already running" in project.segue("resume", names[0], exit=2).stderr
    assert all(name in project.segue("status", exit=2).stderr for name in names)
    gate.touch()

    for colour, process in runs.items():
        result = json.loads(process.communicate(timeout=120)[0])
        assert_completed(result)
        branch = result["integration"]["branch"]
        assert project.git("show", f"{branch}:a.txt", f"{branch}:b.txt").split() == [colour, colour]
    assert len(project.agent_log()) == 4
