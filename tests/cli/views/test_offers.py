"""What the views say of a branch that has changed since it was verified, on real git."""

import asyncio
import shutil

import pytest

from segue.actors import read_trace
from segue.actors.operations.report.offers import _in_the_way
from segue.cli.views.page.render import html_report
from segue.cli.views.watch.app import WatchApp
from support.git import commit, git, make_repository, write
from support.page import Page
from support.played import as_own_run, invoke, plan_of, unattended
from support.project import WRITE_OWN_FILE


def commit_on(project, branch, files):
    project.git("switch", "-q", branch)
    project.commit(files)
    project.git("switch", "-q", "main")
    return project.git("rev-parse", branch)


def kinds(trace):
    return [warning.kind for warning in read_trace(trace).warnings]


def watched(trace):
    async def session():
        async with WatchApp(trace).run_test(size=(160, 24)) as pilot:
            await pilot.pause(0.1)
            return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())

    return asyncio.run(session())


@pytest.mark.slow
def test_every_view_offers_the_verified_commit_of_a_branch_that_has_moved_or_is_gone(project, tmp_path):
    result = project.run({"id": "a", "workspace": "one"}, {"id": "b", "workspace": "one"})
    task, trace = max(result["tasks"], key=lambda task: task["ended_ms"]), project.traces()[0]
    branch, verified = task["branch"], task["commit"]
    assert result["warnings"] == result["stale_branches"] == []
    assert invoke("status", trace).stdout.endswith(f"    git merge {branch}\n")

    project.git("commit", "-qm", "Late", "--allow-empty", cwd=task["path"])

    for text in (
        *(invoke(view, trace).stdout for view in ("status", "wait", "resume", "report")),
        Page(html_report(trace)).text,
        watched(trace),
    ):
        assert f"{branch} has moved" in text and verified[:12] in text and "git merge segue" not in text
    summary = read_trace(trace)
    (stale,) = summary.stale_branches
    assert (stale.state, stale.commit, stale.tip) == ("moved", verified, project.git("rev-parse", branch))
    assert [each.id for each in summary.tasks if each.warnings] == [task["id"]]
    assert not read_trace(shutil.copy(trace, tmp_path / "copy.jsonl")).warnings

    project.git("update-ref", "-d", f"refs/heads/{branch}")
    assert invoke("status", trace).stdout.endswith(
        f"is gone. Take the verified commit:\n    git merge {verified}\n"
    )

    project.root.rename(project.folder / "elsewhere")
    assert kinds(trace) == ["repository-gone"] and "git merge segue" not in invoke("status", trace).stdout


@pytest.mark.slow
def test_integrate_makes_the_branch_again_and_checks_what_a_person_added(project):
    result = project.run("a", "b", integrate={"checks": ["test ! -e bad.txt"]})
    branch, trace = result["integration"]["branch"], project.traces()[0]

    project.git("branch", "-D", branch)
    assert kinds(trace) == ["branch-gone"]
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("prune")
    assert read_trace(trace).stale_branches[0].state == "lost"
    assert project.json("integrate")["stale_branches"] == []
    assert {"a.txt", "b.txt"} <= project.files_at(branch)

    good = commit_on(project, branch, {"good.txt": "Mine.\n"})
    assert project.json("integrate")["integration"]["commit"] == good

    bad = commit_on(project, branch, {"bad.txt": "Mine.\n"})
    said = project.segue("integrate").stdout
    assert "(branch-failing)" in said and said.endswith(f"    git merge {good}\n")

    project.git("switch", "-q", branch)
    project.git("reset", "-q", "--soft", "main")
    project.git("commit", "-qm", "Squashed")
    squashed = project.git("rev-parse", branch)
    assert project.json("integrate", "--no-wait", exit=3)["questions"][0]["kind"] == "branch"
    assert project.git("rev-parse", "HEAD") == squashed != bad
    project.git("switch", "-q", "main")
    project.segue("resume", "--no-wait")
    assert project.git("rev-parse", branch) == good
    assert "_saved-" in project.git("branch", "--contains", squashed)


@pytest.mark.slow
def test_a_shared_branch_that_the_next_task_has_moved_is_marked_and_not_warned_of(project):
    project.script(
        {"b": f"{WRITE_OWN_FILE}; git add b.txt; git -c user.name=B -c user.email=b@example.com commit -qm B"}
    )

    result = project.run(
        {"id": "a", "workspace": "one"},
        {"id": "b", "workspace": "one", "after": "a", "review": "human"},
        exit=3,
    )

    (stale,) = result["stale_branches"]
    assert (stale["state"], stale["commit"], result["warnings"]) == (
        "moved",
        result["tasks"][0]["commit"],
        [],
    )


def test_a_branch_on_another_host_is_offered_by_its_commit(tmp_path):
    far = unattended(plan_of({"id": "a", "host": "studio"}, remote="origin"))
    trace = as_own_run(tmp_path, far)

    summary, said = read_trace(trace), invoke("status", trace).stdout

    assert [each.state for each in summary.stale_branches] == ["unknown"]
    assert f"on studio, verified at {summary.tasks[0].commit[:12]}" in said and "git merge" not in said


def test_no_merge_is_advised_that_would_overwrite_an_ignored_folder(project):
    project.commit({".gitignore": "data/\n"})
    write(project.root, {"data/only-copy.csv": "1\n"})
    project.script({"a": f"echo x > data; {WRITE_OWN_FILE}"})

    said = project.segue("run", project.plan("a"), "--no-wait").stdout

    assert "git merge" not in said and "Paths: data\n" in said and "Do not merge it yet" in said
    (project.root / "data").rename(project.folder / "data")
    assert "git merge segue/" in invoke("status", project.traces()[0]).stdout


@pytest.mark.parametrize(
    ("work", "mine", "in_the_way"),
    [
        ({"new": "x"}, {"new": "y"}, {"new"}),
        ({"new": "x"}, {"new/deep/file": "y"}, {"new"}),
        ({"new/deep/file": "x"}, {"new": "y"}, {"new"}),
        ({"new/file": "x"}, {"new/other": "y"}, set()),
        ({"n*": "x"}, {"new": "y"}, set()),
        ({"tracked/file": None, "tracked": "x"}, {}, set()),
        ({"tracked/file": None, "tracked": "x"}, {"tracked/mine": "y"}, {"tracked"}),
        ({"old": None, "old/file": "x"}, {}, set()),
        ({"new": "x"}, {"dropped": "y"}, set()),
        ({"dropped": "x"}, {"dropped": "y"}, {"dropped"}),
    ],
)
def test_what_is_in_the_way_of_a_merge(tmp_path, work, mine, in_the_way):
    make_repository(tmp_path, {"tracked/file": "1", "old": "1", "dropped": "1"})
    git(tmp_path, "switch", "-qc", "work")
    for path in (path for path, text in work.items() if text is None):
        git(tmp_path, "rm", "-q", path)
    offered = commit(tmp_path, {path: text for path, text in work.items() if text is not None})
    git(tmp_path, "switch", "-q", "main")
    git(tmp_path, "rm", "-q", "dropped")
    commit(tmp_path, {".gitignore": "new\ndropped\nmine\n"})
    write(tmp_path, mine)

    assert _in_the_way(str(tmp_path), offered) == in_the_way
