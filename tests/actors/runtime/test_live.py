"""The live driver with its real actors, threads and trace, on ports that answer at once."""

import errno
import json
import sys
import threading
from collections import defaultdict

import msgspec
import pykka
import pytest

from segue.actors.engine import table
from segue.actors.engine.replay import first_divergence
from segue.actors.engine.summary import summarize
from segue.actors.engine.system import Behaviours, Delivery
from segue.actors.errors import SegueError
from segue.actors.plan.parse import parse_plan
from segue.actors.protocol import commands
from segue.actors.protocol import repository as git
from segue.actors.protocol.appliers import Appliers
from segue.actors.protocol.effects import Exec, Timer
from segue.actors.protocol.messages import Alarm, Outcome, Start, Steer
from segue.actors.protocol.sessions import Output
from segue.actors.protocol.step import Step
from segue.actors.protocol.values import Header, RunEnvironment
from segue.actors.runtime.actors import Actor, Coordinator, HostManager, Worker
from segue.actors.runtime.journal import Journal
from segue.actors.runtime.live import LiveRun
from segue.actors.store import command_queue
from segue.actors.store.folder import RunFolder, write_durably
from segue.actors.store.trace_file import TraceReader, TraceWriter
from segue.actors.trace.format import FORMAT, line_of
from segue.actors.version import VERSION
from support.instant import InstantPorts, LeapingClock


class Disk(TraceWriter):
    """Knows which steps are stored and which are synced."""

    def __init__(self, *where):
        self.stored, self.synced, self.is_full = [], [], False
        super().__init__(*where)

    def append(self, lines):
        super().append(lines)
        self.stored += map(json.loads, lines)

    def sync(self):
        if self.is_full:
            raise OSError(errno.ENOSPC, "full")
        self.synced = list(self.stored)


class Rig:
    def __init__(self, path, tasks=3, max_parallel=3, **keys):
        tasks = [{"id": f"t{n}", "objective": "Do.", "checks": ["true"], **keys} for n in range(tasks)]
        plan = parse_plan(json.dumps({"max_parallel": max_parallel, "tasks": tasks}).encode(), "plan.json")
        environment = RunEnvironment("live", "/repo", "0" * 40, "local", "tmux", str(path), socket="/socket")
        self.header, self.folder = Header(FORMAT, VERSION, 0, environment, plan), RunFolder(path)
        self.ports, self.clock = InstantPorts(), LeapingClock()
        write_durably(self.folder.trace, line_of(self.header))

    def drive(self, observe=lambda step: None):
        def observer(step, ledger):
            observe(step)
            self.clock.leap(ledger)

        reader = TraceReader(self.folder.trace)
        ledger = reader.fold()
        self.disk = Disk(self.folder.trace, reader.whole_bytes)
        self.ports.stopped.clear()
        LiveRun(self.folder, ledger, self.disk, self.ports, self.clock, observer).drive(wait=False)
        return summarize(ledger, None, live=False)

    @property
    def steps(self):
        return list(TraceReader(self.folder.trace).steps())


@pytest.fixture
def restless_threads():
    """So that actors are cut off in mid-step, and hand their steps in out of order."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def spy_on_steps(monkeypatch, spy):
    step = Behaviours.step

    def spied(self, state, delivery, *stamp):
        spy(state, delivery)
        return step(self, state, delivery, *stamp)

    monkeypatch.setattr(Behaviours, "step", spied)


def test_a_live_trace_replays_exactly(tmp_path, restless_threads):
    rig = Rig(tmp_path, tasks=40, max_parallel=20)

    summary = rig.drive()

    assert summary.state == "completed"
    assert first_divergence(rig.header, rig.steps) is None
    assert summarize(TraceReader(rig.folder.trace).fold(), None, live=False) == summary


def test_each_actor_decides_on_a_thread_and_a_state_of_its_own(tmp_path, monkeypatch):
    threads, states, classes = defaultdict(set), [], set()

    def spy(state, delivery):
        threads[threading.current_thread()].add(delivery.actor)
        states.append(state)
        classes.update(ref.actor_class for ref in pykka.ActorRegistry.get_all())

    spy_on_steps(monkeypatch, spy)
    rig, ledgers = Rig(tmp_path), set()
    leap = rig.clock.leap
    rig.clock.leap = lambda ledger: ledgers.add(ledger) or leap(ledger)

    rig.drive()

    (ledger,) = ledgers
    assert classes == {Coordinator, HostManager, Worker}
    assert threading.current_thread() not in threads
    assert all(len(actors) == 1 for actors in threads.values())
    assert not {id(ledger.state_of(step.actor)) for step in rig.steps} & set(map(id, states))


def test_a_step_is_stored_before_its_messages_and_synced_before_its_calls(tmp_path, monkeypatch):
    rig, stored, synced = Rig(tmp_path, tasks=10), [], []

    def spy(state, delivery):
        if delivery.cause is not None:
            stored.append(int(delivery.cause.partition(".")[0]) <= len(rig.disk.stored))

    def operate(call, operate=rig.ports.operate):
        made = (each for step in rig.disk.synced for each in step.get("effects", ()))
        synced.append(json.loads(msgspec.json.encode(call)) in made)
        return operate(call)

    spy_on_steps(monkeypatch, spy)
    rig.ports.operate = operate

    rig.drive()

    assert set(stored) == set(synced) == {True}


def test_finished_workers_leave_no_threads(tmp_path):
    rig, most = Rig(tmp_path, tasks=60, max_parallel=2), 0

    def count(step):
        nonlocal most
        most = max(most, len(pykka.ActorRegistry.get_by_class(Worker)))

    assert rig.drive(count).state == "completed"
    assert 2 <= most <= 20


def test_a_worker_that_has_ended_is_taken_up_again_with_what_it_knew(tmp_path):
    rig = Rig(tmp_path, tasks=1, attempts=1)
    operate = rig.ports.operate
    rig.ports.operate = lambda call: git.Ran(1) if isinstance(call.operation, git.Run) else operate(call)
    assert rig.drive().state == "failed"

    rig.ports.operate = operate
    command_queue.drop(rig.folder, Steer("1", commands.Verify("t0")))

    assert rig.drive().state == "completed"
    assert first_divergence(rig.header, rig.steps) is None
    assert command_queue.waiting(rig.folder) == []


def test_a_bug_in_an_actor_stops_the_run_and_a_resume_finishes_it(tmp_path, monkeypatch):
    rig = Rig(tmp_path)
    with monkeypatch.context() as patch:
        spy_on_steps(patch, lambda state, delivery: 1 / (delivery.actor != "worker:t1"))
        with pytest.raises(ZeroDivisionError):
            rig.drive()

    assert rig.drive().state == "completed"
    assert first_divergence(rig.header, rig.steps) is None


def test_an_error_in_a_call_stops_the_run_and_is_not_taken_for_the_disks(tmp_path):
    rig = Rig(tmp_path)
    rig.ports.operate = lambda call: open(tmp_path / "missing")  # noqa: SIM115

    with pytest.raises(FileNotFoundError):
        rig.drive()


def test_after_a_failed_sync_no_call_is_made(tmp_path):
    rig, calls = Rig(tmp_path), []
    rig.ports.execute = rig.ports.operate = calls.append

    with pytest.raises(SegueError, match="The disk is full"):
        rig.drive(lambda step: setattr(rig.disk, "is_full", True))

    assert calls == []


def test_one_row_adds_an_actor(tmp_path, monkeypatch):
    def behave(state, decision, message):
        if message == Start():
            decision.effects.append(Exec("look", ("gh", "pr"), 1000))

    rig = Rig(tmp_path)
    rig.drive()
    row = table.ActorKind(
        "Pager", Appliers(), lambda environment, backend: behave, new_state=lambda header: []
    )
    monkeypatch.setitem(table.ACTORS, "pager", row)

    rig.drive()

    assert [step.message for step in rig.steps if step.actor == "pager"] == [
        Start(),
        Outcome("look", Output(0)),
    ]
    assert first_divergence(rig.header, rig.steps) is None


class Lines(list):
    append = list.extend


def test_a_step_that_comes_in_early_waits_for_those_before_it():
    lines = Lines()
    journal = Journal(lines, LeapingClock(), last_seq=7)
    first, second = (Step(*journal.number(), "hosts", None, Start()) for _ in range(2))

    journal.hand_in(second)
    assert (journal.store(0), lines) == ([], [])
    journal.hand_in(first)
    assert journal.store(0) == [first, second]
    assert [json.loads(line)["seq"] for line in lines] == [8, 9]


def test_an_alarm_that_was_replaced_on_its_way_is_no_step():
    class SetsOneTimer:
        def step(self, state, delivery, *stamp):
            effects = (Timer("key", 0),) * isinstance(delivery.message, Start)
            return state, Step(*stamp, "hosts", delivery.cause, delivery.message, effects=effects)

    journal = Journal(Lines(), LeapingClock(), last_seq=0)
    actor = Actor.start(None, SetsOneTimer(), journal)
    for message, cause in ((Start(), None), (Start(), None), (Alarm("key"), "1.e0"), (Alarm("key"), "2.e0")):
        actor.tell(Delivery("hosts", message, cause))
    actor.stop()

    assert [step.cause for step in journal.store(0)] == [None, None, "2.e0"]
