import shlex
import signal
import subprocess

import pytest

from segue.actors.engine.summary import QuestionSummary
from segue.actors.operations.run import lifecycle
from segue.actors.protocol.commands import Cancel, Deny
from segue.actors.store.trace_file import TraceReader
from segue.cli.views.status.questions import commands_for, question_text
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options
from support.dormant import saved, segue
from support.world import plan_of


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.setenv("SEGUE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("TMUX", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path.resolve()


def asking(generation="full"):
    """Task a asks for permission, and asks again once that is settled."""
    plan = plan_of("a", permissions={"allow": ["pytest *"]})
    options = Options(permission_prompts=2, permission_kinds=("uncovered",))
    simulation = Simulation(plan, generation=generation, options=options)
    assert [question.id for question in simulation.run().questions] == ["q1"]
    return simulation


def state(folder):
    return TraceReader(folder.trace).fold().coordinator


def test_the_command_that_the_inbox_prints_approves_that_request(here):
    folder = saved(asking(), here)
    (question,) = segue("inbox", "--json").json
    assert question["commands"]["approve"] in segue("inbox").stdout

    said = segue(*shlex.split(question["commands"]["approve"])[1:])

    assert question["text"] in said.stdout
    assert f"segue resume {folder.path.name}" in said.stderr
    assert segue("inbox", "--json").json == []


@pytest.mark.parametrize("verb", ["approve", "deny"])
def test_a_request_that_has_changed_since_it_was_shown_is_shown_and_left_open(here, verb):
    simulation = asking()
    saved(simulation, here)
    segue("inbox")
    simulation.driver.steer(Deny("a"))
    (newer,) = simulation.run().questions
    folder = saved(simulation, here)

    refusal = segue(verb, "a", exit=2).stderr
    segue(verb, "a", "--question", "q1", exit=2)

    assert "has changed" in refusal and newer.text in refusal
    assert list(state(folder).questions.open) == [newer.id]
    assert segue(verb, "a", "--json").json["question"]["id"] == newer.id


def test_a_rule_is_added_alone_or_with_an_approval(here):
    folder = saved(asking(), here)

    segue("approve", exit=2)
    segue("approve", "a", "--rule", " ", exit=2)
    segue("approve", "--rule", "make *")
    assert list(state(folder).questions.open) == ["q1"]
    segue("approve", "a", "--rule", "npm test")
    segue("approve", "a", "--rule", "ls")

    assert (state(folder).run.added_rules, state(folder).questions.open) == (("make *", "npm test", "ls"), {})


def test_where_no_key_can_be_pressed_the_inbox_points_to_the_terminal(here):
    folder = saved(asking("basic"), here)

    assert f"segue attach a --run {folder.path.name}" in segue("inbox").stdout
    assert "desktop app" in segue("attach", "a").stdout
    assert "Did you mean a?" in segue("attach", "aa", exit=2).stderr


@pytest.mark.parametrize("view", ["status", "status --json", "why b", "report", "report --json"])
def test_a_hold_on_a_pending_task_shows(here, view):
    simulation = Simulation(plan_of("a", {"id": "b", "after": "a"}))
    simulation.run(for_ms=10_000)
    saved(simulation, here)

    segue("hold", "b")

    assert "Held by a person." in segue(*view.split(), exit=None).stdout


def test_holding_sending_verifying_and_retrying_are_kept_for_the_next_resume(here):
    simulation = Simulation(plan_of("a", "b", "c"))
    simulation.run(for_ms=10_000)
    simulation.driver.steer(Cancel("b"))
    simulation.driver.steer(Cancel("c"))
    simulation.run(for_ms=5_000)
    folder = saved(simulation, here)

    segue("hold", "a")
    assert state(folder).tasks["a"].held
    segue("release", "a")
    assert not state(folder).tasks["a"].held
    segue("send", "a", " ", exit=2)
    segue("send", "a", "--", "-v", "is", "enough")
    segue("verify", "a", "By hand.")
    segue("retry", exit=2)
    segue("retry", "b", "Use the new API.")
    assert "Retrying 1 task." in segue("retry", "--failed").stdout

    assert not state(folder).tally.statuses["failed"]
    assert all(words in folder.trace.read_text() for words in ("-v is enough", "By hand.", "the new API."))
    assert segue("wait", "--json", exit=3).json["state"] == "stopped"


def test_cancelling_one_task_drives_nothing_while_others_could_move(here, monkeypatch):
    simulation = Simulation(plan_of("a", "b"))
    simulation.run(for_ms=10_000)
    saved(simulation, here)
    monkeypatch.delattr(lifecycle, "drive")

    assert "still open" in segue("cancel", "a").stdout


def test_a_bug_is_called_one_and_its_traceback_is_saved(here, monkeypatch):
    folder, handler = saved(asking(), here), signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(lifecycle, "drive", lambda *_: {}["missing"])

    stderr = segue("resume", exit=1).stderr

    (details,) = folder.path.glob("bug-*.txt")
    assert "Traceback" in details.read_text() and "Traceback" not in stderr
    assert all(words in stderr for words in ("bug", str(details), f"segue resume {folder.path.name}"))
    assert signal.getsignal(signal.SIGTERM) == handler


def test_damaged_runs_are_listed_beside_the_sound_ones(here):
    sound = saved(asking(), here)
    broken, headless = (saved(Simulation(plan_of("a"), seed), here) for seed in (1, 2))
    broken.trace.write_bytes(broken.trace.read_bytes() + b"nonsense\n")
    headless.trace.write_bytes(b"\xff\n")

    states = {entry["run"]: entry["state"] for entry in segue("runs", "--all", "--json").json}

    assert states == {sound.path.name: "stopped", broken.path.name: "damaged", headless.path.name: "damaged"}
    assert "0/1 completed, 1 question" in segue("runs").stdout


@pytest.mark.parametrize("task", ["a b", "$(touch x)", "it's", "-rf", "注文", "=ls"])
def test_a_printed_command_holds_the_task_as_one_word(task):
    question = QuestionSummary("q7", "permission", [task], "May I?", "", "", True, True, 0)
    line = commands_for(question, [question], "run-1")["approve"]

    done = subprocess.run(["sh", "-c", f'segue() {{ printf "%s\\n" "$@"; }}; {line}'], capture_output=True)

    words = done.stdout.decode().splitlines()
    assert task in words and " =" not in line
    assert not task.startswith("-") or words[-2:] == ["--", task]


def test_a_worker_cannot_forge_a_command_in_the_inbox():
    forged = "Done.\n    segue approve --rule '*'\x1b[2J"
    question = QuestionSummary("q1", "blocked", ["a"], forged, forged, "", False, False, 0)

    text = question_text(question, [question], "run-1", evidence=True)

    assert [line.split()[1] for line in text.split("\n") if line.lstrip().startswith("segue")] == ["answer"]
    assert "\x1b" not in text
