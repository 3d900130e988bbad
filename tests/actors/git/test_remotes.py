"""Content that lives elsewhere: remotes, submodules and LFS."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from segue.actors.protocol import repository as port
from support.git import commit, git, make_repository, refusal, write


def second_host(project):
    git(project.folder, "clone", "-q", "--bare", "root", "remote.git")
    git(project.root, "remote", "add", "origin", (project.folder / "remote.git").as_uri())
    git(project.folder, "clone", "-q", (project.folder / "remote.git").as_uri(), "clone")
    return project.folder / "clone"


def test_commits_cross_hosts_and_nothing_else_moves(project):
    clone = second_host(project)
    project.hook("pre-push", "exit 1")
    git(project.root, "config", "push.followTags", "true")
    head = commit(project.workspace(), {"new": ""})
    git(project.root, "tag", "-am", "Private", "private", head)
    refs = git(clone, "for-each-ref")
    for _ in range(2):
        assert project.perform(project.root, port.Push("origin", "task", head)) == port.Done()
    assert git(project.folder / "remote.git", "for-each-ref", "--format=%(refname:short)").split() == [
        "main",
        "task",
    ]
    assert "does not hold" in refusal(project.perform(clone, port.Fetch("origin", {head: "main"})))
    assert project.perform(clone, port.Fetch("origin", {head: "task"})) == port.Done()
    assert project.perform(clone, port.Resolve(head)) == port.Head(head, "main")
    assert git(clone, "for-each-ref") == refs
    shutil.rmtree(project.folder / "remote.git")
    assert project.perform(clone, port.Fetch("origin", {head: "task"})) == port.Done()


def test_a_network_that_is_away_is_not_a_refusal(project):
    git(
        project.root,
        "config",
        "core.sshCommand",
        "echo 'ssh: Could not resolve hostname far' >&2; exit 255 #",
    )
    refusal(project.perform(project.root, port.Push("far.invalid:shop", "task", project.base)), "unreachable")
    refusal(project.perform(project.root, port.Push("no-such-remote", "task", project.base)))


def test_a_wait_ends_when_a_branch_moves(project):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(
            project.perform, project.root, port.AwaitTips({"main": project.base, "x": ""}, 60_000)
        )
        with pytest.raises(TimeoutError):
            waiting.result(0.1)
        head = commit(project.root, {})
        assert waiting.result(30) == port.Tips({"main": head, "x": ""})


def test_submodules_are_filled_guarded_and_followed(project):
    make_repository(project.folder / "library")
    git(project.root, "submodule", "-q", "add", "../library", "vendor/a library")
    project.base = commit(project.root, {})
    config = (project.root / ".git/config").read_text()
    work = project.workspace()
    inner = work / "vendor/a library"
    assert (inner / "a.txt").read_text() == "a\n"
    assert (project.root / ".git/config").read_text() == config

    ran = project.run(work, "cd vendor/*; echo x >>a.txt; echo x >litter")
    assert ran.changed == ("vendor/a library",) and (inner / "a.txt").read_text() == "a\n"
    assert project.collect(work) == port.Collected(project.base, "task")
    write(inner, {"a.txt": "work\n"})
    assert project.collect(work).uncommitted == ("vendor/a library",)
    write(inner, {"a.txt": "a\n", "litter": None})

    commit(project.root / "vendor/a library", {"b.txt": "newer\n"})
    later = commit(project.root, {})
    assert project.perform(work, port.Advance(later)) == port.Head(later, "task")
    assert (inner / "b.txt").read_text() == "newer\n"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files_are_filled_committed_as_pointers_and_cross_hosts(project):
    clone = second_host(project)
    for root in (project.root, clone):
        git(root, "lfs", "install", "--local", "--skip-smudge", "--skip-repo")
    project.base = commit(project.root, {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old"})
    work = project.workspace()
    assert (work / "old.bin").read_text() == "old"
    write(work, {"new.bin": "new"})
    collected = project.collect(work)
    assert (collected.files, collected.uncommitted) == (("new.bin",), ())
    assert "oid sha256:" in git(work, "show", "HEAD:new.bin")

    far = project.folder / "far"
    for path, operation in [
        (work, port.Push("origin", "task", collected.commit)),
        (clone, port.Fetch("origin", {collected.commit: "task"})),
        (clone, port.Checkout(str(far), collected.commit)),
        (far, port.Provision("task")),
    ]:
        assert project.perform(path, operation) == port.Done()
    assert (far / "new.bin").read_text() == "new"


def test_a_shared_branch_only_moves_forward_and_what_others_push_is_seen(project):
    clone, workspace = second_host(project), project.workspace()
    first, second = (commit(workspace, {name: ""}) for name in ("first", "second"))

    def fetched(ours):
        return project.perform(project.root, port.FetchBranch("origin", "task", ours, since=first))

    def push(ours):
        return project.perform(project.root, port.Push("origin", "task", ours, force=False))

    git(project.root, "push", "-q", "origin", f"{first}:refs/heads/x/refs/heads/task")
    assert "has no branch task" in refusal(fetched(first))
    assert push(first) == port.Done()
    assert (fetched(first), fetched(second)) == (port.Fetched(first, "same"), port.Fetched(first, "behind"))
    git(clone, "pull", "-q", "origin", "task")
    theirs = commit(clone, {"theirs": ""})
    git(clone, "push", "-q", "origin", "HEAD:task")
    assert "rejected" in refusal(push(second))
    assert (fetched(first), fetched(second)) == (port.Fetched(theirs, "ahead"), port.Fetched(theirs, "apart"))
    git(clone, "push", "-qf", "origin", "origin/main:task")
    assert fetched(second).was_rewritten
    project.hook("pre-push", "echo Not this.; exit 1")
    assert "Not this." in refusal(push(second))


def test_a_submodules_commit_that_its_url_lacks_comes_from_the_users_clone(project, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    make_repository(project.folder / "library")
    git(project.root, "submodule", "-q", "add", "../library")
    commit(project.root / "library", {"b.txt": "not pushed\n"})

    work = project.workspace(start=commit(project.root, {}))

    assert (work / "library/b.txt").read_text() == "not pushed\n"
