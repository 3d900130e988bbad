"""`kill -9` of the real program, then `resume`."""

import random
import resource

import pytest

from support.endings import assert_completed, turns_taken, wait_for
from support.project import WRITE_OWN_FILE, eventually

APPEND = 'echo "$SEGUE_TASK" >> "$SEGUE_TASK.txt"'
"""Work that is done twice shows as two lines."""
DIAMOND = (
    "top",
    {"id": "left", "after": ["top"], "review": "scripted"},
    {"id": "right", "after": ["top"]},
    {"id": "bottom", "after": ["left", "right"]},
)
ONCE = 'test "$(cat "$SEGUE_TASK.txt")" = "$SEGUE_TASK"'


def steps_taken(project):
    return sum(trace.read_bytes().count(b"\n") for trace in project.traces())


def kill_when(process, condition):
    eventually(lambda: condition() or process.poll() is not None)
    process.kill()
    process.wait()


def assert_each_was_done_once(project, result):
    assert_completed(result)
    assert turns_taken(project) == ["review:left", "work:bottom", "work:left", "work:right", "work:top"]
    branch = result["integration"]["branch"]
    for id in ("top", "left", "right", "bottom"):
        assert project.git("show", f"{branch}:{id}.txt") == id
    assert len(project.git("rev-list", "--no-merges", f"main..{branch}").split()) == 4
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_kills_at_random_moments_lose_nothing_and_repeat_nothing(project, seed):
    project.script({"*": APPEND, "review:*": "echo APPROVED"})
    words = ("run", project.plan(*DIAMOND, defaults={"checks": [ONCE]}, integrate={"checks": ["true"]}))
    chance = random.Random(seed)

    for _ in range(8):
        due = steps_taken(project) + chance.randint(5, 40)
        kill_when(project.start(*words), lambda due=due: steps_taken(project) >= due)
        words = ("resume",)

    assert_each_was_done_once(project, project.json("resume", "--no-wait"))


@pytest.mark.slow
def test_kills_during_a_review_and_a_merge(project):
    reviewing, merging = project.folder / "reviewing", project.folder / "merging"
    project.script(
        {"*": APPEND, "review:*": f"touch '{reviewing}'; {wait_for(f'{reviewing}.go')}; echo APPROVED"}
    )
    check = f"if [ -e left.txt -a -e right.txt ]; then touch '{merging}'; {wait_for(f'{merging}.go')}; fi"
    plan = project.plan(*DIAMOND, defaults={"checks": [ONCE]}, integrate={"checks": [check]})

    kill_when(project.start("run", plan), reviewing.exists)
    reviewing.with_suffix(".go").touch()  # The verdict comes while segue is down.
    kill_when(project.start("resume"), merging.exists)
    stopped = project.json("status", exit=None)
    branch = f"segue/{stopped['run']}/integration"
    assert stopped["state"] == "stopped"
    # There is no branch yet if `top` is in the same batch.
    landed = project.files_at(branch) if project.git("branch", "--list", branch) else set()
    assert not {"left.txt", "right.txt"} <= landed
    merging.with_suffix(".go").touch()

    assert_each_was_done_once(project, project.json("resume", "--no-wait"))


@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_resume_loses_nothing(project):
    project.script({"*": WRITE_OWN_FILE + "; echo Did it."})
    plan = project.plan("first", {"id": "second", "after": ["first"]}, {"id": "third", "after": ["second"]})

    project.env["PYTHONDONTWRITEBYTECODE"] = "1"  # Python would keep a file that was cut short.

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, resource.RLIM_INFINITY))

    failed = project.segue("run", plan, "--no-wait", exit=2, preexec_fn=fill_disk)

    assert "disk is full" in failed.stderr and "resume" in failed.stderr
    eventually(project.agent_log)
    result = project.json("resume", "--no-wait")
    assert_completed(result)
    assert turns_taken(project) == ["work:first", "work:second", "work:third"]
    assert project.files_at(result["tasks"][2]["commit"]) == {
        "README.md",
        "first.txt",
        "second.txt",
        "third.txt",
    }
