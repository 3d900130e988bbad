import json

import psutil
import pytest

from segue.actors import load_plan
from segue.actors.operations.planning.planning_run import with_everyday, with_settings
from segue.actors.plan.guide import PLAN_GUIDE
from segue.actors.plan.parse import parse_plan
from segue.actors.process.family import outlasting
from support.world import plan_of

WRITTEN = '# Why it is split so.\n[[tasks]]\nid = "api"\nobjective = "Add the API."\n'


@pytest.mark.slow
def test_a_planner_is_asked_corrected_and_closed_and_its_plan_is_saved_but_not_run(project):
    project.commit({"go.mod": "module shop\n", "plan.toml": "mine"})
    (project.folder / "good.toml").write_text(WRITTEN)
    wrong = 'echo "[[task]]" > "$SEGUE_FINDINGS"'
    right = f'cp {project.folder}/good.toml "$SEGUE_FINDINGS"'
    project.script({"planning:plan": ["echo BLOCKED REST or RPC?", wrong, right]})
    settings = project.folder / "settings.json"
    agents = {"my agent": {"command": project.agent_command, "env": {"A": "é"}}}
    settings.write_text(json.dumps({"agents": agents, "defaults": {"checks": ["false"], "attempts": 3}}))
    words = ("plan", "Add an orders API", "--from", settings, "--no-wait")

    assert "exists already" in project.segue(*words, "-o", "plan.toml", exit=2).stderr
    assert project.json(*words, exit=3)["questions"][0]["kind"] == "blocked"
    project.segue("answer", "plan", "REST")
    done = project.segue(*words, "--json")
    result = json.loads(done.stdout)

    (launch,) = project.agent_log("launch")
    assert all(text in launch["text"] for text in ("Add an orders API", "go test ./...", PLAN_GUIDE.strip()))
    assert "Try the set-up and every check" in launch["text"]
    assert "│ Tried: all pass\n  │ Before you run it: From plan." in done.stderr
    assert "not valid" in project.agent_log("message")[-1]["text"]
    assert not psutil.pid_exists(launch["pid"]) or not outlasting([psutil.Process(launch["pid"])], 0)
    assert (project.root / "plan.toml").read_text() == "mine"
    assert result["file"] == str(project.root / "plan-2.toml")
    assert WRITTEN in result["plan"]
    saved = load_plan(result["file"])
    assert (saved.tasks[0].agent, saved.tasks[0].checks[0].run) == ("my agent", "false")
    assert saved.agents["my agent"].command == tuple(project.agent_command)
    assert saved.permissions.everyday
    assert len(project.traces()) == 1


@pytest.mark.slow
def test_a_checklist_that_is_not_committed_reaches_the_planner_whole(project):
    (project.root / "to do.md").write_text("".join(f"- [ ] Entry {number}\n" for number in range(500)))
    (project.folder / "good.toml").write_text(WRITTEN)
    read = 'grep -q "Entry 499" .segue/plan/task.md'
    project.script({"planning:plan": f'{read} && cp "$HOME/good.toml" "$SEGUE_FINDINGS"'})

    assert "segue plan 'to do.md'" in project.segue("run", "to do.md", exit=2).stderr
    project.segue("plan", "to do.md", "--from", project.plan("a"), "--no-wait")

    assert load_plan(project.root / "plan.toml").tasks[0].id == "api"


@pytest.mark.parametrize(
    "settings",
    [{"agents": {"claude": {"bypass_permissions": True}}}, {"permissions": {"allow": ["ls"]}}],
)
def test_everyday_is_not_forced_on_the_users_settings(settings):
    planner = plan_of("plan", backend="local", **settings)
    assert with_everyday(settings, planner, "local") == settings
    assert with_everyday({}, planner, "superset") == {}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ""),
        ("", '[defaults]  # for all\nsetup = ["make"]'),
        ('defaults = { setup = ["make"] }\n', ""),
        ('context = """\n[defaults]\n"""\n', ""),
        ("", '[defaults]\nagent = "gemini"\n'),
    ],
)
def test_the_users_settings_win_however_the_planner_spelled_its_own(before, after):
    text = with_settings(before + WRITTEN + after, {"backend": "local", "defaults": {"agent": "codex"}})
    plan = parse_plan(text.encode(), "plan.toml")
    assert (plan.backend, plan.tasks[0].agent, plan.tasks[0].objective) == ("local", "codex", "Add the API.")
    assert len(plan.tasks[0].setup) == ("make" in before + after)
    assert "agent" not in plan.context
