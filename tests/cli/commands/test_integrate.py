import pytest

from segue.actors.operations.report.offers import current_summary
from segue.actors.operations.report.pull_request import BODY_BYTES_MAX, PullRequest, fitted
from segue.actors.operations.report.remote_address import for_gh
from segue.actors.store.folder import RunFolder
from segue.actors.store.trace_file import TraceReader
from segue.cli.commands.proposing import propose
from segue.simulator.world import facts
from support.endings import wait_for
from support.modelled import Modelled, put_on_path, segue
from support.project import WRITE_OWN_FILE, eventually
from support.world import plan_of

URL = "https://example.com/acme/shop/pull/7"
SECRET = "hunter2-correct-horse"
GH = f"""#!/bin/sh
echo "$@" >>"$HOME/gh.log"
case $2 in
  list) if [ -e "$HOME/body" ]; then echo '[{{"url": "{URL}"}}]'; else echo '[]'; fi ;;
  create) while [ "$1" != --body-file ]; do shift; done; cp "$2" "$HOME/body"; echo {URL} ;;
esac
"""


@pytest.mark.slow
def test_the_verified_commit_of_a_finished_run_becomes_one_pull_request(project):
    remote, gh = project.folder / "remote.git", project.folder / "bin/gh"
    gh.parent.mkdir()
    gh.write_text(GH)
    gh.chmod(0o755)
    project.env |= {"PATH": f"{gh.parent}:{project.env['PATH']}", "SHOP_API_TOKEN": SECRET}
    project.git("init", "-q", "--bare", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.git("push", "-q", "origin", "main")
    project.git("config", "push.followTags", "true")
    project.git("tag", "-am", "Private", "private")
    project.commit({"unpushed.txt": "Mine.\n"})
    project.script({"a": f'{WRITE_OWN_FILE}; echo "It is $SHOP_API_TOKEN, in $PWD/a.txt."'})
    result = project.run("a", "b", integrate={"checks": ["test ! -e bad.txt"]})
    project.git("switch", "-q", result["integration"]["branch"])
    project.commit({"bad.txt": "It fails the checks.\n"})
    project.git("switch", "-q", "main")

    def pushed():
        return project.git("for-each-ref", "--format=%(refname:short)", cwd=remote).split()

    unasked = project.segue("integrate", "--pr", exit=2).stderr
    assert "1 commit of yours" in unasked and "has moved. Only its verified commit" in unasked
    assert pushed() == ["main"]

    opened = project.json("integrate", "--pr", "--yes")
    branch = opened["integration"]["branch"]
    assert opened["pull_request"] == URL
    assert {"a.txt", "b.txt"} <= project.files_at(branch)
    assert pushed() == ["main", branch]
    body = (project.folder / "body").read_text()
    assert "It is " in body and SECRET not in body and ", in a.txt." in body
    assert str(project.folder) not in body
    assert project.git("rev-parse", branch, cwd=remote) == result["integration"]["commit"]

    assert project.json("integrate", "--pr")["pull_request"] == URL
    assert "push again without asking" in project.segue("integrate", "--pr", "--follow", exit=2).stderr
    assert project.json("status")["following"] is None
    (project.home / "runs" / result["run"] / "pull-request.json").unlink()
    assert project.json("integrate", "--pr", "--yes")["pull_request"] == URL
    (created,) = (line for line in (project.folder / "gh.log").read_text().splitlines() if "create" in line)
    assert f"--head {branch} --base main" in created

    reviewed = project.git(
        "commit-tree", "-p", branch, "-m", "A reviewer's", f"{branch}^{{tree}}", cwd=remote
    )
    project.git("update-ref", f"refs/heads/{branch}", reviewed, cwd=remote)
    (project.home / "runs" / result["run"] / "pull-request.json").unlink()
    assert "Pushing" in project.segue("integrate", "--pr", "--yes", exit=2).stderr
    assert project.git("rev-parse", branch, cwd=remote) == reviewed


def run_with_a_remote(project, monkeypatch):
    put_on_path(monkeypatch, project.folder, "gh", "exit 99")
    project.env["PATH"] = f"{project.folder / 'bin'}:{project.env['PATH']}"
    project.git("init", "-q", "--bare", str(project.folder / "remote.git"))
    project.git("remote", "add", "origin", str(project.folder / "remote.git"))
    project.git("push", "-q", "origin", "main")
    project.script()
    project.run("a")


@pytest.mark.slow
def test_the_target_is_where_the_run_started_whatever_is_checked_out_now(project, monkeypatch):
    run_with_a_remote(project, monkeypatch)
    project.git("switch", "-qc", "other")
    project.git("push", "-q", "origin", "other")

    assert "a pull request against main " in project.segue("integrate", "--pr", exit=2).stderr


@pytest.mark.slow
def test_unpushed_commits_that_the_work_is_brought_onto_are_pointed_out(project, monkeypatch):
    run_with_a_remote(project, monkeypatch)
    project.commit({"unpushed.txt": "Mine.\n"})

    assert "1 commit of yours" in project.segue("integrate", "--onto", "main", "--pr", exit=2).stderr


@pytest.mark.slow
def test_a_live_run_is_waited_for(project):
    go, said = project.folder / "go", project.folder / "said"
    project.script({"a": f"{wait_for(go)}; {WRITE_OWN_FILE}"})
    running = project.start("run", project.plan("a"))
    eventually(project.agent_log)

    with said.open("w") as file:
        integrating = project.start("integrate", stdout=file, stderr=file)
    eventually(lambda: "Waiting" in said.read_text())
    go.touch()

    assert (integrating.wait(60), running.wait(60)) == (0, 0)
    assert "a.txt" in project.files_at(f"segue/{project.traces()[0].parent.name}/integration")


def test_a_long_report_is_cut_between_lines_and_says_so():
    body = fitted("Überlänge\n" * 20_000, "shop-1234")
    assert BODY_BYTES_MAX - 20 < len(body) <= BODY_BYTES_MAX
    assert body.decode().startswith("*This report is cut short") and body.decode().endswith("Überlänge\n")


def test_a_branch_that_is_only_on_another_host_is_pushed_from_there(project, monkeypatch):
    plan = plan_of({"id": "a", "host": "north"}, integrate={"checks": ["test"]})
    modelled = Modelled(monkeypatch, project.folder, plan, root=str(project.root))
    folder = RunFolder.named(modelled.run())
    put_on_path(monkeypatch, project.folder, "gh", f"echo {URL}")
    project.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    ledger = TraceReader(folder.trace).fold()
    summary = current_summary(ledger, folder.trace, live=False)

    assert propose(PullRequest(folder, ledger, None), folder, summary, None, None, yes=True) == URL

    (pushed,) = (fact for fact in modelled.world.facts if isinstance(fact, facts.Pushed))
    assert (pushed.host, pushed.commit) == (modelled.world.fleet.find("north").id, summary.integration.commit)


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("git@work:acme/shop.git", "github.com/acme/shop"),
        ("work:acme/shop", "github.com/acme/shop"),
        ("ssh://git@work:443/acme/shop.git/", "github.com/acme/shop"),
        ("git@example.com:acme/shop.git", "example.com/acme/shop"),
        ("https://me:password@example.com/acme/shop.git", "https://example.com/acme/shop.git"),
    ],
)
def test_gh_is_given_the_host_behind_an_ssh_alias(url, repository, monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path, "ssh", '[ "$3" = work ] && echo hostname ssh.github.com || exit 255')

    assert for_gh(url) == repository


@pytest.mark.parametrize("flags", ["--follow", "--title x", "--pr --detach", "--pr --rounds 2"])
def test_a_flag_without_the_one_that_it_serves_is_refused(flags):
    assert "Add `--pr" in segue("integrate", *flags.split(), exit=2).stderr
