"""Every recorded story of the real Superset CLI, played to its end."""

import pytest

from segue.actors.engine.replay import first_divergence
from segue.actors.errors import SegueError
from segue.actors.protocol.worker_events import Pressed
from segue.simulator.player.play import play_transcript
from support.recordings import STORIES, path_of
from support.transcripts import events_in, plan_of, statuses, steps_of, summary_of

DONE = {
    "claude-done": ["banner"],
    "claude-malformed": ["sitemap"],  # segue's reminder brings the good report.
    "claude-permission": ["footer"],  # A person approves.
    "claude-trust": ["index"],  # A person answers two dialogs, with keys that this CLI cannot send.
    "codex-blocked": ["currency"],  # A person answers.
    "framed-command": ["probe"],  # The agent is killed only after its report.
    "host-restart": ["survivor"],  # It is held while the service is down.
    "no-remote": ["first"],
    "one-worker-done": ["greeting"],  # The first report settles it, so the follow-up is not needed.
    "prompt-echo": ["echo"],  # On the real report, not on the echoed template.
    "screen": ["wrap", "alt"],
    "setup-script": ["health"],
    "shell-safe-follow-up": ["retry"],
    "three-workers": ["api", "docs", "schema"],
    "trust-enter": ["feed"],  # Claude exits at its dialog, and Codex is the second attempt.
    "worker-blocked": ["storage"],
    "workspace-delete": ["doomed"],  # It is deleted only after its report.
}
FAILED = {
    "worker-exits": "exited without a report",  # One agent crashes, and the next is not installed.
    "setup-script-fails": "set-up script exited 1",
}
CUT_SHORT = {
    # The tasks that complete, and the call that the recording cannot answer.
    "adoption": ([], "terminals send"),  # Neither agent reports, and no reminder is recorded.
    "daemon-lost": ([], "agents create"),  # The terminal is lost, and no second launch is recorded.
    "dialog-text": ([], "terminals send"),  # Requests are denied, and neither agent reports.
    "prompts": ([], "terminals send"),  # The agents only echo a digest.
    "send-keys": (["menu"], "terminals read"),  # Two agents only echo keys.
    "stacked-workspace": (["lower"], "terminals read"),  # The second agent's screen is never read.
}
NO_AGENT = sorted(set(STORIES) - {*DONE, *FAILED, *CUT_SHORT})


def play(name, plan=None):
    return play_transcript(path_of(name), plan)


@pytest.mark.parametrize("name", DONE)
def test_a_story_that_ends_in_reports_completes(name):
    played = play(name)

    assert statuses(played) == dict.fromkeys(DONE[name], "completed")
    assert played.unanswered is None
    assert all(task.claimed and "<" not in task.claimed.summary for task in summary_of(played.ledger).tasks)
    assert any("Git is not recorded" in note for note in played.notes)
    assert first_divergence(*steps_of(played.trace)) is None


@pytest.mark.parametrize("name", FAILED)
def test_a_story_that_fails_says_why(name):
    summary = summary_of(play(name).ledger)

    assert summary.state == "failed"
    assert FAILED[name] in summary.tasks[0].reason


@pytest.mark.parametrize("name", CUT_SHORT)
def test_a_story_that_stops_short_names_the_call(name):
    completed, call = CUT_SHORT[name]
    played = play(name)

    assert [id for id, status in statuses(played).items() if status != "running"] == completed
    assert played.unanswered.startswith(f"superset {call} ")


@pytest.mark.parametrize("name", NO_AGENT)
def test_a_story_with_no_agent_implies_no_plan_and_completes_none(name):
    with pytest.raises(SegueError, match="starts no agent"):
        play(name)

    played = play(name, plan_of('[[tasks]]\nid = "a"\nobjective = "Do it."'))

    assert statuses(played)["a"] != "completed"
    assert played.unanswered or summary_of(played.ledger).problem


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("worker-blocked", 'Line 9, a person: answer storage "Use sqlite."'),
        ("codex-blocked", 'Line 10, a person: answer currency "Use EUR."'),
        ("claude-permission", "Line 10, a person: approve footer"),
    ],
)
def test_what_a_person_typed_is_played_as_their_command(name, note):
    played = play(name)

    assert note in played.notes
    assert list(played.ledger.coordinator.run.commands.values()) == [None]


def test_a_denial_is_not_an_approval():
    played = play("dialog-text")

    # Claude's second request got a bare Enter. Codex's got "No, do not run that.", which is no yes.
    assert [(each.verdict, each.subject) for each in events_in(played, Pressed)] == [
        ("approved", "touch second")
    ]
    assert [note for note in played.notes if "approve" in note] == ["Line 15, a person: approve cache"]
    assert sum("pressed Escape, to refuse" in note for note in played.notes) == 2


def test_a_rule_cannot_approve_what_the_recording_denied():
    task = '[[tasks]]\nid = "cache"\nobjective = "Do it."\nagent = "claude-ask"\n'
    played = play("dialog-text", plan_of(task + '[permissions]\nallow = ["touch *"]'))

    assert statuses(played) == {"cache": "running"}
    assert "terminals send" in played.unanswered and "--text= " in played.unanswered


def test_a_given_plan_sets_the_order_and_its_checks_are_labelled_as_modelled():
    plan = plan_of("""
        defaults = {agent = "standin", objective = "Do it."}
        tasks = [{id = "schema"}, {id = "docs", after = ["schema"], checks = ["make docs"]}, {id = "extra"}]
    """)
    played = play("three-workers", plan)

    assert statuses(played) == {"schema": "completed", "docs": "completed", "extra": "running"}
    assert "agents create" in played.unanswered and "(for extra)" in played.unanswered
    assert "`make docs` was not run. Modelled: it exited 0." in played.notes
