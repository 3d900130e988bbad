"""Before a worktree is deleted, what exists only there is saved, or stops the deletion."""

import time

import pytest

from segue.actors.protocol import repository as port
from support.git import commit, files_in, git, make_repository, write

REFS = "refs/segue/run/task"


def handed_over(project, **options):
    work = project.workspace(**options)
    project.run(work, "mkdir -p build; echo x >build/generated.c; echo x >setup.log", "setup")
    project.perform(work, port.Put((port.InputFile(".segue/task/task.md", "Do it."),)))
    time.sleep(0.02)  # A file's time is that of the kernel's last tick.
    return work


def test_what_git_does_not_hold_is_moved_and_what_tools_made_is_not(project):
    start = commit(project.root, {".gitignore": "*.log\nbuild/\nlib/\n.env\n"})
    write(project.root, {".env": "A=1\n"})
    work = handed_over(project, start=start, copies=(".env",))
    own = {"build/parser.c": "source\n", "src/lib/ü -n.py": "source\n", ".segue/task/plan.md": "notes\n"}
    write(work, own | {"node_modules/m/index.js": "", "src/__pycache__/c.pyc": "", "a.txt": "new\n"})
    write(work, {"env/pyvenv.cfg": "", "env/bin/python": "", "env/.gitignore": "*"})
    time.sleep(0.02)
    project.collect(work, start=start)
    project.run(work, "sleep 0.02; echo x >build/out.o; echo theirs >made-during-the-check")
    own["made-during-the-check"] = "theirs\n"
    saved = project.folder / "saved"

    assert project.perform(work, port.Salvage(REFS)).files == tuple(sorted(own))
    assert (work / "build/parser.c").exists()
    assert project.perform(work, port.Salvage(REFS, str(saved))).files == tuple(sorted(own))
    assert {name: (saved / name).read_text() for name in own} == own
    assert project.perform(work, port.Salvage(REFS, str(saved))) == port.Salvaged()


def test_in_a_worktree_of_the_release_everything_untracked_is_saved(project):
    work = project.workspace()
    write(work, {"run.log": "x", ".segue/check-1.patch": "an edit"})
    assert project.perform(work, port.Salvage(REFS)).files == (".segue/check-1.patch", "run.log")


@pytest.mark.parametrize("folder", ["web", "deep/x.log"])
def test_a_repository_with_commits_of_its_own_stops_the_deletion(project, folder):
    work = handed_over(project)
    make_repository(work / folder)
    salvaged = project.perform(work, port.Salvage(REFS, str(project.folder / "saved")))
    assert salvaged.repositories == (folder,) and files_in(work / folder)


@pytest.mark.parametrize(
    "afterwards", [(), ("submodule", "-q", "update"), ("submodule", "deinit", "-f", "kit")]
)
def test_so_does_a_commit_in_a_submodule_even_when_it_was_left(project, afterwards):
    make_repository(project.folder / "kit")
    git(project.root, "submodule", "-q", "add", project.folder / "kit", "kit")
    work = handed_over(project, start=commit(project.root, {}))
    assert project.perform(work, port.Salvage(REFS)) == port.Salvaged()

    commit(work / "kit", {"a.txt": "fixed\n"})
    if afterwards:
        git(work, *afterwards)

    (found,) = project.perform(work, port.Salvage(REFS)).repositories
    assert found.endswith("kit")


def test_a_commit_on_no_branch_gets_a_ref(project):
    work = handed_over(project)
    git(work, "switch", "-q", "--detach")
    stray = commit(work, {"a.txt": "only here\n"})
    (foretold,) = project.perform(work, port.Salvage(REFS)).commits
    (saved,) = project.perform(work, port.Salvage(REFS, str(project.folder / "saved"))).commits
    assert foretold.ref == saved.ref
    assert git(project.root, "rev-parse", saved.ref) == stray
