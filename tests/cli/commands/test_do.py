import os
import shutil
import subprocess

import pytest

from segue.actors.errors import SegueError
from segue.actors.git.user_checkout import find_checkout
from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.operations.run import single_task
from segue.actors.store.folder import RunFolder
from support.project import SEGUE

OWN_AGENT = {"defaults": {"agent": "own"}, "agents": {"own": {"command": ["true"]}}}
PACKAGE = {"package.json": '{"scripts": {"test": "node t.js"}}', "package-lock.json": "{}"}


def task_for(project, text="Fix it", checks=(), files=()):
    return single_task.single_task(text, checks, files, OWN_AGENT, find_checkout(project.root))


def test_it_takes_what_init_finds_unless_told_otherwise(project):
    project.commit(PACKAGE)

    found, told = task_for(project).plan, task_for(project, checks=["a", "b"], files=["src/**"]).plan

    assert [each.run for each in (*found.tasks[0].setup, *found.tasks[0].checks)] == ["npm ci", "npm test"]
    assert found.permissions.everyday
    assert ([each.run for each in told.tasks[0].checks], told.tasks[0].files) == (["a", "b"], ("src/**",))
    assert (told.integration.checks, told.integrate) == (told.tasks[0].checks, False)


@pytest.mark.parametrize("text", ['"""{item}\\ \x1b[0m\nsecond line', "…", "直して", "x" * 500])
def test_the_saved_plan_is_the_one_that_runs(project, tmp_path, text):
    task = task_for(project, text, checks=["echo '{a}' \"$B\""])

    single_task.save(task, RunFolder(tmp_path))

    assert load_plan(tmp_path / "plan.toml") == task.plan
    assert task.plan.tasks[0].objective == text


def test_pip_stands_in_for_a_uv_that_is_not_installed(project, monkeypatch):
    project.commit({"pyproject.toml": '[project]\nname = "a"\n', "uv.lock": "", "test_a.py": ""})
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "uv" else which(name))

    assert task_for(project).plan.tasks[0].checks[0].run == ".venv/bin/python -m pytest"


def test_empty_text_is_refused(project):
    with pytest.raises(SegueError, match="empty"):
        task_for(project, " \n")


def test_run_and_do_point_to_each_other(project):
    assert "segue do 'fix the typo'" in project.segue("run", "fix the typo", exit=2).stderr
    assert "segue run " in project.segue("do", project.plan("a"), exit=2).stderr


@pytest.mark.slow
def test_it_ends_with_the_change_and_the_merge(project):
    project.commit({"Makefile": "test:\n\ttest -s change.txt\n"})

    done = project.segue("do", "Write the file", "--from", project.plan("unused"), "--no-wait")

    assert "make test" in done.stderr
    assert "1 file changed, 1 insertion(+), 0 deletions(-):\n  change.txt  +1 -0" in done.stdout
    git, *merge = done.stdout.splitlines()[-1].split()
    assert (git, merge[0]) == ("git", "merge")
    project.git(*merge)
    assert (project.root / "change.txt").read_text() == "change\n"


def test_a_flag_shows_no_type_in_the_help(project):
    shown = project.segue("hosts", "add", "--help").stdout
    assert "bool" not in shown and "<str>" not in shown.partition("Options")[0]


@pytest.mark.slow
@pytest.mark.parametrize(("check", "code"), [("true", 0), ("false", 1)])
def test_a_reader_that_leaves_does_not_change_the_exit_code(project, check, code):
    plan = project.plan({"id": "a", "checks": [check], "attempts": 1})
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"stdin": subprocess.DEVNULL, "stdout": writing, "stderr": writing}

    for words, expected in ((("run", plan), code), (("--help",), 0), (("log",), 0), (("run",), 2)):
        done = subprocess.run((*SEGUE, *words), cwd=project.root, env=project.env, timeout=120, **streams)
        assert done.returncode == expected, words
    os.close(writing)
