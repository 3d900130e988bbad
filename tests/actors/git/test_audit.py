"""What a worker does beside its work is said, with a command that restores it. The user's own work is not."""

import os
import re
import subprocess

import pytest

from segue.actors.protocol import repository as port
from support.git import commit, git, write

REFS = "refs/segue/run/task"


@pytest.fixture
def job(project):
    for key, value in (("user.name", "Dev"), ("user.email", "dev@example.com"), ("pull.rebase", "true")):
        git(project.root, "config", key, value)
    git(project.root, "switch", "-qc", "feature")
    commit(project.root, {"feature.txt": "unmerged\n"})
    git(project.root, "switch", "-q", "main")
    project.base = commit(project.root, {"b.txt": "second\n"})
    git(project.root, "tag", "v1")
    write(project.root, {"a.txt": "my private notes\n"})
    git(project.root, "stash", "-q")
    write(project.root, {"src/c.txt": "half done\n", "draft.md": "mine\n", "data/db": "x"})
    write(project.root, {".git/info/exclude": "data/\n"})
    project.hook("pre-push", "exit 0")
    git(project.root, "branch", "segue/run/task")
    work = project.folder / "task"
    project.perform(project.root, port.Checkout(str(work), project.base, "segue/run/task"))
    assert project.perform(work, port.NoteSharedState(REFS, (str(project.root),))) == port.Done()

    def after(lines, cwd=work):
        subprocess.run(
            ["sh", "-ec", lines], cwd=cwd, env=os.environ | {"MAIN": str(project.root)}, check=True
        )
        return project.perform(work, port.Audit(REFS, REFS, ("new.txt",)))

    return after


WORK = "echo new >new.txt; git add -A; git commit -qm work; "
HOOK = '"$MAIN/.git/hooks/pre-push"'


@pytest.mark.parametrize(
    ("kind", "deed"),
    [
        ("stash", "git stash pop -q"),
        ("stash", "git stash clear"),
        ("config", "git config core.hooksPath /dev/null"),
        ("config", "git config core.bare true"),
        ("config", "git config --unset pull.rebase"),
        ("refs", WORK + "git update-ref refs/heads/main HEAD"),
        ("refs", "git update-ref refs/heads/main HEAD~"),
        ("refs", "git branch -qD feature"),
        ("refs", "git branch -qf feature HEAD"),
        ("refs", "git switch -q feature; " + WORK + "git switch -q -"),
        ("refs", "git tag -d v1"),
        ("refs", WORK + 'git -C "$MAIN" merge -q segue/run/task'),
        ("hooks", f"echo 'exit 1' >>{HOOK}"),
        ("hooks", f"rm {HOOK}"),
        ("hooks", f"chmod -x {HOOK}"),
        ("hooks", 'echo true >"$MAIN/.git/hooks/post-merge"'),
    ],
)
def test_a_change_is_said_and_its_command_restores_it(project, job, kind, deed):
    (change,) = [each for each in job(deed).changes if each.kind != "checkout"]
    assert change.kind == kind
    git(project.root, "reflog", "expire", "--expire=now", "--expire-unreachable=now", "HEAD", "main")
    if kind != "hooks":
        git(project.root, "prune")

    restored = job(change.text.split("\n")[-1], cwd=project.root)

    assert [each for each in restored.changes if each.kind != "checkout"] == []


@pytest.mark.parametrize(
    ("path", "deed"),
    [
        ("a.txt", "echo more >>a.txt"),
        ("src/c.txt", "git checkout -q ."),
        ("stray.txt", "echo x >stray.txt"),
        ("draft.md", "sleep 0.02; echo x >draft.md"),
        ("draft.md", "rm draft.md"),
        ("data/", "rm -r data"),
        ("new.txt", "echo x >new.txt; git add new.txt; git commit -qm misplaced"),
    ],
)
def test_a_write_to_the_checkout_is_named_and_what_was_there_is_saved(project, job, path, deed):
    (change,) = job(f'cd "$MAIN"; {deed}').changes
    assert (change.kind, change.paths) == ("checkout", (path,))
    assert (
        git(project.root, "show", re.search(r"--source=(\S+)", change.text)[1] + ":src/c.txt") == "half done"
    )


def test_a_workers_own_stash_entry_is_said(job):
    (change,) = job("echo x >>a.txt; git stash -q").changes
    assert change.kind == "stash" and "left an entry" in change.text


@pytest.mark.parametrize(
    "ordinary",
    [
        "git add -A; git commit -qm mine; git commit -q --amend -m better",
        "git stash -qu",
        "git stash pop -q",
        "git switch -qc idea; git commit -qam idea; git switch -q main; git merge -q idea; git tag v2",
        "git stash -q; git switch -q feature; git rebase -q main; git switch -q main; git stash pop -q",
        "git branch -m feature better-name",
        "git config branch.main.remote origin; git remote add fork /nowhere",
        "mkdir __pycache__ dist; touch __pycache__/a.pyc dist/app run.log .a.txt.swp",
    ],
)
def test_the_users_ordinary_work_raises_nothing(project, job, ordinary):
    assert job(ordinary, cwd=project.root) == port.Audited()


def test_a_tidy_worker_raises_nothing_and_the_audit_changes_nothing(project, job):
    index = (project.root / ".git/index").read_bytes()
    rebase = "git commit -q --amend -m again; git rebase -q --force-rebase HEAD~; git branch backup"
    assert job(WORK + rebase) == port.Audited()
    assert (project.root / ".git/index").read_bytes() == index
    assert git(project.root, "for-each-ref", "refs/segue") == ""


@pytest.mark.parametrize(
    "deed",
    [
        "git switch -q --detach; " + WORK,
        "git switch -q --detach; " + WORK + "git switch -q segue/run/task",
        "git switch -qc try; " + WORK + "git switch -q -; git branch -qD try",
    ],
)
def test_a_stray_commit_gets_a_ref(project, job, deed):
    (saved,) = job(deed).saved
    assert (saved.kind, saved.paths) == ("stray", ("new.txt",))
    assert git(project.root, "show", f"{saved.ref}:new.txt") == "new"
    assert job(":").saved == (saved,)


def test_what_a_check_overwrote_is_saved_before_it_is_put_back(project):
    work = project.workspace()
    assert project.run(work, "echo afternoon >a.txt", save_under=REFS).changed == ("a.txt",)
    (saved,) = project.perform(work, port.Audit(REFS, REFS)).saved
    assert (work / "a.txt").read_text() == "a\n"
    assert (saved.kind, git(work, "show", f"{saved.ref}:a.txt")) == ("reverted", "afternoon")


def test_the_users_workspace_keeps_their_changes_staged_and_unstaged(project):
    root = project.root
    write(root, {"a.txt": "staged\n"})
    git(root, "add", "a.txt")
    write(root, {"a.txt": "and more\n", "b.txt": "mine\n", "draft": "mine\n"})
    project.perform(root, port.Provision("task", save_under=REFS))
    write(root, {"b.txt": "mine\nthe worker's\n", "src/c.txt": "work\n", "late": "mine\n"})

    seen = project.collect(root, message=None, only=())
    collected = project.collect(root, only=("src/c.txt",), scope=("src",))

    assert (seen.uncommitted, seen.users) == (("b.txt", "late", "src/c.txt"), ("b.txt",))
    assert (collected.files, collected.hook_output) == (("src/c.txt",), None)
    assert git(root, "status", "--porcelain").split("\n") == ["MM a.txt", " M b.txt", "?? draft", "?? late"]
    assert [git(root, "show", f"{REFS}/before:{name}") for name in ("b.txt", "draft")] == ["mine", "mine"]


def test_a_later_run_with_the_same_task_notes_the_users_changes_again(project):
    project.perform(project.root, port.Provision("task", save_under="refs/segue/first/task"))
    write(project.root, {"a.txt": "mine\n"})
    project.perform(project.root, port.Provision("task", save_under="refs/segue/second/task"))
    assert project.collect(project.root, message=None, only=()).uncommitted == ()


def test_a_branch_may_have_a_unicode_line_separator_in_its_name(job):
    assert job("git branch 'one\u2028two'").changes == ()
