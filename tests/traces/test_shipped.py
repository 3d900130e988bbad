"""What traces/ ships is a regression test: transcripts by their outcome, and traces by folding."""

from pathlib import Path

import pytest

from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.protocol import worker_events as e
from segue.actors.protocol.host_events import HostLost, HostWoken
from segue.actors.protocol.messages import Start
from segue.actors.store.trace_file import TraceReader
from segue.simulator.player.play import play_transcript
from support.transcripts import events_in, lines_in, save, summary_of

TRACES = Path(__file__).parents[2] / "traces"
ATTEMPTS = {
    "clean": {"top": 1, "left": 1, "right": 1, "bottom": 1},
    "false-done": {"money": 1, "cart": 1, "coupons": 2, "shipping": 1, "checkout": 1},
    "host-restart": {"one": 1, "two": 1, "three": 1},
    "lost-reply": {"far": 1},
    "malformed-markers": {"sitemap": 1, "robots": 1},
    "offline-host": {"api": 1, "docs": 1},
    "permission-prompt": {"footer": 1},
}


def play(name, plan=None):
    return play_transcript(TRACES / f"{name}.jsonl", plan)


def assert_completed(played, name):
    summary = summary_of(played.ledger)
    assert (summary.state, played.unanswered) == ("completed", None)
    assert {task.id: task.attempts for task in summary.tasks} == ATTEMPTS[name]
    assert len(events_in(played, e.Launched)) == len(summary.tasks)


@pytest.mark.parametrize("name", ATTEMPTS)
def test_a_transcript_ends_as_its_real_run_did(name):
    played = play(name)

    assert_completed(played, name)
    assert not any("was not run" in note for note in played.notes)


@pytest.mark.parametrize("name", ATTEMPTS)
def test_it_plays_to_the_plan_beside_it_and_from_its_calls_alone(tmp_path, name):
    calls = [{k: v for k, v in line.items() if k != "segue"} for line in lines_in(TRACES / f"{name}.jsonl")]

    assert_completed(play(name, load_plan(TRACES / f"{name}.toml")), name)
    assert_completed(play_transcript(save(calls, tmp_path)), name)


def test_an_offline_host_is_woken_and_then_waited_for():
    played = play("offline-host")

    assert len(events_in(played, HostLost)) == 2
    assert len(events_in(played, HostWoken)) == 2


def test_a_stopped_service_holds_its_workers():
    assert len(events_in(play("host-restart"), HostLost)) == 1


def test_a_lost_launch_is_adopted():
    assert [each.adopted for each in events_in(play("lost-reply"), e.Launched)] == [True]


def test_each_malformed_report_gets_one_reminder():
    assert [each.cause for each in events_in(play("malformed-markers"), e.Noted)] == ["reminder"] * 2


def test_a_rule_approves_one_command_and_a_person_the_other():
    presses = [(each.verdict, each.subject) for each in events_in(play("permission-prompt"), e.Pressed)]

    assert presses == [("allow", "cp README.md footer.txt"), ("approved", "chmod +x footer.txt")]


def test_the_false_claim_meets_the_real_test_s_failure():
    (failed,) = [each.result for each in events_in(play("false-done"), e.Checked) if each.result.exit]

    assert "AssertionError: -200 != 0" in failed.output


def test_the_crashed_run_folds_and_no_task_had_a_second_agent():
    path = TRACES / "crash-resume.trace.jsonl"
    steps = list(TraceReader(path).steps())

    assert summary_of(TraceReader(path).fold()).state == "completed"
    assert sum(step.actor == "coordinator" and step.message == Start() for step in steps) == 3
    launches = [event for step in steps for event in step.events if isinstance(event, e.Launched)]
    assert [each.adopted for each in launches] == [True, False]
