"""The integration branch as people read and merge it, on real git."""

import pytest

from support.endings import assert_completed, turns_taken
from support.project import WRITE_OWN_FILE

KEEP_BOTH = "sed -i.bak '/^[<=>]\\{7\\}/d' README.md; rm README.md.bak"
OWN_FILE_IS_THERE = 'test -f "$SEGUE_TASK.txt"'
CONVENTIONAL = (
    "#!/bin/sh\nhead -n 1 \"$1\" | grep -Eq '^(feat|fix|docs|chore): [a-z]' || { echo Bad form.; exit 1; }\n"
)


def line_of(project, result, base="main"):
    """Its commits, oldest first, each with the files that it changes."""
    branch = result["integration"]["branch"]
    assert project.git("rev-parse", branch) == result["integration"]["commit"]
    assert project.git("rev-list", "--merges", f"{base}..{branch}") == ""
    commits = project.git("rev-list", "--reverse", f"{base}..{branch}").split()
    for commit in commits:
        assert "<<<<<<<" not in project.git("show", f"{commit}:README.md")
    return {commit: project.git("show", "--format=", "--name-only", commit).split() for commit in commits}


def hook(project, script):
    path = project.root / ".git/hooks/commit-msg"
    path.parent.mkdir(exist_ok=True)
    path.write_text(script)
    path.chmod(0o755)


def test_six_tasks_give_six_commits_which_catch_up_with_a_main_that_conflicts(project):
    ids = ["a", "b", "c", "d", "e", "f"]
    append = f'{WRITE_OWN_FILE}; echo "$SEGUE_TASK" >> README.md'
    project.script({"a": append, "b": append, "c": ["touch c.draft", WRITE_OWN_FILE], "repair:*": KEEP_BOTH})
    hook(project, CONVENTIONAL)
    tasks = [{"id": id, "objective": f"Add the file {id}.txt. Keep it short."} for id in ids]
    tasks[4]["after"], tasks[5]["after"] = ["a", "b"], ["e"]

    result = project.run(
        *tasks, defaults={"checks": [OWN_FILE_IS_THERE]}, integrate={"checks": ["test -f README.md"]}
    )

    assert_completed(result, {"c": 2})
    landed, line = result["integration"]["landed"], line_of(project, result)
    assert sorted(landed) == ids
    assert len(result["repairs"]) == 1
    assert [[path for path in paths if path.endswith(".txt")] for paths in line.values()] == [
        [f"{id}.txt"] for id in landed
    ]
    messages = [project.git("log", "-1", "--format=%B", commit) for commit in line]
    assert [each.partition("\n")[0] for each in messages] == [f"feat: add the file {id}.txt" for id in landed]
    assert all(OWN_FILE_IS_THERE in each for each in messages)
    assert result["moved_base"] is None and result["warnings"] == []

    (project.root / ".git/hooks/commit-msg").unlink()
    project.commit({"README.md": "A project.\nupstream\n"})
    objects = project.git("count-objects")
    shown = project.segue("status").stdout
    assert "conflicts with it in README.md" in shown and "--onto main" in shown and "git merge" not in shown
    assert project.json("status")["moved_base"]["conflicts"] == ["README.md"]
    assert project.git("count-objects") == objects

    result = project.json("integrate", "--onto", "main")

    assert [
        project.git("log", "-1", "--format=%B", commit) for commit in line_of(project, result)
    ] == messages
    assert result["moved_base"] is None and result["integration"]["onto"] == project.git("rev-parse", "main")
    project.git("merge", "--ff-only", result["integration"]["branch"])
    assert sorted((project.root / "README.md").read_text().split()[2:]) == ["a", "b", "upstream"]
    assert project.json("status")["moved_base"] is None


@pytest.mark.slow
def test_a_catch_up_that_fails_leaves_the_branch_and_one_that_was_pushed_is_not_rewritten(project):
    project.script({"repair:*": "true"})
    first = project.run("a", integrate={"checks": ["test ! -f broken"], "attempts": 1})["integration"]
    project.commit({"broken": ""})

    failed = project.json("integrate", "--onto", "main", exit=1)

    assert failed["integration"]["commit"] == project.git("rev-parse", first["branch"]) == first["commit"]
    assert [warning["kind"] for warning in failed["warnings"]] == ["not-caught-up"]
    assert "names no commit" in project.segue("integrate", "--onto", "mian", exit=2).stderr

    project.git("rm", "-q", "broken")
    project.commit({"mended": ""})
    project.git("update-ref", f"refs/remotes/origin/{first['branch']}", first["commit"])
    tip = project.json("integrate", "--onto", "main")["integration"]["commit"]

    assert project.git("log", "-1", "--format=%P", tip).split() == [
        first["commit"],
        project.git("rev-parse", "main"),
    ]
    assert project.files_at(tip) == {"README.md", "a.txt", "mended"}


@pytest.mark.slow
def test_a_hook_that_takes_no_message_is_a_warning_and_merges_can_be_had(project):
    project.script(
        {"*": f"{WRITE_OWN_FILE}; git add -A; git -c user.name=w -c user.email=w@example.com commit -nqm Own"}
    )
    hook(project, "#!/bin/sh\necho Name a ticket.; exit 1\n")

    linear = project.run("a", integrate={})
    merges = project.run("a", integrate={"history": "merges"})

    [warning] = linear["warnings"]
    assert (warning["kind"], "Name a ticket." in warning["text"]) == ("commit-message", True)
    assert len(line_of(project, linear)) == 1
    assert merges["integration"]["commit"] == merges["tasks"][0]["commit"]
    assert turns_taken(project) == ["work:a", "work:a"]
