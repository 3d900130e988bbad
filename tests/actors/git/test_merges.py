import os
import shutil

import pytest

from segue.actors.protocol import repository as port
from support.git import commit, files_in, git, refusal, write

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture(params=["new git", "git before 2.38"])
def any_git(request, tmp_path, monkeypatch):
    if request.param != "new git":
        script = (
            f'#!/bin/sh\ncase " $* " in *" merge-tree "*) exit 129 ;; esac\nexec {shutil.which("git")} "$@"\n'
        )
        write(tmp_path, {"bin/git": script})
        (tmp_path / "bin/git").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def sides(project, *edits):
    base = commit(project.root, {"long.txt": LINES})
    made = []
    for files in edits:
        git(project.root, "switch", "-q", "--detach", base)
        made.append(commit(project.root, files))
    return made


def test_merges_follow_renames_and_stop_at_the_first_conflict(project, any_git):
    ours, clean, clashing, later = sides(
        project,
        {"long.txt": None, "moved.txt": LINES, "a.txt": "ours\n", "b.txt": "ours\n"},
        {"long.txt": LINES + "more\n"},
        {"a.txt": "theirs\n", "b.txt": "theirs\n"},
        {"later": ""},
    )
    merged = project.perform(project.root, port.Merge(ours, (clean, clashing, later), "Merge", ("b.txt",)))
    assert (merged.conflicts, merged.culprit) == (("a.txt", "b.txt"), clashing)
    files = files_in(project.workspace(start=merged.commit))
    assert (files["moved.txt"], files["b.txt"], "later" in files) == (LINES + "more\n", "ours\n", False)
    assert files["a.txt"].startswith("<<<<<<< ")


def test_a_file_against_a_folder_is_a_conflict(project, any_git):
    ours, theirs = sides(project, {"thing": "file\n"}, {"thing/inner": "folder\n"})
    merged = project.perform(project.root, port.Merge(ours, (theirs,), "Merge"))
    assert merged.culprit == theirs and merged.conflicts[0].startswith("thing")


def test_no_setting_or_hook_breaks_segues_own_commits(project):
    ours, theirs = sides(project, {"a.txt": "ours\n"}, {"b.txt": "theirs\n"})
    settings = (
        "user.useConfigOnly=true merge.ff=only pull.ff=only commit.gpgSign=true gpg.program=false "
        "merge.verifySignatures=true merge.autoStash=true color.ui=always diff.noprefix=true "
        "diff.external=false status.showUntrackedFiles=no commit.cleanup=strip core.autocrlf=true "
        "core.safecrlf=true branch.task.mergeOptions=--no-ff log.showSignature=true"
    )
    for setting in settings.split():
        git(project.root, "config", *setting.split("="))
    for name in ("pre-merge-commit", "post-checkout", "post-merge", "reference-transaction"):
        project.hook(name, "exit 1")
    work = project.workspace(start=ours)
    head = project.perform(work, port.Advance(theirs))
    assert git(work, "log", "-1", "--no-show-signature", "--format=%P %an") == f"{ours} {theirs} segue"
    write(work, {"new": "x\n"})
    assert project.collect(work, start=head.commit, message="#1 Work").files == ("new",)
    assert "+++ b/b.txt" in project.perform(work, port.Diff(ours, head.commit, 1000)).text


def test_the_users_identity_is_used_when_there_is_one(project):
    git(project.root, "config", "user.name", "Owner")
    git(project.root, "config", "user.email", "owner@example.com")
    work = project.workspace()
    write(work, {"new": ""})
    assert git(work, "log", "-1", "--format=%an", project.collect(work).commit) == "Owner"


def test_advance_keeps_uncommitted_work_or_changes_nothing(project):
    (theirs,) = sides(project, {"a.txt": "theirs\n", "new": "theirs\n"})
    work = project.workspace()
    write(work, {"new": "mine\n", "b.txt": "mine\n"})
    before = files_in(work)
    assert "new" in refusal(project.perform(work, port.Advance(theirs)))
    assert files_in(work) == before
    write(work, {"new": None})
    assert project.perform(work, port.Advance(theirs)) == port.Head(theirs, "task")
    assert git(work, "status", "--porcelain") == "M b.txt"


def test_advance_spares_an_ignored_file(project):
    write(project.root, {"notes.log": "theirs\n"})
    git(project.root, "add", "-f", "notes.log")
    theirs, work = commit(project.root, {}), project.workspace()
    write(work, {"notes.log": "mine\n"})
    assert "notes.log" in refusal(project.perform(work, port.Advance(theirs)))
    assert (work / "notes.log").read_text() == "mine\n"


def test_a_checkout_branches_off_with_its_files_unless_it_has_gone_elsewhere(project):
    start, other = sides(project, {"a.txt": "ours\n"}, {"b.txt": "theirs\n"})
    work = project.workspace(start=start)
    write(work, {"a.txt": "edited\n"})

    assert "no longer holds" in refusal(project.perform(work, port.BranchOff("next", other)))
    for _ in range(2):
        assert project.perform(work, port.BranchOff("next", start)) == port.Done()

    assert git(work, "branch", "--show-current") == "next"
    assert git(work, "rev-parse", "task", "next").split() == [start, start]
    assert (work / "a.txt").read_text() == "edited\n"
