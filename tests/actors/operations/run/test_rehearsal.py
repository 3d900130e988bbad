"""A command that meets a bug, planted here, is set aside."""

import threading

import pytest

from segue.actors.coordinator.run import amendment
from segue.actors.engine.summary import summarize
from segue.actors.errors import SegueError
from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.operations.run import lifecycle
from segue.actors.operations.run.steering import steer
from segue.actors.protocol import commands
from segue.actors.protocol.messages import Permit, Steer
from segue.actors.store import command_queue
from segue.actors.store.trace_file import TraceReader
from support.endings import wait_for
from support.project import WRITE_OWN_FILE, eventually

RULE = commands.Allow("pytest *")


def raise_half_way(c):
    raise KeyError("b")


def tell_a_worker_that_is_not_there(c):
    c.decision.send("worker:nobody", Permit(None))


@pytest.fixture
def folder(project, monkeypatch):
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(amendment, "send_permissions", raise_half_way)
    project.script({"*": f"{wait_for(project.folder / 'go')}; {WRITE_OWN_FILE}"})
    return lifecycle.create_run(load_plan(project.plan("a")), project.root)


def assert_it_went_on(project, folder):
    summary = summarize(TraceReader(folder.trace).fold(), None, live=False)
    assert summary.state == "completed"
    assert [(each.kind, "KeyError" in each.text) for each in summary.warnings] == [("command", True)]
    assert command_queue.waiting(folder) == [] and b"rule_added" not in folder.trace.read_bytes()
    assert len(project.agent_log("launch")) == 1
    project.segue("replay", folder.trace, "--check")


@pytest.mark.parametrize("bug", [raise_half_way, tell_a_worker_that_is_not_there])
def test_a_dormant_run_takes_the_next_command(folder, monkeypatch, bug):
    monkeypatch.setattr(amendment, "send_permissions", bug)

    with pytest.raises(SegueError, match="set aside"):
        steer(folder, RULE)

    assert summarize(steer(folder, commands.Pause()), None, live=True).state == "paused"


def test_one_that_was_left_in_the_inbox_does_not_stop_resume(project, folder):
    command_queue.drop(folder, Steer("left", RULE))
    (project.folder / "go").touch()

    lifecycle.drive(folder)

    assert_it_went_on(project, folder)


@pytest.mark.parametrize("rehearsed", [True, False])
def test_a_live_run_goes_on(project, folder, rehearsed):
    driver = threading.Thread(target=lifecycle.drive, args=(folder,), daemon=True)
    driver.start()
    eventually(project.agent_log)

    if rehearsed:
        with pytest.raises(SegueError, match="set aside"):
            steer(folder, RULE)
    else:
        command_queue.drop(folder, Steer("late", RULE))
        eventually(lambda: not command_queue.waiting(folder))
    (project.folder / "go").touch()
    driver.join(60)

    assert_it_went_on(project, folder)
