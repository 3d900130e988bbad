"""An audit whose items become tasks, on real git and tmux."""

import pytest

from support.endings import assert_completed, turns_taken
from support.project import eventually, tasks_of

pytestmark = pytest.mark.slow

AUDIT = {"id": "audit", "read_only": True, "checks": ['test -f "$SEGUE_ITEMS"'], "verify": "clean"}
FIX = {"id": "fix-{name}", "for_each": {"from": "audit"}, "files": ["src/{item}"]}
FIX |= {"objective": "Fix {item}.", "checks": ['test "$(cat src/{item})" = fixed']}
APPEND = """mkdir -p src; echo fixed >> "src/$(sed -n 's/^> //p' "$SEGUE_PROMPT_FILE")" """
"""It takes its item from its prompt. Work that is done twice shows as two lines."""


def listing(project, text):
    (project.folder / "list").write_bytes(text.encode())
    project.script({"audit": 'cp "$HOME/list" "$SEGUE_ITEMS"', "*": APPEND})


def test_twelve_items_land_on_one_branch_across_kills(project):
    items = [f"m{number}.py" for number in range(12)]
    listing(project, "\ufeff" + "".join(f"- {item}\r\n" for item in (*items, "m0.py")))
    words = ("run", project.plan(AUDIT, FIX, integrate={"checks": ["true"]}))

    for tag, times in ((b'"listed"', 1), (b'"items_added"', 1), (b'"task_completed"', 6)):
        process = project.start(*words)
        eventually(lambda t=tag, n=times: any(p.read_bytes().count(t) >= n for p in project.traces()), 300)
        process.kill()
        process.wait()
        words = ("resume",)
    result = project.json("resume", "--plan", project.plan_file, "--no-wait")

    assert_completed(result)
    assert turns_taken(project) == sorted(["work:audit", *(f"work:fix-{item}" for item in items)])
    assert all(task["verified"]["checks"] for task in result["tasks"])
    branch = result["integration"]["branch"]
    assert project.files_at(branch) == {"README.md", *(f"src/{item}" for item in items)}
    assert project.git("rev-list", "--count", f"main..{branch}") == "12"
    assert "12 items listed" in project.segue("status").stdout
    project.segue("replay", "--check")


def test_hostile_items_run_nothing(project):
    items = ["$(cd; touch ran)", "a; cd; touch ran", "'`cd; touch ran`\"", "**", "<b>x"]
    listing(project, "\n".join((*items, "../up", ".", "x" * 501)))

    result = project.run(AUDIT, FIX)

    assert_completed(result)
    assert [task["verified"]["files"] for task in result["tasks"][1:]] == [[f"src/{each}"] for each in items]
    assert not (project.folder / "ran").exists()
    assert "no task for 3" in tasks_of(result)["audit"]["warnings"][0]["text"]


def test_a_list_that_an_earlier_run_left_in_the_workspace_is_not_taken(project):
    audit = {"id": "audit", "read_only": True, "workspace": "current"}
    listing(project, "old.py")
    assert "fix-old.py" in tasks_of(project.run(audit, FIX))
    project.script({"audit": "true"})

    result = project.run(audit, FIX)

    assert (result["state"], list(tasks_of(result))) == ("completed", ["audit"])
    assert "wrote no list" in result["warnings"][0]["text"]
