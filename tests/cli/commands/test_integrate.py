from segue.actors.operations.report.pull_request import BODY_BYTES_MAX, fitted
from support.endings import wait_for
from support.project import WRITE_OWN_FILE, eventually

URL = "https://example.com/acme/shop/pull/7"
SECRET = "hunter2-correct-horse"
GH = f"""#!/bin/sh
echo "$@" >>"$HOME/gh.log"
case $2 in
  list) if [ -e "$HOME/body" ]; then echo '[{{"url": "{URL}"}}]'; else echo '[]'; fi ;;
  create) while [ "$1" != --body-file ]; do shift; done; cp "$2" "$HOME/body"; echo {URL} ;;
esac
"""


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
    project.script({"a": f'echo "It is $SHOP_API_TOKEN." > "$SEGUE_FINDINGS"; {WRITE_OWN_FILE}'})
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
    assert "It is " in body and SECRET not in body and "(branch-failing)" in body
    assert project.git("rev-parse", branch, cwd=remote) == result["integration"]["commit"]

    assert project.json("integrate", "--pr")["pull_request"] == URL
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
