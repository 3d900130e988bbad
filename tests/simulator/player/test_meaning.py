"""The player goes by what calls mean, in either generation of the CLI."""

import pytest

from segue.actors.errors import SegueError
from segue.actors.protocol.host_events import HostLost
from segue.actors.protocol.worker_events import Launched, Pressed
from segue.simulator.player.play import play_transcript
from support.transcripts import (
    WORKING,
    Script,
    asking,
    blocked,
    done,
    events_in,
    framed,
    plain,
    statuses,
    summary_of,
)

REMOTE = "b" * 32


@pytest.fixture
def play(tmp_path):
    return lambda script, plan=None: play_transcript(script.save(tmp_path), plan)


@pytest.mark.parametrize("reads", [0, 3, 400])
def test_a_read_gets_the_screen_of_its_moment_however_often_it_was_recorded(play, reads):
    script = Script().launch(0, "a")
    for number in range(reads):
        script.read(2 + number * 198 / reads, "a", WORKING)

    played = play(script.read(200, "a", plain(done("a"))))

    assert statuses(played) == {"a": "completed"}
    assert 195_000 < played.ledger.t < 240_000


def test_what_followed_a_send_waits_for_it(play):
    script = Script().launch(0, "a").read(3, "a", plain(blocked("a")))
    script.send(300, "a", "--text=Blue.").read(301, "a", plain(blocked("a"), "> Blue.", done("a")))

    played = play(script)

    assert statuses(played) == {"a": "completed"}
    assert played.ledger.t > 295_000
    assert 'Line 4, a person: answer a "Blue."' in played.notes


def test_a_question_that_nobody_answered_stays_open(play):
    played = play(Script().launch(0, "a").read(3, "a", plain(blocked("a"))))

    assert summary_of(played.ledger).state == "waiting"
    assert played.unanswered is None


def test_an_agent_that_is_still_working_at_the_end_is_neither_done_nor_timed_out(play):
    played = play(Script().launch(0, "a").read(3, "a", WORKING))

    assert statuses(played) == {"a": "running"}
    assert "terminals read" in played.unanswered


def test_an_agent_that_only_looked_idle_between_two_reads_gets_no_reminder(play):
    script = Script().launch(0, "a", "claude").read(3, "a", framed("claude", "Let me see."))

    assert statuses(play(script.read(500, "a", framed("claude", done("a"))))) == {"a": "completed"}


def test_a_report_for_another_task_completes_nothing(play):
    assert statuses(play(Script().launch(0, "a").read(3, "a", plain(done("b"))))) == {"a": "running"}


@pytest.mark.parametrize("program", ["claude", "codex"])
@pytest.mark.parametrize(
    ("sends", "verdicts"),
    [
        (["--keys=enter"], ["approved"]),
        (["--keys=1"], ["approved"]),
        (["--keys=ESC"], ["denied"]),
        (["--keys=down,down,enter"], []),
        (["--keys=down", "--text="], []),
        (["--text=No."], []),
    ],
)
def test_keys_at_a_dialog_are_an_approval_only_when_they_provably_approve(play, program, sends, verdicts):
    script = Script().launch(0, "a", program).read(3, "a", asking(program, "make deploy"))
    script.on(4, "a", "agents explain", reply={"state": "blocked"})
    for number, send in enumerate(sends):
        script.send(20 + number, "a", send)

    played = play(script.read(30, "a", framed(program, done("a"))))

    assert [each.verdict for each in events_in(played, Pressed)] == verdicts
    assert statuses(played) == {"a": "completed"}


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_recording_of_waits_and_exact_text_plays_without_one_screen(play, agent):
    first = f"User: Task: a\n\nAssistant: {blocked('a')}"
    script = Script().launch(0, "a", agent)
    script.on(2, "a", "agents wait", error="Timed out after 60s; agent is working", took=60)
    script.on(62, "a", "agents wait", "--until", "settled", reply={"state": "idle"}, took=30)
    script.on(93, "a", "agents read", reply={"text": first})
    waited = {"terminalId": "t-a", "state": "idle"}
    script.on(100, "a", "terminals send", "--text", "Blue.", "--wait", reply=waited, took=80)
    script.on(181, "a", "agents read", reply={"text": f"{first}\n\nUser: Blue.\n\nAssistant: {done('a')}"})

    played = play(script)

    assert statuses(played) == {"a": "completed"}
    assert 'Line 6, a person: answer a "Blue."' in played.notes
    assert any("screens (from `agents read`)" in note for note in played.notes)


def test_snapshots_give_each_terminal_its_own_state(play):
    def snapshot(**states):
        terminals = [{"id": f"t-{task}", "agent": {"state": state}} for task, state in states.items()]
        return {"workspaces": [{"terminals": terminals}]}

    script = Script().launch(0, "a", "claude").launch(2, "b", "codex")
    script.call(5, ["snapshot"], snapshot(a="working", b="working"))
    script.call(60, ["snapshot"], snapshot(a="working", b="idle")).read(61, "b", framed("codex", done("b")))
    script.call(120, ["snapshot"], snapshot(a="idle", b="idle")).read(121, "a", framed("claude", done("a")))

    a, b = summary_of(play(script).ledger).tasks

    assert (a.status, b.status) == ("completed", "completed")
    assert 30_000 < a.ended_ms - b.ended_ms < 90_000


def test_a_remote_host_is_woken_and_its_outage_costs_no_attempt(play):
    def hosts(online):
        return [{"id": REMOTE, "name": "far", "online": online}]

    script = Script("--host", REMOTE).call(0, ["hosts", "list"], hosts("no"))
    script.call(1, ["hosts", "wake", "far", "--yes"], {"host": "far"}).call(
        9, ["hosts", "list"], hosts("yes")
    )
    script.launch(10, "a").read(13, "a", WORKING).on(16, "a", "terminals read", error="Host is not online")

    played = play(script.call(17, ["hosts", "list"], hosts("no")).read(200, "a", plain(done("a"))))

    (task,) = summary_of(played.ledger).tasks
    assert (task.status, task.attempts, task.host) == ("completed", 1, "far")
    assert len(events_in(played, HostLost)) == 2


def test_a_host_that_never_returns_becomes_a_question(play):
    script = Script("--host", REMOTE).launch(0, "a").on(5, "a", "terminals read", error="Host is not online")

    assert [question.kind for question in summary_of(play(script).ledger).questions] == ["host"]


def test_a_launch_whose_reply_was_lost_is_adopted(play):
    script = Script().launch(0, "a", "claude", error="Request timed out")

    played = play(script.read(9, "a", framed("claude", done("a"))))

    assert statuses(played) == {"a": "completed"}
    assert [each.adopted for each in events_in(played, Launched)] == [True]


def test_a_refused_launch_fails_its_task(play):
    played = play(Script().launch(0, "a", "nobody", error="No host agent config matching 'nobody'"))

    assert "No host agent config" in summary_of(played.ledger).tasks[0].reason


def test_a_read_that_was_cut_short_is_so_only_once(play):
    script = Script().launch(0, "a").read(3, "a", plain(done("a")))

    assert statuses(play(script.on(3.5, "a", "terminals read", reply='{"text": "* Rea'))) == {
        "a": "completed"
    }


def test_slips_before_the_first_launch_are_passed_over(play):
    script = Script().call(0, ["auth", "whoami"], error="Not logged in")
    script.call(1, ["projects", "list"], error="Host service for this machine isn't running")
    script.call(2, ["agents", "list"], error="Target host required").call(3, [], "superset")

    assert statuses(play(script.launch(600, "a").read(603, "a", plain(done("a"))))) == {"a": "completed"}


def test_times_may_be_since_1970_and_far_apart(play):
    played = play(
        Script().launch(1.8e9, "a").read(1.8e9 + 3, "a", WORKING).read(1.9e9, "a", plain(done("a")))
    )

    assert statuses(played) == {"a": "completed"}


def test_a_secret_on_a_recorded_screen_stays_out_of_the_trace(play):
    token = "ghp_" + "a1B2" * 9

    assert token.encode() not in play(Script().launch(0, "a").read(3, "a", plain(token, done("a")))).trace


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        (b'{"at": 1, "argv": ["status"], "ex', "line 3: this is not JSON"),
        (b'{"at": 1, "argv": "status", "exit": 0}', r"line 3: .*argv"),
        (b'{"argv": [], "exit": 0}', r"line 3: .*`at`"),
        (b'{"at": -1, "argv": [], "exit": 0}', "line 3: `at`"),
        (b'{"at": NaN, "argv": [], "exit": 0}', "line 3: "),
        (b"[" * 100_000, "line 3: "),
        (b"\xff\xfe", "line 3: "),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named(tmp_path, second, problem):
    path = tmp_path / "bad.jsonl"
    path.write_bytes(b'{"at": 0, "argv": ["status"], "exit": 0, "stdout": "\\ud83d"}\n\n' + second)

    with pytest.raises(SegueError, match=problem):
        play_transcript(path)


def test_a_file_that_is_no_transcript_is_refused(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "trace").write_text('{"crc":"00000000","format":1}\n')

    for name, problem in {
        "empty": "is empty",
        "trace": "a trace, not a",
        "none": "cannot read",
        ".": "cannot read",
    }.items():
        with pytest.raises(SegueError, match=problem):
            play_transcript(tmp_path / name)
