import pytest

from segue.actors.protocol.commands import Answer, Say
from segue.actors.store.playback import Playback
from segue.cli.views.history import causes
from segue.cli.views.history.causes import account_of, account_text
from segue.cli.views.history.story import tell
from segue.cli.views.history.tracks import History
from segue.cli.views.markdown import markdown_report
from segue.cli.views.page.render import html_report
from segue.cli.views.phrasing import clock, time_in_words
from segue.simulator.simulation import Simulation
from segue.simulator.world.faults import FAULTS
from support.played import MINUTE_MS, checkout_plan, eventful, plan_of, saved


def story_of(trace):
    playback = Playback(trace)
    return [tell(step, playback.ledger) for step in playback.steps()]


def test_the_story_has_what_happened_in_order_and_leaves_the_polls_out(tmp_path):
    told = story_of(saved(tmp_path, eventful()))
    rest = iter(line for lines in told for line in lines)

    for words in (
        "Started 5 tasks",
        "Launched claude",
        "Claims done",
        "Completed at",
        "Needs a person",
        "A person approves",
        "Landed e2e",
        "Run completed",
    ):
        assert any(words in line for line in rest), words
    text = "\n".join(line for lines in told for line in lines)
    assert all(
        words in text for words in ("Host studio is away", "usage limit", "Not accepted", ", unchecked.")
    )
    assert sum(map(bool, told)) < len(told) / 3


def test_a_persons_words_stay_on_one_harmless_line_without_secrets(tmp_path):
    simulation = Simulation(plan_of("api"), faults={"blocked": 1})
    simulation.run()
    simulation.driver.steer(Say("nobody", "Hello."))
    simulation.driver.steer(Answer("api", f"Use\n\x1b[2Jthe token ghp_{'aB3' * 12}"))
    simulation.run()

    lines = [line for lines in story_of(saved(tmp_path, bytes(simulation.driver.disk))) for line in lines]

    assert any("refused: There is no task nobody" in line for line in lines)
    (answer,) = (line for line in lines if "A person answers" in line)
    assert "Use the token" in answer
    assert "aB3" not in answer


@pytest.mark.parametrize("seed", range(4))
def test_every_view_takes_a_run_that_is_full_of_faults_and_crashes(tmp_path, seed):
    simulation = Simulation(checkout_plan(), seed, ("full", "basic")[seed % 2], FAULTS, jitter_ms=500)
    simulation.run(MINUTE_MS)
    simulation.driver.kill()
    summary = simulation.run(20 * MINUTE_MS)
    trace = saved(tmp_path, bytes(simulation.driver.disk))

    history = History.of(trace)

    assert any("Resumed" in line for lines in story_of(trace) for line in lines)
    assert "<h1>" in html_report(trace)
    markdown = markdown_report(trace)
    for task in summary.tasks:
        assert history.frames[task.id].values[-1].summary.status == task.status
        assert account_text(account_of(trace, task.id)).split()[2].rstrip(":.") == task.status
        assert f"### {task.id}: {task.status}" in markdown


@pytest.mark.parametrize("minutes", [1, 3, 20])
def test_why_says_the_same_from_a_few_tasks_steps_as_from_all(tmp_path, monkeypatch, minutes):
    simulation = Simulation(checkout_plan(), minutes, "full", FAULTS, jitter_ms=500)
    tasks = [task.id for task in simulation.run(minutes * MINUTE_MS).tasks]
    trace = saved(tmp_path, bytes(simulation.driver.disk))
    focused, whole = [account_of(trace, task) for task in tasks], History.of(trace)

    monkeypatch.setattr(causes, "_history_around", lambda *_: whole)

    assert focused == [account_of(trace, task) for task in tasks]


@pytest.mark.parametrize(
    ("ms", "words", "digits"),
    [
        (0, "0 s", "0:00"),
        (1500, "1.5 s", "0:01"),
        (59_700, "1 min", "0:59"),
        (630_000, "10 min 30 s", "10:30"),
        (4_200_000, "1 h 10 min", "1:10:00"),
    ],
)
def test_times(ms, words, digits):
    assert (time_in_words(ms), clock(ms)) == (words, digits)
