import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from segue.actors.protocol import layout
from segue.actors.protocol import repository as port
from support.git import Project, commit, files_in, git, refusal, running_processes, write


def whole_task(project, name):
    work = project.workspace(name)
    project.perform(work, port.Put((port.InputFile(".segue/prompt.md", name),)))
    write(work, {name: name})
    collected = project.collect(work, branch=name)
    assert collected.files == (name,)
    assert project.run(work, f"cat {name} .segue/prompt.md").output == name * 2
    assert project.perform(project.root, port.RemoveCheckout(str(work))) == port.Done()
    return collected.commit


@pytest.mark.slow
def test_two_runs_with_many_threads_do_not_mix(project, tmp_path):
    with running_processes(tmp_path / "other-registry") as processes, ThreadPoolExecutor(12) as pool:
        runs = project, project.other_run(processes)
        commits = list(pool.map(lambda number: whole_task(runs[number % 2], f"t{number}"), range(12)))
    assert [git(project.root, "rev-parse", f"t{number}") for number in range(12)] == commits
    assert len(git(project.root, "worktree", "list").splitlines()) == 1


def test_one_of_many_movers_wins(project, processes):
    commits = [commit(project.root, {"a.txt": str(number)}) for number in range(4)]
    git(project.root, "branch", "shared", project.base)

    def move(to):
        return project.other_run(processes).perform(project.root, port.MoveBranch("shared", to, project.base))

    with ThreadPoolExecutor(4) as pool:
        winners = [
            to for to, reply in zip(commits, pool.map(move, commits), strict=True) if reply == port.Done()
        ]
    assert winners == [git(project.root, "rev-parse", "shared")]


def test_the_users_checkout_is_untouched(tmp_path, processes, monkeypatch):
    project = Project(tmp_path / "it's a [folder] é", processes)
    write(project.root, {"a.txt": "staged\n"})
    git(project.root, "add", "a.txt")
    write(project.root, {"a.txt": "unstaged\n", "new": "untracked\n"})
    # As when segue is started from a git hook.
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))

    def state():
        own = [(project.root / ".git" / name).read_bytes() for name in ("HEAD", "index", "config")]
        return files_in(project.root), own, git(project.root, "rev-parse", "main")

    before = state()
    commits = whole_task(project, "x"), whole_task(project, "y")
    merged = project.perform(project.root, port.Merge(project.base, commits, "Merge"))
    assert "checked out" in refusal(
        project.perform(project.root, port.MoveBranch("main", merged.commit, project.base))
    )
    assert project.collect(project.root, message=None).uncommitted == ("a.txt", "new")
    assert state() == before


def test_what_segue_did_not_make_is_never_removed(project):
    work = project.workspace()
    write(project.folder, {"papers/thesis": "years of work", "task/draft": "hours of work"})
    for path in (project.folder / "papers", project.root, project.root / "src"):
        refusal(project.perform(project.root, port.RemoveCheckout(str(path))))
        refusal(project.perform(project.root, port.Checkout(str(path), project.base)))
    refusal(project.perform(project.root, port.Checkout(str(work), project.base)))
    assert (project.folder / "papers/thesis").exists() and (work / "draft").exists()
    assert git(project.root, "status", "--porcelain") == ""


def test_a_scratch_checkout_is_made_afresh(project):
    scratch = project.folder / "deep/er/scratch"
    for _ in range(2):
        assert project.perform(project.root, port.Checkout(str(scratch), project.base)) == port.Done()
        assert files_in(scratch) == files_in(project.root)
        write(scratch, {"old.log": "", "a.txt": ""})


def test_a_deleted_workspace_is_gone_and_comes_back_with_its_commits(project):
    work = project.workspace()
    head = commit(work, {"new": ""})
    shutil.rmtree(work)
    refusal(project.collect(work), "gone")
    refusal(project.run(work, "true", "plain"), "gone")
    assert project.perform(project.root, port.Checkout(str(work), project.base, "task")) == port.Done()
    assert project.collect(work).commit == head


def test_a_plain_folder_is_not_taken_for_the_repository_above_it(project):
    write(project.root, {"src/new": ""})
    refusal(project.collect(project.root / "src"), "gone")


@pytest.mark.parametrize(
    "operation",
    [
        port.Resolve("--all"),
        port.Resolve("nothing"),
        port.Resolve("a\0b"),
        port.MoveBranch("two words", "HEAD"),
        port.MoveBranch("main/below", "HEAD"),
        port.Checkout("relative", "HEAD"),
        port.Merge("HEAD", ("nothing",), "Merge"),
        port.Run("true", "plain", 1000, {"A B": ""}),
    ],
    ids=repr,
)
def test_bad_input_is_refused_in_words(project, operation):
    assert refusal(project.perform(project.root, operation))


def test_operations_in_order_stop_at_the_first_refusal(project):
    later = commit(project.root, {"a.txt": "later"})
    git(project.root, "branch", "taken", later)

    def open_on(branch):
        checkout = port.Checkout(str(project.folder / branch), project.base, branch)
        return project.perform(project.root, port.InOrder((port.MoveBranch(branch, project.base), checkout)))

    assert open_on("free") == open_on("free") == port.Done()
    assert git(project.folder / "free", "rev-parse", "HEAD") == project.base
    assert "taken is at" in refusal(open_on("taken"))
    assert not (project.folder / "taken").exists()


def test_an_earlier_runs_findings_in_the_users_workspace_are_not_taken_for_this_runs(project):
    def provision(run):
        project.perform(project.root, port.Provision("audit", save_under=f"refs/segue/{run}/audit"))

    provision("first")
    findings = project.root / layout.findings_file("audit")
    findings.write_text("Found in May.")
    provision("first")
    assert findings.exists()

    provision("second")

    assert not findings.exists()
    assert [each.read_text() for each in findings.parent.glob("*.old")] == ["Found in May."]
