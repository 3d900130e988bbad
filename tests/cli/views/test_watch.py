import asyncio
import json
import threading

import pytest

from segue.actors.errors import SegueError
from segue.actors.operations.run.steering import steer
from segue.actors.protocol.commands import Answer, Approve, Deny
from segue.actors.protocol.messages import Steer
from segue.actors.store.folder import RunFolder
from segue.actors.store.playback import Playback
from segue.cli.views.watch import app as watching
from segue.cli.views.watch.lanes import rows_of
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options
from support.played import (
    as_own_run,
    asking,
    checkout_plan,
    invoke,
    lied,
    plan_of,
    saved,
    script,
    unattended,
    wide_plan,
)


@pytest.fixture(autouse=True)
def quick_reader(monkeypatch):
    monkeypatch.setattr(watching, "READING_S", 0)


class Watcher:
    def __init__(self, pilot):
        self.app, self.press = pilot.app, pilot.press

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.02)

    async def sees(self, words):
        try:
            await self.until(lambda: words in self.text)
        except TimeoutError:
            pytest.fail(f"No {words!r} in:\n{self.text}")


def watch(trace, person, size=(80, 24)):
    async def session():
        async with watching.WatchApp(trace).run_test(size=size, notifications=True) as pilot:
            await person(Watcher(pilot))

    asyncio.run(session())


def commands_in(trace):
    return [step.message.command for step in Playback(trace).steps() if isinstance(step.message, Steer)]


def test_a_trace_can_be_stepped_and_scrubbed(tmp_path):
    async def person(w):
        for words in ("shop-sim0  failed", "✗ pytest tests/api exited 1", "SUPERSET_WORKER_DONE"):
            await w.sees(words)
        await w.press("down")
        await w.sees("unchecked: the task has no checks")
        await w.press("home")
        await w.sees("step 0/")
        await w.press("right")
        await w.sees("Started 4 tasks")
        await w.press("]", "]", "]")
        await w.sees("working")
        assert "failed" not in w.text
        await w.press("end")
        await w.sees("Run failed")

    watch(saved(tmp_path, lied()), person)


def test_found_tasks_can_be_watched_from_before_they_were_listed(tmp_path):
    plan = plan_of("audit", {"id": "fix-{name}", "for_each": {"from": "audit"}})

    async def person(w):
        await w.sees("fix-audit-item3")
        await w.press("down", "home", "right", "right")
        await w.sees("It is not in the plan at this step.")

    watch(saved(tmp_path, unattended(plan)), person, size=(120, 30))


def test_one_key_answers_the_question_that_is_shown(tmp_path):
    trace = as_own_run(tmp_path, asking())

    async def person(w):
        await w.sees("Inbox 1/2")
        await w.press("n")
        await w.sees("Inbox 2/2")
        await w.press("a")
        await w.sees("Inbox 1/1")
        await w.press("d")
        await w.until(lambda: "Inbox" not in w.text)

    watch(trace, person)

    assert commands_in(trace) == [Approve("q2", "q2"), Deny("q1", "q1")]


def test_a_key_meant_for_the_last_question_does_not_approve_the_next(tmp_path, monkeypatch):
    trace = as_own_run(tmp_path, asking())
    monkeypatch.setattr(watching, "READING_S", 3600)
    notices = []
    monkeypatch.setattr(watching.WatchApp, "notify", lambda _, text, **__: notices.append(text))

    async def person(w):
        await w.sees("Inbox 1/2")
        steer(RunFolder(tmp_path), Deny("q1"))
        await w.sees("Inbox 1/1")
        await w.press("a")
        await w.until(lambda: any("only just" in notice for notice in notices))

    watch(trace, person)

    assert commands_in(trace) == [Deny("q1")]


def test_a_request_that_does_not_fit_is_shown_whole_before_it_is_approved(tmp_path):
    trace = as_own_run(tmp_path, asking())

    async def person(w):
        await w.sees("Inbox 1/2")
        await w.press("a")
        await w.sees("Approve for")
        assert commands_in(trace) == []
        await w.press("a")
        await w.sees("Inbox 1/1")

    watch(trace, person, size=(36, 24))

    assert commands_in(trace) == [Approve("q1", "q1")]


def test_the_past_and_a_copy_take_no_answers(tmp_path):
    trace = as_own_run(tmp_path, asking())

    async def in_the_past(w):
        await w.sees("Inbox")
        await w.press("comma", "a")
        await w.sees("in the past")

    async def on_a_copy(w):
        await w.press("a")
        await w.sees("can only be read")

    watch(trace, in_the_past)
    watch(saved(tmp_path, asking()), on_a_copy)

    assert commands_in(trace) == []


def test_a_typed_answer_is_sent_as_it_is_and_shown_as_text(tmp_path):
    trace = as_own_run(tmp_path, unattended(plan_of("api"), faults={"blocked": 1}))

    async def person(w):
        await w.sees("read in two ways")
        await w.press("t")
        await w.sees("Answer api")
        await w.press(*"[/b]q", "enter")
        await w.sees("A person answers: [/b]q")

    watch(trace, person, size=(160, 50))

    assert commands_in(trace) == [Answer("q1", "[/b]q")]


def test_a_slow_answer_blocks_nothing_and_its_refusal_is_shown(tmp_path, monkeypatch):
    released = threading.Event()

    def slow_steer(*_):
        released.wait(60)
        raise SegueError("It has [/changed].")

    monkeypatch.setattr(watching, "steer", slow_steer)

    async def person(w):
        await w.sees("Inbox 1/2")
        await w.press("a")
        await w.sees("sending…")
        await w.press("n")
        await w.sees("Inbox 2/2")
        released.set()
        await w.sees("It has [/changed].")

    watch(as_own_run(tmp_path, asking()), person)


def test_a_working_agents_screen_is_read_for_the_watcher(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_PEEK_S", 0.05)
    screen = json.dumps({"text": f"[bold]Editing[/] ghp_{'aB3' * 12}"})
    simulation = Simulation(plan_of("api"), options=Options(work_ms=(600_000, 600_000)))
    simulation.run(30_000)

    async def person(w):
        await w.sees("[bold]Editing[/]")
        assert "aB3" not in w.text

    watch(
        as_own_run(
            tmp_path, bytes(simulation.driver.disk), script(tmp_path / "superset", f"echo '{screen}'")
        ),
        person,
    )


def test_the_last_of_200_tasks_can_be_reached(tmp_path):
    simulation = Simulation(wide_plan(200))
    simulation.run(20_000)

    async def person(w):
        await w.app.run_action("pick(500)")
        await w.sees("Tasks 200/200")
        await w.sees("pending: after move-pkg-")

    watch(saved(tmp_path, bytes(simulation.driver.disk)), person)


def test_the_graph_is_drawn_in_lanes():
    assert [f"{row.before}●{row.after} {row.task}" for row in rows_of(checkout_plan())] == [
        "●     schema",
        "├─●   api",
        "├─│─● ui",
        "● │ │ docs",
        "  ●─╯ e2e",
    ]


def test_without_a_terminal_it_says_what_to_use(tmp_path):
    with pytest.raises(SegueError, match="segue status"):
        invoke("watch", saved(tmp_path, lied()))


def test_an_id_is_no_markup(tmp_path):
    id = "[/x] [@click=app.quit]漢字"

    async def person(w):
        await w.sees(f"─ {id} · claude")
        await w.press("enter")
        await w.sees("Back")

    watch(saved(tmp_path, unattended(plan_of(id))), person, size=(160, 50))
