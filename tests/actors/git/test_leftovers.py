"""What set-up and checks leave is never the worker's, and what the worker does is never theirs."""

import os

import pytest

from segue.actors.protocol import repository as port
from support.git import commit, git, refusal, write

LITTER = "echo 1 >report.xml; mkdir -p gen src/__pycache__; echo 1 >gen/x; echo 1 >src/__pycache__/c.pyc"


@pytest.mark.parametrize("purpose", ["setup", "check"])
def test_leftovers_are_neither_blamed_nor_committed(project, purpose):
    work = project.workspace()
    project.run(work, LITTER, purpose)
    project.run(work, "echo 2 >report.xml", purpose)
    write(work, {"src/c.txt": "new\n", "gen/x": "the worker ran the tests too\n"})
    collected = project.collect(work, scope=("src",))
    assert (collected.files, collected.uncommitted) == (("src/c.txt",), ())


def test_leftovers_that_the_worker_swept_into_a_commit_are_taken_out(project):
    work = project.workspace()
    project.run(work, f"{LITTER}; echo 1 >>b.txt; echo 1 >src/lock", "setup")
    own = commit(work, {"src/c.txt": "new\n"})
    collected = project.collect(work, scope=("src",))
    assert (collected.files, collected.uncommitted) == (("src/c.txt", "src/lock"), ())
    assert git(work, "rev-parse", "HEAD^") == own
    assert (work / "b.txt").read_text() == "b\n1\n" and (work / "gen/x").exists()
    assert project.collect(work, scope=("src",)) == collected


def test_a_task_that_may_change_anything_keeps_no_new_leftover_but_a_lockfile(project):
    work = project.workspace()
    project.run(work, f"{LITTER}; echo 1 >package-lock.json", "setup")
    commit(work, {"src/c.txt": "new\n"})
    assert project.collect(work).files == ("package-lock.json", "src/c.txt")


def test_an_installation_that_the_worker_committed_leaves_the_history_too(project):
    work = project.workspace()
    project.run(work, "mkdir src/venv; for n in $(seq 150); do echo $n >src/venv/$n; done", "setup")
    subject = git(work, "log", "-1", "--format=%s", commit(work, {"src/c.txt": "new\n"}))
    assert project.collect(work, scope=("src",)).files == ("src/c.txt",)
    assert git(work, "log", "--format=%s", f"{project.base}..") == subject
    assert (work / "src/venv/150").exists()


def test_tidying_without_a_message_takes_litter_out_and_commits_no_work(project):
    work = project.workspace()
    project.run(work, LITTER, "setup")
    own = commit(work, {"src/c.txt": "new\n"})
    write(work, {"src/late.txt": "new\n"})
    assert project.collect(work, message=None, scope=("src",)).commit == own
    collected = project.collect(work, message=None, scope=("src",), tidy=True)
    assert (collected.files, collected.uncommitted) == (("src/c.txt",), ("src/late.txt",))


def test_the_workers_edit_of_a_leftover_is_the_workers(project):
    work = project.workspace()
    project.run(work, f"{LITTER}; echo 1 >>b.txt", "setup")
    edits = dict.fromkeys(("b.txt", "gen/new", "gen/x", "report.xml"), "work\n")
    write(work, edits)
    assert project.collect(work).files == tuple(edits)


def test_a_conflicted_lockfile_that_set_up_rebuilt_is_committed(project):
    work = project.workspace()
    project.run(work, "echo rebuilt >b.txt", "setup")
    project.run(work, "echo rebuilt >b.txt", "plain")
    assert project.collect(work, markers_in=("b.txt",)).files == ("b.txt",)


def test_a_check_neither_adopts_nor_undoes_uncommitted_work(project):
    work = project.workspace()
    write(work, {"a.txt": "work\n", "b.txt": None, "new": "work\n"})
    ran = project.run(work, "echo check >a.txt; echo check >b.txt; echo check >>new; rm -r src; git add -A")
    assert ran == port.Ran(0, changed=("a.txt", "b.txt", "src/c.txt"), head=project.base)
    assert project.collect(work).files == ("a.txt", "b.txt", "new")
    assert git(work, "show", "HEAD:a.txt") == "work"
    assert git(work, "show", git(work, "for-each-ref", "--format=%(refname):a.txt", port.SAVED)) == "check"


def test_a_check_that_commits_shows_in_its_head(project):
    work = project.workspace()
    ran = project.run(work, "git -c user.name=c -c user.email=c@example.com commit -q --allow-empty -m c")
    assert ran.head == git(work, "rev-parse", "HEAD") != project.base


def test_what_was_there_before_is_left_and_furnishing_again_takes_no_work(project):
    work = project.workspace()
    write(work, {"earlier": "", "b.txt": "earlier\n"})
    project.perform(work, port.Provision("second"))
    write(work, {"a.txt": "work\n"})
    project.perform(work, port.Provision("second"))
    assert project.collect(work).files == ("a.txt",)


@pytest.mark.parametrize("worker_commits", [False, True])
def test_copies_arrive_and_never_enter_the_history(project, worker_commits):
    write(
        project.root, {".env": "secret\n", "app/dev.log": "ignored\n", "other": "", "a.txt": "the user's\n"}
    )
    (project.root / ".env").chmod(0o600)
    work = project.workspace(copies=(".env", "**/*.log", "a.txt"))
    assert (work / ".env").read_text() == "secret\n" and os.stat(work / ".env").st_mode & 0o777 == 0o600
    assert (work / "app/dev.log").exists() and not (work / "other").exists()
    assert (work / "a.txt").read_text() == "a\n"
    write(work, {".env": "secret, edited\n", "b.txt": "work\n"})
    git(work, "add", "-Af")
    if worker_commits:
        commit(work, {})
    collected = project.collect(work)
    assert (collected.files, collected.uncommitted) == (("b.txt",), ())
    assert git(work, "log", "--format=%H", "--", ".env") == ""
    assert (work / ".env").read_text() == "secret, edited\n"


def test_a_check_that_cleans_the_checkout_breaks_nothing(project):
    work = project.workspace()
    assert project.run(work, "git clean -qfdx; echo x >>a.txt").changed == ("a.txt",)
    assert project.collect(work) == port.Collected(project.base, "task")


def test_a_damaged_ledger_names_the_way_out(project):
    work = project.workspace()
    write(project.root, {".git/worktrees/task/segue-ledger": "{"})
    assert "delete it" in refusal(project.collect(work))


@pytest.mark.parametrize("worker_commits", [False, True])
def test_copied_links_stay_links_and_never_enter_the_history(project, worker_commits):
    root, outside = project.root, project.folder / "outside"
    write(root, {"kit/real/tool": "tool\n", "uncopied": "mine\n"})
    write(outside, {"settings": "shared\n"})
    links = {  # As the user has it, and as the workspace should.
        "kit/folder": ("real", "real"),
        "kit/file": ("./folder/tool", "./folder/tool"),
        "kit/tracked": ("../a.txt", "../a.txt"),
        "kit/dangling": ("-not yet", "-not yet"),
        "kit/loop": ("loop", "loop"),
        "kit/absolute": (str(root / "kit/real"), "real"),
        "kit/roundabout": ("../../root/kit/real", "real"),
        "kit/program": (str(outside / "settings"), str(outside / "settings")),
        "data": ("../outside", str(outside)),
    }
    followed = {".env": ("../outside/settings", "shared\n"), "kit/alone": ("../uncopied", "mine\n")}
    for path, (target, _) in (links | followed).items():
        (root / path).symlink_to(target)
    work = project.workspace(copies=("kit", "data", ".env"))
    assert project.perform(work, port.Provision("task", ("kit", "data", ".env"))) == port.Done()
    for path, (_, target) in links.items():
        assert os.readlink(work / path) == target
    for path, (_, text) in followed.items():
        assert not (work / path).is_symlink() and (work / path).read_text() == text
    write(work, {"b.txt": "work\n"})
    git(work, "add", "-Af")
    if worker_commits:
        commit(work, {})
    collected = project.collect(work)
    assert (collected.files, collected.uncommitted, collected.hazards) == (("b.txt",), (), ())
    assert git(work, "log", "--format=%H", "--", "kit", "data", ".env") == ""
