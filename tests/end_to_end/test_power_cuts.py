"""Power cuts: on a real disk image where one can be mounted, and by damaging files by hand everywhere."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.disk import Disk
from support.endings import assert_completed
from support.git import REFTABLE
from support.project import WRITE_OWN_FILE, Project, eventually, tasks_of

COMMIT = f"{WRITE_OWN_FILE}; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Work"
FILES = {"README.md": "A project.", "a.txt": "a"}


@pytest.fixture
def disk(tmp_path_factory):
    if shutil.which("tmux") is None:
        pytest.skip("needs tmux")
    made = Disk(tmp_path_factory.mktemp("d").resolve())
    yield made
    made.unmount()


def on(disk):
    project = Project(disk.path)
    project.env["TMPDIR"] = str(disk.image.parent)
    return project


def start(disk, project, *tasks, **top):
    plan = project.plan(*tasks, **top)
    subprocess.run(("sync", "-f", disk.path), check=True)
    return project.start("run", plan)


def once(mark):
    """Lines that stop at this point the first time. The mark is not on the disk."""
    return f"if [ ! -e '{mark}' ]; then touch '{mark}'; sleep 120; fi"


def contents(project, commit):
    return {name: project.git("show", f"{commit}:{name}") for name in project.files_at(commit)}


def assert_resumes(project, files=FILES):
    result = project.json("resume", "--no-wait")
    assert_completed(result)
    assert contents(project, result["tasks"][-1]["commit"]) == files
    project.git("log", "--all")
    project.git("fsck", "--no-reflogs")
    return result


def test_a_disk_copied_just_after_completed_holds_the_commit(disk):
    """The next task's workspace is half filled at that moment, so none of its syncs has come yet."""
    project, mark = on(disk), disk.image.with_name("mark")
    project.commit({".gitattributes": "a.txt filter=slow\n"})
    project.git("config", "filter.slow.smudge", f"{once(mark)}; cat")
    project.script({"a": COMMIT})
    files = FILES | {".gitattributes": "a.txt filter=slow"}
    start(disk, project, "a", {"id": "b", "after": ["a"]})
    eventually(mark.exists)

    disk.cut_power()

    first = tasks_of(project.json("status", exit=None))["a"]
    assert first["status"] == "completed"
    assert contents(project, first["branch"]) == files
    project.git("log", "--all")
    assert tasks_of(assert_resumes(project, files | {"b.txt": "b"}))["a"]["commit"] == first["commit"]


@pytest.mark.skipif(REFTABLE, reason="git itself loses a reftable that was not synced")
def test_a_cut_after_an_agents_commit_that_was_not_synced(disk):
    project, mark = on(disk), disk.image.with_name("mark")
    project.script({"*": f"{COMMIT}; {once(mark)}"})
    start(disk, project, "a")
    eventually(mark.exists)

    disk.cut_power()

    assert_resumes(project)


def test_a_cut_between_a_report_and_its_commit_loses_no_content(disk):
    project, mark = on(disk), disk.image.with_name("mark")
    hook = project.root / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\n{once(mark)}\n")
    hook.chmod(0o755)
    start(disk, project, "a")
    eventually(mark.exists)

    disk.cut_power()

    assert_resumes(project)


@pytest.mark.parametrize("left", [0, 0.5])
def test_files_that_are_empty_or_cut_short_do_not_stall_resume(project, left):
    mark = project.folder / "mark"
    project.script({"*": f"{COMMIT}; {once(mark)}"})
    process = project.start("run", project.plan("a"))
    eventually(mark.exists)
    process.kill()
    project.close()
    git, (run,) = project.root / ".git", project.home.glob("runs/*")
    patterns = ("refs/heads/segue/*/a", "worktrees/a/index", "worktrees/a/segue-*", "worktrees/a/segue-*/*")
    commit = project.git("rev-parse", f"segue/{run.name}/a")
    damaged = [*run.glob("terminals/*/*"), *(path for each in patterns for path in git.glob(each))]
    for path in (*filter(Path.is_file, damaged), Path(git, "objects", commit[:2], commit[2:])):
        path.chmod(0o600)
        os.truncate(path, int(path.stat().st_size * left))

    assert_resumes(project)
