"""A run that is exported and then played ends as it did."""

from itertools import pairwise

import pytest

from segue.actors.protocol.commands import Answer, Approve, Cancel, Deny, Retry
from segue.simulator.player.play import play_transcript
from segue.simulator.player.transcript import Origin
from segue.simulator.simulation import Simulation
from segue.simulator.world.options import Options, Outage
from support.transcripts import exported, lines_in, plan_of, save, statuses, summary_of

PLAN = plan_of("""
    [defaults]
    agent = "claude"
    objective = "Do it."
    attempts = 2
    checks = ["make test"]
    [[tasks]]
    id = "a"
    [[tasks]]
    id = "b"
    agent = "codex"
    [[tasks]]
    id = "c"
    after = ["a", "b"]
""")
ASKING = plan_of("""
    permissions = {allow = ["pytest *"], deny = ["git push *"]}
    defaults = {objective = "Do it."}
    tasks = [{id = "a", agent = "claude"}, {id = "b", agent = "codex"}]
""")
GENERATIONS = pytest.mark.parametrize("generation", ["basic", "full"])


def outcome(ledger):
    summary = summary_of(ledger)
    tasks = [(t.id, t.status, t.reason, t.attempts, t.commit, t.claimed, t.verified) for t in summary.tasks]
    return summary.state, tasks, sorted((asked.kind, asked.text) for asked in summary.questions)


def assert_plays_alike(simulation, folder):
    played = play_transcript(exported(simulation.driver.disk, folder))
    assert played.unanswered is None
    assert outcome(played.ledger) == outcome(simulation.driver.ledger)
    return played


@pytest.mark.slow
@GENERATIONS
@pytest.mark.parametrize(
    "faults",
    [
        {"lying": 1},
        {"lying": 0.5, "out-of-scope": 0.3, "no-work": 0.3},
        {"blocked": 1},
        {"malformed-marker": 0.7},
        {"agent-crash": 0.6},
        {"lost-reply": 0.3, "truncated-json": 0.1},
        {"late-launch": 0.5},
        {"usage-limit": 0.5},
        {"conflict": 1},
    ],
    ids="+".join,
)
def test_faults_play_to_the_same_end(tmp_path, generation, faults):
    simulation = Simulation(PLAN, 3, generation, faults)
    simulation.run()

    assert simulation.world.injections
    assert_plays_alike(simulation, tmp_path)


def test_eight_tasks_whose_calls_wait_their_turn_play_to_the_same_end(tmp_path):
    tasks = ", ".join(f'{{id = "t{n}", agent = "claude", objective = "Do it."}}' for n in range(8))
    simulation = Simulation(plan_of(f"max_parallel = 8\ntasks = [{tasks}]"), 1, "basic", {"slow-calls": 1})
    assert simulation.run().state == "completed"

    assert_plays_alike(simulation, tmp_path)

    calls = lines_in(tmp_path / "export.jsonl")
    assert all(one["at"] + one["took"] <= next["at"] + 0.001 for one, next in pairwise(calls))


@GENERATIONS
def test_a_person_s_answers_and_approvals_are_played_as_theirs(tmp_path, generation):
    simulation = Simulation(ASKING, 1, generation, {"permission": 0.7, "blocked": 0.5})
    given = 0
    while (summary := simulation.run()).questions and given < 12:
        asked, given = summary.questions[0], given + 1
        if asked.kind == "blocked":
            simulation.driver.steer(Answer(asked.id, "The first way."))
        elif asked.deniable and given % 2:
            simulation.driver.steer(Deny(asked.id, asked.id))
        elif asked.approvable:
            simulation.driver.steer(Approve(asked.id, asked.id))
        else:
            given -= 1
            break

    played = assert_plays_alike(simulation, tmp_path)

    assert sum("a person:" in note for note in played.notes) == given > 0


def test_a_cancel_a_crash_and_a_retry_play_to_the_same_end(tmp_path):
    simulation = Simulation(PLAN, 2)
    simulation.run(for_ms=15_000)
    simulation.driver.steer(Cancel("b"))
    simulation.run(for_ms=5_000)
    simulation.driver.kill()
    assert simulation.run().state == "failed"
    simulation.driver.steer(Retry())
    assert simulation.run().state == "completed"

    assert_plays_alike(simulation, tmp_path)


def test_a_run_that_could_not_start_and_was_resumed_plays_to_the_same_end(tmp_path):
    simulation = Simulation(PLAN, options=Options(outages=(Outage("", 0, 60_000),)))
    assert simulation.run().problem
    simulation.driver.kill()
    simulation.timeline.after(60_000, simulation.driver.start)
    simulation.timeline.run(lambda: simulation.driver.running, 10**6)
    assert simulation.run().state == "completed"

    assert_plays_alike(simulation, tmp_path)


def test_a_check_that_had_not_ended_is_not_taken_to_pass(tmp_path):
    simulation = Simulation(PLAN, 1, "basic")
    workers = simulation.driver.ledger.workers
    simulation.driver.start()
    assert simulation.timeline.run(
        lambda: any(each.progress.phase == "check" for each in workers.values()), 10**7
    )

    played = play_transcript(exported(simulation.driver.disk, tmp_path))

    assert "completed" not in statuses(played).values()
    assert played.unanswered.startswith("the check `make test`")


@GENERATIONS
def test_the_calls_alone_give_the_plan_and_the_failed_checks(tmp_path, generation):
    simulation = Simulation(PLAN, 3, generation, replay=[("lying", "a", 0)])
    assert [task.attempts for task in simulation.run().tasks] == [2, 1, 1]
    lines = lines_in(exported(simulation.driver.disk, tmp_path))

    played = play_transcript(
        save([{k: v for k, v in line.items() if k != "segue"} for line in lines], tmp_path)
    )

    tasks = {
        task.id: (task.status, task.attempts, sorted(task.after)) for task in summary_of(played.ledger).tasks
    }
    assert tasks == {"a": ("completed", 2, []), "b": ("completed", 1, []), "c": ("completed", 1, ["a", "b"])}
    assert "`make test` was not run. Modelled: it exited 1." in played.notes


def test_an_export_keeps_the_released_spelling_of_its_origin():
    assert Origin.__struct_encode_fields__ == ("started_ms", "setting", "plan")
