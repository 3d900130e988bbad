"""What a run must not be led astray by: the ids of its tasks, and the environment that it starts in."""

import pytest

from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.operations.run import lifecycle
from segue.actors.protocol import layout
from support.endings import assert_completed
from support.project import tasks_of

WRITE_NEW_FILE = 'echo "$SEGUE_TASK" > "$(mktemp work.XXXXXX)"'
IDS = (
    *("integration", "Integration", "run.base", "_merge1", "a", "A", "a.review1", "a+review1", "ws.shared"),
    *("base", "-a/../b @{ ~^:?*[\\ 任务.lock"),
)


@pytest.mark.slow
def test_any_id_gets_a_branch_of_its_own_and_lands(project):
    project.script({"*": WRITE_NEW_FILE, "review:*": "echo APPROVED"})
    special = {"a": {"review": "scripted"}, "A": {"workspace": "shared"}}

    result = project.run(*({"id": id, **special.get(id, {})} for id in IDS), integrate={"checks": ["true"]})

    assert_completed(result)
    branches = [result["integration"]["branch"], *(task["branch"] for task in result["tasks"])]
    assert len({branch.lower() for branch in branches}) == len(IDS) + 1
    assert set(project.git("grep", "-h", "", branches[0], "--", "work.*").split("\n")) == set(IDS)
    assert result["warnings"] == []


@pytest.mark.parametrize("older", [False, True])
def test_the_commit_of_a_failed_task_named_integration_does_not_land(project, monkeypatch, older):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    if older:  # An older segue named the job after the task.
        monkeypatch.setattr(layout, "hashed", str)
    failing = {"id": "integration", "checks": ["false"], "attempts": 1}
    plan = load_plan(project.plan("a", failing, integrate={"checks": ["true"]}))

    lifecycle.drive(lifecycle.create_run(plan, project.root), wait=False)

    result = project.json("status", exit=None)
    assert (result["state"], result["warnings"]) == ("failed", [])
    assert project.files_at(result["integration"]["branch"]) == {"README.md", "a.txt"}


def test_the_variables_of_a_git_hook_reach_no_agent_and_no_command(project):
    other = project.folder / "other"
    project.git("clone", "-q", ".", str(other))
    project.git("commit", "-q", "--allow-empty", "-m", "Elsewhere", cwd=other)
    before = project.git("rev-parse", "main"), project.git("for-each-ref", cwd=other)
    clean = "! env | grep -E '^GIT_(DIR|WORK_TREE|INDEX_FILE|CONFIG_PARAMETERS)='"
    project.script({"*": f"{clean} && echo a >a.txt && git add -A && git commit -qm Work"})
    project.env |= {
        f"GIT_{who}_{what}": "me" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    hook = {"GIT_DIR": f"{other}/.git", "GIT_WORK_TREE": str(other), "GIT_INDEX_FILE": f"{other}/.git/index"}
    hook["GIT_CONFIG_PARAMETERS"] = "'core.bare=true'"
    plan = project.plan({"id": "a", "setup": [clean], "checks": [clean], "attempts": 1})

    project.segue("run", plan, "--no-wait", env=project.env | hook)

    commit = tasks_of(project.json("status"))["a"]["commit"]
    assert project.git("log", "--format=%s by %an", f"main..{commit}") == "Work by me"
    assert (project.git("rev-parse", "main"), project.git("for-each-ref", cwd=other)) == before
