"""What no verified commit may hold: links into the checkout, secrets, and gitlinks to nowhere."""

import os

import pytest

from segue.actors.protocol import repository as port
from support.git import commit, git, make_repository, write

KEY = "MadeUp1234567890abcdef"


def history(work, project):
    return git(work, "log", "-p", "--text", f"{project.base}..")


def kinds(hazards):
    return [(hazard.kind, hazard.path) for hazard in hazards]


@pytest.fixture
def work(project):
    write(project.root, {".env": f"API_KEY={KEY}\nMODE=development\n", "data/shop.db": "the only copy"})
    write(project.root, {".git/info/exclude": "data/\n"})
    return project.workspace(copies=(".env",))


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("target", ["{root}/data", "../root/data", "{root}/not/yet", "{work}/src", "/tmp"])
def test_a_link_that_would_harm_the_checkout_is_left_out(project, work, target, committed):
    name = "data" if target == "/tmp" else "kit"
    (work / name).symlink_to(target.format(root=project.root, work=work))
    (commit if committed else write)(work, {"a.txt": "new\n"})

    collected = project.collect(work)

    assert (collected.files, collected.uncommitted, collected.hook_output) == (("a.txt",), (), None)
    assert (kinds(collected.left_out), collected.hazards) == ([("link", name)], ())
    assert "120000" not in history(work, project) and (work / name).is_symlink()
    assert project.collect(work) == collected


@pytest.mark.parametrize("target", ["src/c.txt", "/dev/null", "../a-sibling"])
def test_other_links_are_work(project, work, target):
    (work / "link").symlink_to(target)
    assert project.collect(work).files == ("link",)


def test_a_link_in_the_place_of_a_tracked_file_goes_back_to_the_worker(project, work):
    (work / "a.txt").unlink()
    (work / "a.txt").symlink_to(project.root / "a.txt")
    collected = project.collect(work)
    assert (collected.commit, kinds(collected.hazards)) == (project.base, [("link", "a.txt")])


@pytest.mark.parametrize("name", [".env", "config/settings.py"])
def test_a_secret_that_was_removed_again_leaves_the_history_and_all_else_stays(project, work, name):
    first = commit(work, {".gitignore": ".env\n", "b.txt": "one\n"}, "First")
    write(work, {name: f"API_KEY={KEY}\n", "draft.txt": "an idea\n"})
    git(work, "add", "-f", name)
    commit(work, {}, "Second\n\nWith a body.")
    git(work, "rm", "-q", "--cached", name)
    commit(work, {"draft.txt": None} | ({} if name == ".env" else {name: "key = getenv()\n"}), "Third")
    before = git(work, "log", "--format=%an %ad %B")

    collected = project.collect(work)

    assert collected.hazards == () and KEY not in history(work, project)
    assert git(work, "log", "--format=%an %ad %B") == before
    assert git(work, "rev-parse", "HEAD~2") == first and git(work, "show", "HEAD~:draft.txt") == "an idea"
    assert git(work, "status", "--porcelain") == ""


def test_a_secret_on_a_merged_side_branch_or_in_a_message_leaves_too(project, work):
    write(work, {".gitignore": ".env\n"})
    git(work, "switch", "-qc", "side")
    commit(work, {"notes": KEY})
    commit(work, {"notes": "none\n"})
    git(work, "switch", "-q", "task")
    commit(work, {".gitignore": ".env\n", "b.txt": "new\n"}, f"Use {KEY} for now")
    git(work, "merge", "-q", "--no-edit", "side")

    assert project.collect(work).files == (".gitignore", "b.txt", "notes")
    assert KEY not in history(work, project) and "Use [masked] for now" in history(work, project)
    assert len(git(work, "log", "-1", "--format=%p").split()) == 2


@pytest.mark.parametrize("committed", [False, True])
def test_a_secret_under_another_name_goes_back_to_the_worker(project, work, committed):
    os.rename(work / ".env", work / "env.backup")
    if committed:
        commit(work, {})
    collected = project.collect(work)
    assert collected.hazards == (port.Hazard("secret", "env.backup", ".env"),)
    assert committed or collected.commit == project.base

    write(work, {"env.backup": "API_KEY=\nMODE=development\n"})

    assert project.collect(work).hazards == () and KEY not in history(work, project)


def test_a_binary_key_is_known_by_its_content(project):
    write(project.root, {"signing.p12": b"\x30\x82\xff\x00key"})
    work = project.workspace(copies=("signing.p12",))
    write(work, {"tests/fixture.bin": (work / "signing.p12").read_bytes()})
    assert kinds(project.collect(work).hazards) == [("secret", "tests/fixture.bin")]


def test_a_value_that_the_repository_holds_already_is_no_secret(project):
    start = commit(project.root, {".env.example": f"API_KEY={KEY}\n"})
    write(project.root, {".env": f"API_KEY={KEY}\n"})
    work = project.workspace(start=start, copies=(".env",))
    write(work, {"README": f"For tests, use {KEY}.\n"})
    assert project.collect(work, start=start).files == ("README",)


@pytest.mark.parametrize("cloned", [False, True])
def test_a_repository_inside_goes_back_until_its_files_are_added(project, cloned):
    work = project.workspace()
    if cloned:
        git(work, "clone", "-q", project.root, "web")
    else:
        make_repository(work / "web")
    assert kinds(project.collect(work).hazards) == [("repository", "web")]
    commit(work, {})
    assert kinds(project.collect(work).hazards) == [("repository", "web")]

    git(work, "rm", "-qr", "--cached", "--ignore-unmatch", "web")
    (work / "web/.git").rename(work / port.EXCHANGE / ".git")

    collected = project.collect(work)
    assert "web/a.txt" in collected.files and collected.hazards == ()
    assert "160000" not in history(work, project)


def test_a_submodules_commit_counts_once_its_remote_has_it(project):
    make_repository(project.folder / "kit")
    git(project.root, "submodule", "-q", "add", project.folder / "kit", "kit")
    start = commit(project.root, {})
    work = project.workspace(start=start)
    commit(work / "kit", {"a.txt": "fixed\n"})
    collected = project.collect(work, start=start)
    assert (collected.commit, kinds(collected.hazards)) == (start, [("repository", "kit")])

    git(work / "kit", "push", "-q", project.folder / "kit", "HEAD:refs/heads/fix")
    git(work / "kit", "remote", "set-url", "origin", project.folder / "kit")

    collected = project.collect(work, start=start)
    assert (collected.files, collected.hazards) == (("kit",), ())


def test_hooks_in_an_ignored_folder_run_in_a_workspace(project):
    write(
        project.root,
        {".husky/_/pre-commit": "#!/bin/sh\necho lint failed; exit 1\n", ".husky/_/.gitignore": "*"},
    )
    (project.root / ".husky/_/pre-commit").chmod(0o755)
    git(project.root, "config", "core.hooksPath", ".husky/_")
    work = project.workspace()
    write(work, {"a.txt": "new\n"})
    assert project.collect(work).hook_output == "lint failed"
