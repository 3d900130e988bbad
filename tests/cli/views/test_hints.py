"""Common slips get a pointer to the way out."""

import subprocess
import sys
from codecs import BOM_UTF8
from pathlib import Path

import pytest

from segue.actors.errors import SegueError
from segue.actors.plan.advice import unknown_agents, warnings
from segue.actors.plan.parse import parse_plan
from segue.actors.protocol.commands import Cancel, Retry
from segue.actors.store.trace_file import TraceReader
from support.project import tasks_of
from support.stories import HOUR_MS, Story
from support.world import plan_of


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("p.toml", "tasks:\n  - id: a\n", "YAML"),
        ("p.toml", '{"tasks": []}', "JSON"),
        ("p.yaml", 'name = "x"\n[[tasks]]\nid = "a"\nobjective = "Do: it"\n', "TOML"),
        ("p.json", '[[tasks]]\nid = "a"\n', "TOML"),
    ],
)
def test_a_plan_under_the_wrong_extension_is_recognised(name, text, meant):
    with pytest.raises(SegueError, match=f"This looks like {meant}"):
        parse_plan(text.encode(), name)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"agent": "cluade"}, 'Did you mean "claude"'),
        ({"checks": ["python3", "-m", "unittest"]}, "whole command"),
    ],
)
def test_a_likely_slip_gets_a_warning(keys, words):
    assert words in " ".join(warnings(plan_of({"id": "a", **keys})))


@pytest.mark.parametrize("agent", ["Claude", "claude-manual", "amp", "cursor-agent"])
def test_a_name_that_superset_may_have_gets_no_warning(agent):
    assert warnings(plan_of({"id": "a", "agent": agent})) == []


def test_an_agents_script_that_is_not_committed_is_refused(project):
    (project.root / "agent.sh").write_text("true\n")
    plan = project.plan(
        {"id": "a", "agent": "mine"}, agents={"mine": {"command": ["sh", "agent.sh", "{prompt}"]}}
    )

    assert "agent.sh of the agent mine is not in the base commit" in project.segue("run", plan, exit=2).stderr


@pytest.mark.slow
def test_a_failed_run_says_what_happened_and_notices_its_mended_plan(project):
    project.script({"exits": "echo No such module.; echo EXIT"})
    tasks = ("exits", {"id": "strays", "files": ["other.txt"]})
    result = tasks_of(
        project.run(*tasks, {"id": "typo", "checks": "pyhton"}, defaults={"attempts": 1}, exit=1)
    )
    assert result["exits"]["reason"].endswith("Its last line: No such module.")
    assert result["typo"]["reason"].endswith("exited 127 (command not found).")
    assert result["strays"]["verified"]["files"] == ["strays.txt"]
    assert "differs" not in project.segue("resume", exit=1).stderr

    plan = project.plan(*tasks, {"id": "typo", "checks": "true"}, defaults={"attempts": 1})

    assert f"--plan {plan}" in project.segue("retry", "typo", "--run", plan).stderr
    words = {"_SEGUE_COMPLETE": "complete_bash", "COMP_WORDS": "segue why t", "COMP_CWORD": "2"}
    segue = Path(sys.executable).with_name("segue")
    assert subprocess.check_output(segue, cwd=project.root, env=project.env | words).split() == [b"typo"]


@pytest.mark.parametrize("agent", ["Claude", "claude-code", "gpt"])
def test_without_superset_any_unknown_agent_gets_a_warning(agent):
    plan = plan_of({"id": "a", "agent": agent}, backend="auto")

    assert agent in unknown_agents(plan, has_superset=False)[0]
    assert unknown_agents(plan, has_superset=True) == []


@pytest.mark.parametrize("save", [lambda data: data.replace(b"\n", b"\r\n"), BOM_UTF8.__add__])
def test_a_trace_that_was_saved_anew_gets_the_command_that_mends_it(tmp_path, save):
    whole = (Path(__file__).parents[3] / "traces/crash-resume.trace.jsonl").read_bytes()
    (path := tmp_path / "a trace.jsonl").write_bytes(save(whole))

    with pytest.raises(SegueError, match=r"CRLF|byte order mark") as refusal:
        TraceReader(path)

    subprocess.run(refusal.value.fix.partition(": ")[2], shell=True, check=True)
    assert path.read_bytes() == whole


def test_time_leaves_out_how_long_a_task_lay_failed():
    story = Story("a", inject=[("blocked", "a")]).run()
    story.steer(Cancel("a"))
    story.run().idle(HOUR_MS).steer(Retry("a"))

    task = story.run()["a"]
    assert task.status == "completed"
    assert task.ended_ms - task.started_ms > HOUR_MS > task.time_ms() > 0
