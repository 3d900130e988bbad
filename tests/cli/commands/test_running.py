import json
import os
import signal
import subprocess
import sys

import pytest

from support.project import WRITE_OWN_FILE, eventually, tasks_of

UNTIL_GO = f'until [ -e "$HOME/go" ]; do sleep 0.1; done; {WRITE_OWN_FILE}'


@pytest.mark.slow
def test_a_few_tasks_run_first_and_the_rest_follow_in_the_same_run(project):
    project.script({"b": ["echo wrong > wrong.txt", f"rm wrong.txt; {WRITE_OWN_FILE}"]})
    checked = {"id": "b", "checks": ["test -f b.txt"], "timeout": "59s"}
    plan = project.plan("a", checked, {"id": "c", "after": ["a", "b"]})

    first = project.segue("run", plan, "--only", "a", "b")

    (run,) = (trace.parent.name for trace in project.traces())
    assert "Warning: The timeout" in first.stderr
    assert "b: attempt 1 failed: The check `test -f b.txt` exited 1." in first.stderr
    assert "a: completed: unchecked" in first.stderr and "b: completed: 1 check passed" in first.stderr
    assert "\x1b" not in first.stdout + first.stderr
    assert f"segue integrate {run}" in first.stdout
    assert f"segue resume {run} --plan {plan}" in first.stderr

    rest = project.segue("resume", "--plan", plan)
    trace = project.traces()[0].read_bytes()
    again = project.segue("resume")

    assert f"git merge segue/{run}/c" in rest.stdout
    assert again.stdout == rest.stdout and project.traces()[0].read_bytes() == trace
    assert sorted(entry["task"] for entry in project.agent_log("launch")) == ["a", "b", "c"]


@pytest.mark.slow
def test_an_edit_that_is_not_taken_is_named(project):
    project.segue("run", project.plan("a", backend="superset"), "--backend", "local")

    taken = project.segue("resume", "--plan", project.plan({"id": "a", "timeout": 5}, backend="superset"))

    assert "Completed tasks take no edits: a (`timeout`)" in taken.stderr
    assert "`base` cannot" in project.segue("resume", "--plan", project.plan("a", base="main"), exit=2).stderr
    project.segue("run", project.plan("a"))
    moved = project.segue("resume", "--plan", project.plan("a", backend="superset"), exit=2)
    assert "`backend` cannot" in moved.stderr


@pytest.mark.slow
def test_signals_leave_the_worker_running_and_the_run_resumable(project):
    project.script({"a": UNTIL_GO})
    plan = project.plan("a")

    for words, number in [
        (("run", plan), signal.SIGINT),
        (("resume",), signal.SIGTERM),
        (("resume",), signal.SIGHUP),
    ]:
        before = sum(trace.stat().st_size for trace in project.traces())
        process = project.start(*words, "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        eventually(lambda size=before: project.agent_log() and project.traces()[0].stat().st_size > size)
        process.send_signal(number)
        stdout, stderr = process.communicate()
        result = json.loads(stdout)
        assert (process.returncode, result["state"]) == (130, "stopped")
        assert f"segue resume {result['run']}" in stderr.decode()

    refused = project.segue("run", plan, exit=2).stderr
    assert f"segue resume {result['run']}" in refused and "--new" in refused
    (project.folder / "go").touch()
    assert project.json("resume")["state"] == "completed"
    assert len(project.agent_log("launch")) == len(project.traces()) == 1


@pytest.mark.slow
def test_a_detached_run_is_steered_and_waited_for_from_outside(project):
    project.script({"a": ["echo BLOCKED Which database?", UNTIL_GO]})
    project.commit({"typer.py": "raise SystemExit('This is not the library.')"})
    plan = project.plan("a", {"id": "b", "after": ["a"]})
    # From a subfolder, since `python -m` here would itself take the repository's typer.py.
    (project.root / "sub").mkdir()

    def segue(*words, exit=0):
        return project.segue(*words, exit=exit, cwd=project.root / "sub")

    argv = (sys.executable, "-P", "-m", "segue.cli", "run", plan, "--detach")
    started = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True, text=True)
    run, pid = started.stdout.strip(), int(started.stderr.split("as process ")[1].split(".")[0])
    try:
        assert os.getsid(pid) == pid
        assert json.loads(segue("wait", run, "--json", exit=3).stdout)["questions"][0]["tasks"] == ["a"]
        assert "already running" in segue("resume", exit=2).stderr
        assert segue("attach", "a").stdout.rstrip().endswith(f"attach-session -t '={run}-a-1'")
        segue("pause")
        assert "No process" not in segue("answer", "a", "use", "sqlite").stderr
        assert "pause is lifted" in segue("resume").stderr
        assert "still going" in segue("wait", "--timeout", "0", exit=124).stderr
        (project.folder / "go").touch()
        assert "2 of 2 tasks completed" in segue("wait").stdout
    except BaseException:
        os.kill(pid, signal.SIGKILL)
        raise
    assert "use sqlite" in project.agent_log("message")[0]["text"]


@pytest.mark.slow
def test_cancelling_a_run_that_has_no_process_closes_its_agents(project):
    project.script({"*": "echo BLOCKED Stuck."})
    tasks = tasks_of(project.run("a", "b", {"id": "c", "after": ["a"]}, exit=3))

    def open_terminals():
        argv = ("tmux", "-S", socket, "list-sessions", "-F", "#{session_name}")
        return subprocess.run(argv, capture_output=True, text=True).stdout.split()

    socket = project.json("attach", "a")["argv"][2]
    assert project.json("cancel", "a")["state"] == "stopped"
    assert open_terminals() == [tasks["b"]["terminal"]]
    assert project.json("cancel")["state"] == "cancelled"
    assert open_terminals() == []
    assert len(project.agent_log()) == 2
    assert "segue retry --failed" in project.segue("resume", exit=1).stdout


OLD_SUPERSET = """\
#!/bin/sh
case "$1" in
update) touch "$HOME/updated" ;;
schema)
    commands='{"path":["workspaces"]}'
    [ -e "$HOME/updated" ] && for verb in list read send close; do
        commands="$commands,{\\"path\\":[\\"terminals\\",\\"$verb\\"]}"
    done
    echo "{\\"commands\\":[$commands]}" ;;
*) echo 'Error: Not logged in' >&2; exit 1 ;;
esac
"""


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--detach",)])
def test_an_old_cli_is_updated_only_with_consent_and_a_run_that_cannot_start_is_discarded(project, flags):
    program = project.folder / "bin/superset"
    program.parent.mkdir()
    program.write_text(OLD_SUPERSET)
    program.chmod(0o755)
    project.env["PATH"] = f"{program.parent}:{project.env['PATH']}"
    project.plan_file.write_text(json.dumps({"backend": "local", "tasks": [{"id": "a", "objective": "Do."}]}))
    words = ("run", project.plan_file, "--backend", "superset", *flags)

    assert "--yes" in project.segue(*words, exit=2).stderr
    assert not (project.folder / "updated").exists()
    assert "Not logged in" in project.segue(*words, "--yes", exit=2).stderr
    assert list(project.home.glob("runs/*")) == []
