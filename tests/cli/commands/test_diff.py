import asyncio
import os
import pty
import shutil

import pytest
from msgspec.structs import replace

from segue.actors.errors import SegueError
from segue.actors.operations.report import changes
from segue.actors.store.trace_file import TraceReader
from segue.cli.views.page import changes as page_changes
from segue.cli.views.page.render import html_report
from segue.cli.views.watch.app import WatchApp
from support.page import Page
from support.played import invoke, lied, saved
from support.project import Project, tasks_of

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
KEY_ROW = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
HIDING = f"""
echo '* -diff' >.gitattributes
printf '%s\\n' '<script>alert(1)</script> [bold]x' 'token = "{TOKEN}"' '-- a/not-a-heading' >a.txt
printf 'in\\033[8mvisible\\n' >>a.txt
printf '%s\\n' '-----BEGIN PRIVATE KEY-----' {KEY_ROW} '-----END PRIVATE KEY-----' 'after the key' >>a.txt
printf '\\000' >'<b>.bin'
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Not integrated. The checkout has the attributes that hide every diff, as it would after a merge."""
    if shutil.which("tmux") is None:
        pytest.skip("needs tmux")
    project = Project(tmp_path_factory.mktemp("p").resolve())
    project.script({"a": HIDING, "long": "seq 5000 >long.txt", "wrong": "echo wrong >wrong.txt"})
    wrong = {"id": "wrong", "checks": "false", "attempts": 1}
    hiding = {"id": "a", "allow": {"tokens": True}}
    project.result = project.run(hiding, "long", wrong, {"id": "later", "after": "wrong"}, exit=1)
    project.commit({".gitattributes": "* -diff\n"})
    yield project
    project.close()


@pytest.mark.slow
def test_a_tasks_diff_is_gits_own_and_no_attribute_hides_it(ran):
    a = tasks_of(ran.result)["a"]

    shown = ran.segue("diff", "a")

    assert a["start"] == ran.result["base"]
    assert "+<script>" not in ran.git("diff", a["start"], a["commit"])
    assert "\n+<script>" in shown.stdout
    assert "long.txt" not in shown.stdout
    assert "3 files changed, 9 insertions(+)" in ran.segue("diff", "a", "--stat").stdout


def test_work_that_is_not_accepted_or_not_begun_says_so(ran):
    failed = ran.segue("diff", "wrong")

    assert "+wrong" in failed.stdout
    assert "not completed" in failed.stderr
    assert tasks_of(ran.result)["later"]["start"] is None
    assert "has no commit" in ran.segue("diff", "later", exit=2).stderr
    assert "Did you mean long?" in ran.segue("diff", "lonk", exit=2).stderr


@pytest.mark.parametrize("words", [("a",), ()])
def test_a_terminal_gets_the_users_pager_once_with_colours(ran, words, tmp_path):
    ours, theirs = pty.openpty()
    env = ran.env | {"TERM": "xterm", "GIT_PAGER": f"echo begun >>{tmp_path}/paged; cat >>{tmp_path}/paged"}

    assert ran.start("diff", *words, stdout=theirs, env=env).wait() == 0

    os.close(ours)
    os.close(theirs)
    paged = (tmp_path / "paged").read_text()
    assert paged.count("begun") == 1
    assert "\x1b[32m<script>" in paged
    assert ("Task long\n" in paged) == (not words)
    assert "wrong.txt" not in paged


def test_the_page_shows_diffs_as_text_masked_and_bounded(ran, monkeypatch):
    [trace] = ran.traces()

    page = Page(html_report(trace))

    for words in ("+<script>alert(1)</script>", "+-- a/not-a-heading", r"in\x1b[8mvisible", "+after the key"):
        assert words in page.text
    assert "<b>.bin" in page.text
    assert page.tags["script"] == 2
    assert TOKEN not in page.source
    assert KEY_ROW not in page.source
    assert "+5000 −0" in page.text
    assert ("+1900" in page.text, "+2100" in page.text) == (True, False)
    assert "For all of it: segue diff long --run" in page.text
    monkeypatch.setattr(page_changes, "PAGE_BYTES_MAX", 1)
    assert "For the diff: segue diff long" in Page(html_report(trace)).text


def test_watch_counts_lines_and_shows_a_diff(ran):
    async def session():
        async with WatchApp(ran.traces()[0]).run_test(size=(100, 40)) as pilot:

            async def sees(words):
                async with asyncio.timeout(60):
                    while True:
                        strips = pilot.app.screen._compositor.render_strips()
                        if words in (text := "\n".join(strip.text for strip in strips)):
                            return text
                        await asyncio.sleep(0.02)

            await sees("+5000 −0")
            await pilot.press("pageup", "c")
            return await sees("+<script>alert(1)</script> [bold]x")

    text = asyncio.run(session())

    assert "3 files +9 −0" in text
    assert TOKEN not in text


def test_a_commit_on_another_host_is_named_until_the_remote_has_it(ran, tmp_path, capfd):
    remote = tmp_path / "remote"
    ran.git("clone", "-q", str(ran.root), str(remote))
    (remote / "far.txt").write_text("from afar\n")
    ran.git("add", "-A", cwd=remote)
    ran.git("commit", "-qm", "Far", cwd=remote)
    [trace] = ran.traces()
    ledger = TraceReader(trace).fold()
    worker = ledger.workers["a"]
    worker.job = replace(worker.job, remote=str(remote), publish=True)
    change = changes.Change(ran.result["base"], ran.git("rev-parse", "HEAD", cwd=remote), "studio", "a")
    source, refs = changes.Changes(ledger, trace), ran.git("for-each-ref")

    with pytest.raises(SegueError, match=r"on host studio.*\nThere, run: git -C \S+ diff \w+ \w+"):
        source.page([change], [""], stat=False)
    ran.git("branch", tasks_of(ran.result)["a"]["branch"], cwd=remote)
    source.page([change], [""], stat=False)

    assert "+from afar" in capfd.readouterr().out
    assert ran.git("for-each-ref") == refs


@pytest.mark.slow
def test_the_runs_diff_is_the_integration_until_its_commits_or_repository_go(project):
    run = project.run("a", "b", integrate={})
    project.commit({"later.txt": "Not the run's.\n"})
    project.segue("integrate", "--onto", "main")
    assert "2 files changed" in project.segue("diff", "--stat").stdout

    project.segue("clean", "--workspaces", "--yes")
    for ref in project.git("for-each-ref", "--format=%(refname)").split():
        if "segue" in ref:
            project.git("update-ref", "-d", ref)
    project.git("gc", "-q", "--prune=now")
    assert "no longer has the commit" in project.segue("diff", "a", exit=2).stderr

    project.root.rename(project.folder / "moved")
    gone = project.segue("diff", "--run", run["run"], cwd=project.folder, exit=2)
    assert "no longer at" in gone.stderr
    assert "No diff. The run's repository is no longer" in Page(html_report(project.traces()[0])).text


def test_a_simulated_run_has_no_diff(tmp_path):
    with pytest.raises(SegueError, match="simulated run has no repository"):
        invoke("diff", "--run", saved(tmp_path, lied()))
