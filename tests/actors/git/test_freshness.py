"""When a workspace may stand for a fresh checkout of its commit, on real git."""

import subprocess
import time

import pytest

from segue.actors.protocol import repository as port
from support.git import Project, commit, files_in, git, refusal

FILES = {
    ".gitignore": "lib/\n.venv/\nnode_modules/\n*.log\n.env\n",
    "src/app.py": "app\n",
    "vendor/money.py": "money\n",
    "tests/test_app.py": "old\n",
    "package.json": '{"scripts": {"test": "node --test"}}',
}
SETUP = "mkdir -p .venv/site && cp vendor/*.py .venv/site/ && echo ready >setup.log"


@pytest.fixture
def project(tmp_path, processes):
    return Project(tmp_path, processes, FILES)


def differences_after(project, work, setup=(SETUP,)):
    path = project.workspace()
    for command in setup:
        assert project.run(path, command, "setup", note_reads=True).exit == 0
    assert project.perform(path, port.Put(())) == port.Done()
    time.sleep(0.02)  # The file system's clock ticks coarsely.
    subprocess.run(f"echo more >>src/app.py; {work}", shell=True, cwd=path, check=True)
    collected = project.collect(path)
    return project.perform(path, port.CompareWithCommit(project.base, collected.commit, setup))


@pytest.mark.parametrize("has_findings", [False, True])
def test_collecting_compares_too_unless_findings_are_to_be_kept_first(project, has_findings):
    path = project.workspace()
    project.run(path, SETUP, "setup", note_reads=True)
    project.perform(path, port.Put((port.InputFile(".segue/findings.md"),) * has_findings))
    subprocess.run("echo more >>vendor/money.py", shell=True, cwd=path, check=True)
    compare = port.CompareWithCommit(project.base, "", (SETUP,))

    work = project.perform(
        path, port.Collect(project.base, "Work", findings=".segue/findings.md", compare=compare)
    )

    alone = project.perform(path, port.CompareWithCommit(project.base, work.commit, (SETUP,)))
    assert alone.setup_inputs == ("vendor/money.py",)
    assert work.differences == (None if has_findings else alone)


def test_a_workspace_that_is_passed_on_was_set_up_before_the_earlier_tasks_work(project):
    path = project.workspace()
    project.run(path, SETUP, "setup", note_reads=True)
    project.perform(path, port.Put(()))
    first, second = commit(path, {"vendor/money.py": "cents\n"}), commit(path, {"src/app.py": "more\n"})

    found = project.perform(path, port.CompareWithCommit(first, second, (SETUP,)))

    assert found.setup_inputs == ("vendor/money.py",)


def test_a_tidy_worker_that_ran_the_tests_leaves_no_difference(project):
    caches = "mkdir src/__pycache__ .pytest_cache .venv/site/__pycache__; touch .venv/site/__pycache__/m.pyc"

    found = differences_after(project, f"{caches}; echo new >tests/test_new.py; echo notes >.segue/task/n.md")

    assert found.is_none, found
    assert set(found.set_up) == {".venv/", "setup.log"}


@pytest.mark.parametrize(
    ("work", "field", "named"),
    [
        ("mkdir src/lib; echo x >src/lib/util.py", "extra", "src/lib/util.py"),
        ("echo x >'src/-é x.log'", "extra", "src/-é x.log"),
        ("mkdir -p $(git rev-parse --git-path info); echo h.py >>$(git rev-parse --git-path info/exclude);"
         "echo x >h.py", "extra", "h.py"),
        ("echo x >>.venv/site/money.py; touch -t 200101010000 .venv/site/*", "extra", ".venv/site/money.py"),
        ("rm .venv/site/money.py", "extra", ".venv/"),
        ("mkdir out", "extra", "out/"),
        ("mkdir -p node_modules/a; touch node_modules/a/index.js", "extra", "node_modules/"),
        ("git config core.fileMode false; chmod +x tests/test_app.py", "extra", "tests/test_app.py"),
        ("rm setup.log", "gone", "setup.log"),
        ("echo x >>vendor/money.py", "setup_inputs", "vendor/money.py"),
        ("echo x >vendor/tax.py", "setup_inputs", "vendor/tax.py"),
        ("echo x >requirements.txt", "setup_inputs", "requirements.txt"),
    ],
)  # fmt: skip
def test_what_a_fresh_checkout_would_not_have_is_named(project, work, field, named):
    found = differences_after(project, work)

    assert getattr(found, field) == (named,), found
    assert not found.is_none


def test_a_scratch_checkout_of_a_sparse_repository_is_full(project, tmp_path):
    git(project.root, "sparse-checkout", "set", "src")

    # Before git 2.36, a new worktree does not inherit the patterns.
    assert differences_after(project, "git sparse-checkout set src", setup=()).sparse
    assert project.perform(project.root, port.Checkout(str(tmp_path / "s"), project.base)) == port.Done()
    assert files_in(tmp_path / "s") == FILES
    assert git(tmp_path / "s", "status", "--porcelain") == ""
    assert not (project.root / "tests").exists()


def test_installed_folders_are_told_from_source_and_can_be_borrowed(project, tmp_path):
    work = "mkdir -p node_modules/a src/lib; echo a >node_modules/a/index.js; echo x >src/lib/util.py"
    found, scratch = differences_after(project, work, setup=()), tmp_path / "scratch"
    project.perform(project.root, port.Checkout(str(scratch), project.base))

    for _ in range(2):
        assert project.perform(scratch, port.Borrow(str(tmp_path / "task"), found.installed)) == port.Done()

    assert files_in(scratch) == FILES | {"node_modules/a/index.js": "a\n"}
    assert found.manifests == ("package.json",)


def test_the_starting_tests_are_put_back_in_a_scratch_checkout_only(project, tmp_path):
    path, scratch = project.workspace(), tmp_path / "scratch"
    edits = {"tests/test_app.py": None, "tests/unit/test_ä.py": "old\n", "src/app.py": "new\n"}
    work = commit(path, edits | {"conftest.py": "skip\n", "package.json": FILES["package.json"] + "\n"})
    found = project.perform(path, port.FindJudges(project.base, work, ("pytest",)))
    project.perform(project.root, port.Checkout(str(scratch), work))
    restoring = port.Restore(project.base, (*found.paths, *found.added))

    assert found == port.Judges(("conftest.py", "tests/test_app.py"), ("tests/unit/test_ä.py",))
    assert "not a scratch checkout" in refusal(project.perform(path, restoring))
    for _ in range(2):
        assert project.perform(scratch, restoring) == port.Done()
    starting = FILES | {"src/app.py": "new\n", "package.json": FILES["package.json"] + "\n"}
    assert files_in(scratch) == starting
    assert project.perform(scratch, port.Restore(work, found.added)) == port.Done()
    assert files_in(scratch) == starting | {"tests/unit/test_ä.py": "old\n"}


def test_a_manifest_that_cannot_be_read_counts_as_a_runners_settings(project):
    work = commit(project.workspace(), {"package.json": '{"main": "src/app.js"}'.encode("utf-16")})

    found = project.perform(project.root, port.FindJudges(project.base, work))

    assert found == port.Judges(("package.json",))
