import stat

import pytest

from support.endings import assert_completed
from support.project import WRITE_OWN_FILE

FROM_WORKER = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
FROM_CHECK = "sk-ant-api03-" + "Zx9Yw8Vu7T" * 4
FROM_COPY = "plain-looking-words-4711"
FROM_ENVIRONMENT = "other-plain-words-0815"


def test_secrets_reach_no_trace_and_no_report_and_run_files_are_private(project):
    project.commit({".gitignore": ".env\n"})
    (project.root / ".env").write_text(f"DATABASE_PASSWORD={FROM_COPY}\n")
    (project.folder / "key").write_text(FROM_CHECK)
    project.env["DEPLOY_TOKEN"] = FROM_ENVIRONMENT
    leak = f'echo "using {FROM_WORKER} $DEPLOY_TOKEN $(cut -d= -f2 .env)"'
    project.script(
        {
            "reads": f'{leak} | tee "$SEGUE_FINDINGS"',
            "edits": [f"echo wrong > edits.txt; {leak}", WRITE_OWN_FILE],
        }
    )
    check = 'cat "$HOME/key"; echo; cut -d= -f2 .env; echo "$DEPLOY_TOKEN"; grep -q edits edits.txt'

    result = project.run(
        {"id": "reads", "read_only": True},
        {"id": "edits", "after": ["reads"], "checks": [check]},
        copy=[".env"],
    )

    assert_completed(result, attempts={"edits": 2})
    assert result["tasks"][0]["claimed"]["summary"] == "using [masked] [masked] [masked]"
    (trace,) = project.traces()
    page = project.folder / "report.html"
    project.segue("report", "--html", page)
    reports = [project.segue("report", *words).stdout for words in ((), ("--json",))]
    for text in (trace.read_text(), page.read_text(), *reports):
        assert "[masked]" in text.replace("\\", "")
        assert not [leak for leak in (FROM_WORKER, FROM_CHECK, FROM_COPY, FROM_ENVIRONMENT) if leak in text]
    workspaces = {task["path"] for task in result["tasks"]}
    for path in (project.home, trace.parent, *trace.parent.rglob("*")):
        if not any(map(path.is_relative_to, workspaces)) and (path.is_file() or path in trace.parents):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


@pytest.mark.slow
def test_copies_and_their_secrets_come_from_the_worktree_that_segue_starts_in(project):
    project.commit({".gitignore": ".env\n"})
    (project.root / ".env").write_text("PLACE=main\n")
    project.git("worktree", "add", "-q", "../feature")
    project.root = project.folder / "feature"
    (project.root / "app").mkdir()
    (project.root / "app/.env").write_text(f"DATABASE_PASSWORD={FROM_COPY}\n")
    # The copy is gone by the time segue looks, so only its source tells what the secret was.
    project.script({"a": ["cut -d= -f2 app/.env | tee a.txt; : > app/.env", WRITE_OWN_FILE]})

    result = project.run({"id": "a", "checks": ["test -f app/.env -a ! -e .env"]}, copy=["**/.env"])

    assert_completed(result, attempts={"a": 2})
    assert FROM_COPY not in project.traces()[0].read_text()
    assert FROM_COPY not in project.git("log", "-p", result["tasks"][0]["commit"])


@pytest.mark.slow
def test_a_secret_in_a_persons_answer_is_not_told_again(project):
    project.env["DEPLOY_TOKEN"] = FROM_ENVIRONMENT
    project.script({"a": "echo BLOCKED Which token?"})
    project.run("a", exit=3)
    project.segue("answer", "a", f"Use {FROM_ENVIRONMENT} here")
    assert "Use [masked] here" in project.segue("replay").stdout
