"""Each operation is killed half-way, and then repeated."""

import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from segue.actors.protocol import repository as port
from segue.actors.protocol.failure import Failure
from support.git import REFTABLE, commit, files_in, git, pids_in, refusal, running_processes, write


@pytest.fixture
def fuse(tmp_path, monkeypatch):
    """A file with a count. Most git calls lower it, and the one that finds 0 kills its whole script."""
    fuse = tmp_path / "fuse"
    script = f"""#!/bin/sh
case " $* " in *" ls-files "* | *" diff-tree "* | *" merge-base "* | *" var "*) reads=1 ;; esac
if [ -s {fuse} ] && [ ! "$reads" ]; then
  read -r left <{fuse}
  if [ "$left" = 0 ]; then : >{fuse}; kill -s KILL 0; fi
  echo $((left - 1)) >{fuse}
fi
exec {shutil.which("git")} "$@"
"""
    write(tmp_path, {"bin/git": script})
    (tmp_path / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return fuse


@pytest.mark.slow
def test_a_task_survives_a_kill_before_any_write(project, fuse):
    """Each repeat gets one call further, so each also starts from the wreck of the one before."""

    def stubbornly(path, operation):
        for calls in range(100):
            fuse.write_text(f"{calls}\n")
            reply = project.perform(path, operation)
            if fuse.read_text():
                fuse.write_text("")
                assert calls and not isinstance(reply, Failure), reply
                return reply
            refusal(reply, "unknown")
        raise AssertionError(operation)

    root, work = project.root, project.folder / "task"
    side, later = commit(project.workspace("side"), {"side": ""}), commit(root, {"b.txt": "later\n"})
    write(root, {".env": "secret\n"})
    stubbornly(root, port.MoveBranch("task", side))
    stubbornly(root, port.Checkout(str(work), side, "task"))
    stubbornly(work, port.Provision("task", (".env",)))
    start = stubbornly(work, port.Advance(later)).commit
    assert stubbornly(root, port.Merge(side, (later,), f"Merge {later[:12]}")).commit == start
    commit(work, {"a.txt": "work\n"})
    write(work, {"new": "work\n"})
    collected = stubbornly(work, port.Collect(start, "Work"))
    assert (collected.files, collected.uncommitted) == (("a.txt", "new"), ())
    assert stubbornly(work, port.Run("echo x >>b.txt; echo x >>litter", "check", 60_000)).changed == (
        "b.txt",
    )
    assert project.collect(work, start=start) == collected
    assert git(work, "status", "--porcelain").split() == ["??", ".env", "??", "litter"]


def kill_once_while_writing(project, name):
    """By a filter, which git runs after it has removed the old file and while it holds the index's lock."""
    mark = project.folder / "killed"
    write(project.root, {".git/info/attributes": f"{name} filter=fatal\n"})
    git(
        project.root,
        "config",
        "filter.fatal.smudge",
        f"[ -e {mark} ] || {{ : >{mark}; kill -s KILL 0; }}; cat",
    )


@pytest.mark.parametrize("branch", ["task", None])
def test_a_half_made_worktree_is_made_whole(project, branch):
    git(project.root, "branch", "task")
    kill_once_while_writing(project, "b.txt")
    operation = port.Checkout(str(project.folder / "task"), project.base, branch)
    refusal(project.perform(project.root, operation), "unknown")
    assert project.perform(project.root, operation) == port.Done()
    assert files_in(operation.path) == files_in(project.root)
    assert git(operation.path, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "written", [["locked"], ["locked", "gitdir"], ["locked", "gitdir", "HEAD", "commondir"]]
)
def test_a_half_registered_worktree_is_made_whole(project, written):
    work, entry = project.folder / "task", project.root / ".git/worktrees/task"
    git(project.root, "branch", "task")
    parts = {"locked": "initializing\n", "gitdir": f"{work}/.git\n", "HEAD": "0" * 40, "commondir": ""}
    write(entry, {name: parts[name] for name in written})
    write(work, {".git": f"gitdir: {entry}\n"} if "HEAD" in written else {})
    assert project.perform(project.root, port.Checkout(str(work), project.base, "task")) == port.Done()
    assert project.collect(work) == port.Collected(project.base, "task")


def test_a_half_removed_worktree_is_removed(project):
    work = project.workspace()
    (work / ".git").unlink()
    assert project.perform(project.root, port.RemoveCheckout(str(work))) == port.Done()
    assert not work.exists() and "task" not in git(project.root, "worktree", "list")


def test_half_an_advance_is_finished(project):
    work = project.workspace()
    later = commit(project.root, {"a.txt": "later\n", "b.txt": "later\n", "src/c.txt": None, "z": "later\n"})
    kill_once_while_writing(project, "b.txt")
    refusal(project.perform(work, port.Advance(later)), "unknown")
    assert project.perform(work, port.Advance(later)) == port.Head(later, "task")
    assert files_in(work) == files_in(project.root) and git(work, "status", "--porcelain") == ""


def lock_of(branch):
    return ".git/reftable/tables.list.lock" if REFTABLE else f".git/refs/heads/{branch}.lock"


def test_a_commit_killed_with_its_locks_held_is_made_once(project):
    work = project.workspace()
    write(work, {"a.txt": "work\n"})
    project.hook("reference-transaction", '[ "$1" = prepared ] || exit 0; rm "$0"; kill -s KILL 0')
    refusal(project.collect(work), "unknown")
    assert (project.root / lock_of("task")).exists()
    assert project.collect(work).files == ("a.txt",)
    assert git(work, "rev-parse", "HEAD^") == project.base


@pytest.mark.slow
def test_stale_locks_of_others_are_cleared(project):
    work = project.workspace()
    write(work, {"a.txt": "work\n"})
    write(project.root, {".git/worktrees/task/index.lock": "", lock_of("next"): ""})
    os.utime(project.root / ".git/worktrees/task/index.lock", (0, 0))
    collected = project.collect(work)
    assert collected.files == ("a.txt",)
    assert project.perform(project.root, port.MoveBranch("next", collected.commit)) == port.Done()


@pytest.mark.parametrize("how", ["interrupted", "killed"])
def test_a_check_cut_short_is_settled_by_the_next_operation(project, tmp_path, how):
    work = project.workspace()
    command = f"echo check >>a.txt; echo check >litter; echo $$ >{tmp_path}/pid; exec sleep 600"
    with running_processes(tmp_path / "earlier") as processes, ThreadPoolExecutor() as pool:
        running = pool.submit(project.other_run(processes).run, work, command)
        (pid,) = pids_in(tmp_path / "pid")
        if how == "killed":
            processes.stopped = True
            os.killpg(os.getpgid(pid), signal.SIGKILL)
        processes.stop()
        refusal(running.result(), "unknown")
    later = {"b.txt": "a person's\n", "new": "a person's\n"} if how == "interrupted" else {}
    write(work, later)
    for name in later:
        os.utime(work / name, (time.time() + 5,) * 2)
    collected = project.collect(work)
    assert (collected.files, collected.uncommitted) == (tuple(later), ())
    assert (work / "a.txt").read_text() == "a\n"
