import asyncio
from functools import cache

import pytest
from msgspec.structs import replace

from segue.actors.engine.system import Delivery, System
from segue.actors.protocol.messages import Warn
from segue.actors.protocol.values import COORDINATOR, RunWarning
from segue.actors.store.playback import Playback
from segue.actors.trace.codec import Encoder
from segue.cli.progress.board import Heading, draw
from segue.cli.progress.changes import Changes
from segue.cli.views.page.render import html_report
from segue.cli.views.status.table import status_text
from segue.cli.views.watch.app import WatchApp
from segue.simulator.simulation import Simulation
from support.page import Page
from support.played import as_own_run, invoke, invoke_json, plan_of, saved

COMMAND = f"git config alias.say 'echo  two  *spaces* {'long ' * 70}'"
PATHS = ("<script>x</script>\x1b[2J\n```\n# Heading", *(f"data/{n}.csv" for n in range(500)))
OF_A_TASK = RunWarning("config", f"The configuration changed. To restore it:\n    {COMMAND}", PATHS)
OF_THE_RUN = RunWarning("stash", "The stash lost an entry.", ())


@cache
def warned():
    simulation = Simulation(plan_of("a", "b", integrate={}))
    summary = simulation.run()
    ledger, encoder = simulation.driver.ledger, Encoder()
    messages = (Warn("a", OF_A_TASK), Warn("_merge1", OF_THE_RUN))
    steps = [System(ledger).step(Delivery(COORDINATOR, each), ledger.t, ledger.at) for each in messages]
    return bytes(simulation.driver.disk) + b"".join(map(encoder.line, steps)), summary


@pytest.fixture
def trace(tmp_path):
    return saved(tmp_path, warned()[0])


def progress(trace):
    playback, changes = Playback(trace), Changes()
    found = [change for step in playback.steps() for change in changes.of(step, playback.ledger)]
    return "\n".join(change.text for change in found if change.notable)


VIEWS = {
    **{
        name: lambda trace, name=name: invoke(name, trace).stdout
        for name in ("status", "wait", "report", "log")
    },
    "story": lambda trace: invoke("replay", trace).stdout.partition("\nTASK")[0],
    "why": lambda trace: invoke("why", "a", "--run", trace).stdout,
    "progress": progress,
    "page": lambda trace: Page(html_report(trace)).text,
}


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_keeps_the_command_whole_and_the_paths_few_and_harmless(view, trace):
    text = VIEWS[view](trace)

    assert COMMAND in text and OF_THE_RUN.text in text
    assert "<script>x</script> ``` # Heading, data/0.csv" in text and "and 493 more" in text
    assert "\x1b" not in text and "data/100.csv" not in text


def test_the_json_and_the_list_of_runs_have_them(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path))
    (folder := tmp_path / "runs/shop").mkdir(parents=True)
    trace = as_own_run(folder, warned()[0])

    why = invoke_json("why", "a", "--run", trace)

    assert (why["warnings"][0]["paths"], why["run_warnings"][0]["kind"]) == (list(PATHS), "stash")
    assert "2 warnings" in invoke("runs", "--all").stdout


def test_a_flood_of_one_kind_in_a_long_table_hides_no_other():
    summary = warned()[1]
    flood = [RunWarning("tests", f"Test {n} is skipped.", ()) for n in range(199)]
    tasks = [
        replace(summary.tasks[0], id=f"t{n}", warnings=[each]) for n, each in enumerate([*flood, OF_A_TASK])
    ]
    warnings = [*flood, OF_A_TASK]

    lines = status_text(replace(summary, tasks=tasks, warnings=warnings), 80).split("\n")
    frame = draw(Heading("shop-1", "running", 0, [], [], tuple(warnings)), tasks, 80, 23, 0)

    assert lines[0].endswith("200 warnings.") and "! 1 warning (tests)" in lines[3]
    assert "Warning about t199 (config):" in lines[-8:] and "another 190 warnings (tests)" in lines[-1]
    assert frame.lines[2].plain == "! 200 warnings (tests, config): segue status shop-1"


def test_watch_counts_them_from_their_step_on_and_shows_them_whole(trace):
    async def session():
        async with WatchApp(trace).run_test(size=(80, 24)) as pilot:

            async def after(*keys):
                await pilot.press(*keys)
                await pilot.pause()
                return "\n".join(strip.text for strip in pilot.app.screen._compositor.render_strips())

            assert "! 2 warnings (w shows all)" in await after("end")
            assert "Warning about a (config)" in await after("w")
            assert "w shows all" not in await after("escape", "home")

    asyncio.run(session())
