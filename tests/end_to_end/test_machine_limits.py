"""What the machine refuses gets a message with the way out, and fails no task."""

import os
import shlex
import subprocess

import pytest

from support.project import SEGUE


def shell(project, lines):
    script = f'segue() {{ {shlex.join(SEGUE)} "$@"; }}\n{lines}'
    done = subprocess.run(
        ("sh", "-c", script), cwd=project.root, env=project.env, capture_output=True, text=True, timeout=120
    )
    assert "Traceback" not in done.stderr and "Exception ignored" not in done.stderr, done.stderr
    return done


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "is_said"), [("-Sn 24", False), ("-n 24", True)])
def test_tasks_complete_with_few_file_descriptors(project, limit, is_said):
    plan = project.plan(*"abcd", max_parallel=4)
    done = shell(project, f"ulimit {limit}; segue run {plan} --no-wait")
    assert done.returncode == 0, done.stdout + done.stderr
    assert ("limit on open files" in done.stderr) == is_said


def test_workspaces_avoid_a_state_folder_with_a_space_and_the_runs_there_are_still_found(project):
    spaced = project.folder / "Library/Application Support"
    project.home = spaced / "segue"
    project.env["SEGUE_HOME"] = str(project.home)
    old = project.run("a")["run"]
    project.close()
    project.home = project.folder / ".local/state/segue"
    del project.env["SEGUE_HOME"]
    project.env["XDG_STATE_HOME"] = str(spaced)

    new = project.run({"id": "b", "checks": "case $PWD in *' '*) exit 1; esac"})["run"]

    assert [trace.parent.name for trace in project.traces()] == [new]
    assert [each["run"] for each in project.json("runs")] == [new, old]
    assert project.json("status", old)["state"] == "completed"


needs_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
any_names = pytest.mark.skipif(os.uname().sysname == "Darwin", reason="its file names are all UTF-8")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        pytest.param("segue validate ../plan.json >/dev/full", "cannot write its output", marks=needs_full),
        ("mkdir x; cd x; rmdir ../x; segue status", "current folder no longer exists"),
        ("SEGUE_HOME=~no-such-user/a segue status", "SEGUE_HOME"),
        pytest.param("SEGUE_HOME=~/$(printf '\\351') segue run ../plan.json", "UTF-8", marks=any_names),
        pytest.param(
            "to=../$(printf '\\351'); git clone -q . $to; cd $to; segue run ../plan.json",
            "UTF-8",
            marks=any_names,
        ),
    ],
)
def test_a_refusal_of_the_machine_is_explained(project, lines, words):
    project.plan("a")
    done = shell(project, lines)
    assert done.returncode == 2 and words in done.stderr
    assert not list(project.folder.glob("*/runs/*"))


@needs_full
def test_a_run_needs_none_of_its_streams(project):
    assert shell(project, f"segue run {project.plan('a')} --no-wait <&- >&- 2>/dev/full").returncode == 0
