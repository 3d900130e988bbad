import os

import pytest

from segue.actors.plan.patterns import literal
from segue.actors.protocol import repository as port
from support.git import commit, git, make_repository, write

ODD_NAMES = (
    "-rf",
    " two  words ",
    "app/[id]/page.tsx",
    'it\'s "$(x)" \\',
    "line\nbreak",
    "日本語.md",
    "*",
    ":(top)",
)


def test_odd_names_are_committed_and_matched_exactly(project):
    work = project.workspace()
    write(work, dict.fromkeys(ODD_NAMES, "new\n"))
    collected = project.collect(work, scope=tuple(map(literal, ODD_NAMES)), markers_in=ODD_NAMES)
    assert (collected.files, collected.uncommitted, collected.markers) == (tuple(sorted(ODD_NAMES)), (), ())
    assert project.run(work, 'for f in ./*; do echo x >>"$f"; done; :').changed == tuple(
        sorted({*ODD_NAMES, "a.txt", "b.txt"} - {"app/[id]/page.tsx"})
    )
    assert git(work, "status", "--porcelain") == ""


def test_a_name_that_is_not_utf8_can_conflict_and_be_repaired(project):
    name = os.fsdecode(b"caf\xe9")
    try:
        ours, theirs = (commit(project.workspace(side), {name: f"{side}\n"}) for side in "xy")
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    merged = project.perform(project.root, port.Merge(ours, (theirs,), "Merge"))
    assert merged.conflicts == ("caf\\xe9",)
    work = project.workspace("repair", merged.commit)
    bounds = {"start": merged.commit, "scope": (literal("caf\\xe9"),), "markers_in": merged.conflicts}
    assert project.collect(work, **bounds).markers == merged.conflicts
    write(work, {name: "both\n"})
    collected = project.collect(work, **bounds)
    assert (collected.files, collected.uncommitted, collected.markers) == (merged.conflicts, (), ())


def test_a_rename_counts_as_both_paths(project):
    work = project.workspace()
    git(work, "mv", "a.txt", "src/a.txt")
    assert project.collect(work, scope=("src",)) == port.Collected(
        project.base, "task", uncommitted=("a.txt", "src/a.txt")
    )
    assert project.collect(work).files == ("a.txt", "src/a.txt")


def test_every_kind_of_change_is_committed(project):
    work = project.workspace()
    write(work, {"src/c.txt": None, "a.txt": None, "forced.log": "", "meant": "x"})
    (work / "src").rmdir()
    write(work, {"src": "was a folder", "a.txt/inner": "was a file", "fixtures/node_modules/m.js": ""})
    (work / "b.txt").chmod(0o755)
    (work / "link").symlink_to("nowhere")
    git(work, "add", "-f", "forced.log")
    git(work, "add", "-N", "meant")
    assert len(project.collect(work).files) == 9
    assert git(work, "status", "--porcelain") == ""


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_index_flag_hides_no_edit(project, flag):
    work = project.workspace()
    git(work, "update-index", flag, "a.txt")
    write(work, {"a.txt": "weakened\n"})
    assert project.collect(work, protect=("a.txt",)).uncommitted == ("a.txt",)
    assert project.collect(work).files == ("a.txt",)


def test_a_sparse_checkout_is_not_a_deletion(project):
    work = project.workspace()
    git(work, "sparse-checkout", "set", "docs")
    write(work, {"a.txt": "new\n"})
    assert not (work / "src").exists()
    assert project.collect(work).files == ("a.txt",)


def test_a_stray_commit_can_be_undone(project):
    work = project.workspace()
    commit(work, {"a.txt": "stray\n", "src/c.txt": "wanted\n"})
    assert project.collect(work, scope=("src",)).files == ("a.txt", "src/c.txt")
    write(work, {"a.txt": "a\n"})
    assert project.collect(work, scope=("src",)).files == ("src/c.txt",)


def test_offenders_head_a_bounded_list(project):
    work = project.workspace()
    write(work, {f"src/{'long' * 50}{n}": "" for n in range(600)} | {"zz": ""})
    uncommitted = project.collect(work, scope=("src",)).uncommitted
    assert (uncommitted[0], len(uncommitted)) == ("zz", 500)
    assert len(project.collect(work).files) == 601


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_nothing_is_committed_half_way_through(project, command):
    commit(project.root, {"a.txt": "main\n"})
    work = project.workspace()
    commit(work, {"a.txt": "task\n"})
    git(work, command, "main", check=False)
    head = git(work, "rev-parse", "HEAD")
    collected = project.collect(work)
    assert (collected.unfinished, collected.commit) == (command, head)


def test_rewritten_history_and_another_branch_are_reported(project):
    work = project.workspace()
    git(work, "switch", "-qc", "other")
    git(work, "commit", "-q", "--amend", "-m", "Rewritten")
    write(work, {"new": ""})
    collected = project.collect(work, branch="task")
    assert (collected.branch, collected.descends, collected.uncommitted) == ("other", False, ("new",))


def test_a_nested_repository_is_reported_and_not_committed(project):
    work = project.workspace()
    make_repository(work / "inner")
    write(work, {"a.txt": "new\n"})
    collected = project.collect(work)
    assert (collected.files, collected.uncommitted) == ((), ("a.txt", "inner"))
    assert collected.hazards == (port.Hazard("repository", "inner"),)


def test_a_hook_that_refuses_is_quoted_and_nothing_is_lost(project):
    project.hook("pre-commit", "! grep -q bad a.txt || { echo 'lint: bad' >&2; exit 7; }")
    work = project.workspace()
    write(work, {"a.txt": "bad\n", "new": "kept\n"})
    assert project.collect(work) == port.Collected(
        project.base, "task", uncommitted=("a.txt", "new"), hook_output="lint: bad"
    )
    write(work, {"a.txt": "good\n"})
    assert project.collect(work).files == ("a.txt", "new")


@pytest.mark.parametrize(("ending", "told"), [("exit 1", True), ("exit 0", True), ("git add a.txt", False)])
def test_a_hook_that_rewrites(project, ending, told):
    project.hook("pre-commit", f"grep -q tidy a.txt && exit; echo tidy >a.txt; echo formatted; {ending}")
    work = project.workspace()
    write(work, {"a.txt": "messy\n"})
    collected = project.collect(work)
    assert (collected.hook_output, collected.uncommitted) == (
        ("formatted", ("a.txt",)) if told else (None, ())
    )
    assert git(work, "show", f"{project.collect(work).commit}:a.txt") == "tidy"


def test_a_hook_that_adds_everything_commits_no_leftover_or_copy(project):
    project.hook("pre-commit", "git add -A")
    write(project.root, {".env": "secret\n"})
    work = project.workspace(copies=(".env",))
    project.run(work, "echo x >litter; mkdir __pycache__; echo x >__pycache__/a.pyc", "setup")
    write(work, {"a.txt": "new\n"})
    assert project.collect(work).files == ("a.txt",)
    assert git(work, "log", "--format=%H", "--", ".env") == ""
