"""Workers as messy as real agents, on real git: nothing is lost, and what they meddle with is said."""

import subprocess
from pathlib import Path

import pytest

from support.project import WRITE_OWN_FILE, eventually, tasks_of

COMMIT = "git add -A; git -c user.name=A -c user.email=a@example.com commit -qm work"


def kinds(holder):
    return sorted(warning["kind"] for warning in holder["warnings"])


def test_each_mess_is_refused_saved_or_said_and_clean_loses_nothing(project):
    project.commit({".gitignore": "data/\nlib/\n"})
    (project.root / "data").mkdir()
    (project.root / "data/shop.db").write_text("the only copy")
    project.git("branch", "old")
    project.script(
        {
            "inner": f"mkdir web; cd web; git init -q; echo hi > index.js; {COMMIT}; cd ..; {COMMIT}",
            "detached": [f"git switch -q --detach; {WRITE_OWN_FILE}; {COMMIT}", "git switch -q -"],
            "hidden": f"{WRITE_OWN_FILE}; mkdir lib; echo source > lib/util.py",
            "linker": f"{WRITE_OWN_FILE}; ln -s {project.root}/data data",
            "crasher": "git branch -qD old; echo EXIT",
        }
    )
    plan = ("inner", {"id": "detached", "attempts": 2}, "hidden", "linker", "crasher")
    result = project.run(*plan, defaults={"attempts": 1}, max_parallel=1, exit=1)
    tasks = tasks_of(result)

    assert "web is a git repository of its own" in tasks["inner"]["reason"]
    assert [kinds(tasks[id]) for id in ("detached", "hidden", "linker", "crasher")] == [
        ["stray"],
        [],
        ["link"],
        ["refs"],
    ]
    stray = project.git("for-each-ref", "--format=%(objectname)", "refs/segue/*/detached/*")
    assert f"git merge {stray[:10]}" in project.agent_log("message")[0]["text"]

    said = project.segue("clean", "--workspaces", "--yes", exit=2).stdout
    project.git("merge", tasks["linker"]["branch"])

    saved = Path(result["trace"]).parent / "saved/hidden"
    assert f"{saved}: lib/util.py" in said and (saved / "lib/util.py").read_text() == "source\n"
    assert Path(tasks["inner"]["path"], "web/index.js").exists()
    assert (project.root / "data/shop.db").read_text() == "the only copy"


def test_a_clean_that_is_cut_short_has_named_what_it_saves(project):
    project.commit({".gitignore": "lib/\n"})
    project.script({"a": f"{WRITE_OWN_FILE}; mkdir lib; echo source > lib/util.py"})
    saved = Path(project.run("a")["trace"]).parent / "saved/a"

    cleaning = project.start("clean", "--workspaces", "--yes", stderr=subprocess.PIPE, text=True)
    eventually((saved / "lib/util.py").exists)
    cleaning.kill()

    assert f"{saved}: lib/util.py" in cleaning.stderr.read()


def test_ignored_hooks_come_from_the_worktree_that_segue_starts_in(project):
    project.git("worktree", "add", "-q", "../feature")
    project.git("config", "core.hooksPath", ".husky")
    project.root = project.folder / "feature"
    (hooks := project.root / ".husky").mkdir()
    (hooks / ".gitignore").write_text("*")
    (hooks / "pre-commit").write_text("#!/bin/sh\necho lint failed; exit 1\n")
    (hooks / "pre-commit").chmod(0o755)

    result = project.run({"id": "a", "attempts": 1}, exit=1)

    assert "hook" in result["tasks"][0]["reason"]


def test_edits_to_the_checkout_are_one_warning_however_many_jobs_see_them(project):
    project.script({"*": f'{WRITE_OWN_FILE}; echo x > "{project.root}/$SEGUE_TASK.md"'})
    (warning,) = project.run("a", "b", "c")["warnings"]
    assert (warning["kind"], sorted(warning["paths"])) == ("checkout", ["a.md", "b.md", "c.md"])


@pytest.mark.slow
def test_a_cancelled_worker_is_audited_too(project):
    project.script({"a": "git config core.hooksPath /dev/null; echo BLOCKED What now?"})
    project.run("a", exit=3)
    project.segue("cancel")
    assert kinds(project.json("status", exit=None)) == ["config"]


@pytest.mark.slow
def test_clean_says_when_the_repository_has_been_renamed(project):
    run = project.run("a")["run"]
    moved = project.root.rename(project.folder / "renamed")
    said = project.segue("clean", run, "--workspaces", "--yes", cwd=moved, exit=2).stdout
    assert f"no longer at {project.root}" in said and "Commit" not in said
    assert "ln -s" in project.segue("status", run, cwd=moved).stdout
    assert f"`ln -s {moved} {project.root}`" in project.segue("status", cwd=moved, exit=2).stderr
    project.root.symlink_to(moved)
    assert "Deleted workspace of a" in project.segue("clean", "--workspaces", "--yes", cwd=moved).stdout


class TestInTheUsersWorkspace:
    def test_an_edit_during_a_check_stays_and_what_was_dirty_is_not_committed(self, project):
        (project.root / "README.md").write_text("Half done.\n")
        began, edited = project.folder / "began", project.folder / "edited"
        check = f"test -f a.txt && touch {began} && until [ -e {edited} ]; do sleep 0.05; done"
        process = project.start("run", project.plan({"id": "a", "workspace": "current", "checks": [check]}))
        eventually(began.exists)
        (project.root / "a.txt").write_text("My afternoon.\n")
        edited.touch()

        assert process.wait() == 0
        assert (project.root / "a.txt").read_text() == "My afternoon.\n"
        assert project.git("show", "--format=", "--name-only", "main") == "a.txt"
        assert project.git("status", "--porcelain").split() == ["M", "README.md", "M", "a.txt"]

    def test_a_file_that_may_be_the_users_is_asked_about_and_left_alone(self, project):
        project.script({"a": f"{WRITE_OWN_FILE}; echo mine > notes.md"})
        (question,) = project.run({"id": "a", "workspace": "current", "files": ["a.txt"]}, exit=3)[
            "questions"
        ]
        assert question["evidence"] == "notes.md" and project.agent_log("message") == []

        project.segue("approve", "a")

        assert tasks_of(project.json("resume", "--no-wait"))["a"]["verified"]["files"] == ["a.txt"]
        assert project.git("status", "--porcelain") == "?? notes.md"

    def test_a_file_that_both_have_changed_is_committed_only_on_their_word(self, project):
        (project.root / "README.md").write_text("Half done.\n")
        project.script({"a": "echo More. >> README.md"})
        before = project.git("rev-parse", "main")
        (question,) = project.run({"id": "a", "workspace": "current"}, exit=3)["questions"]
        assert "uncommitted changes in README.md" in question["remedy"]
        assert project.git("rev-parse", "main") == before

        project.segue("deny", "a")
        project.segue("resume", "--no-wait")

        assert project.git("show", "main:README.md") == "Half done.\nMore."
