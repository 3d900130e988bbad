"""A person changes the integration branch: between two landings, and after the last."""

import pytest

from segue.actors.engine.replay import first_divergence
from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as e
from segue.actors.protocol.failure import Failure
from segue.simulator.simulation import Simulation
from segue.simulator.sweep.sweep import Brief, Trial
from segue.simulator.world.options import Options
from support.played import plan_of
from support.stories import MINUTE_MS, Story

KINDS = {
    "delete": "branch-restored",
    "rewind": "branch-restored",
    "rewrite": "branch-restored",
    "commit": "branch-extended",
}


def after_one_landing(deed):
    story = Story("a", {"id": "b", "after": "a"}, integrate={"checks": ["test all"]})
    story.trial.timeline.run(lambda: story.events(e.BatchLanded), 1 << 60)
    story.trial.branch_meddler.do(deed)
    return story


def after_the_end(deed):
    story = Story("a", {"id": "b", "after": "a"}, integrate={"checks": ["test all"]}).run()
    story.trial.branch_meddler.do(deed)
    story.steer(commands.Integrate())
    return story


def tip_of(story):
    return story.world.git().tip(story.summary.integration.branch)


def assert_whole(story):
    summary = story.summary
    assert (summary.state, summary.integration.landed) == ("completed", ["a", "b"])
    assert tip_of(story) == summary.integration.commit
    tree = story.world.git().tree
    assert all(tree(task.commit).items() <= tree(tip_of(story)).items() for task in summary.tasks)
    assert first_divergence(story.driver.header, story.steps) is None


@pytest.mark.parametrize("when", [after_one_landing, after_the_end])
@pytest.mark.parametrize("deed", KINDS)
def test_the_branch_ends_whole_and_the_run_says_what_happened(deed, when):
    story = when(deed).run()

    assert_whole(story)
    (warning,), git = story.summary.warnings, story.world.git()
    assert warning.kind == KINDS[deed]
    if deed == "commit":
        assert git.is_ancestor(*story.trial.branch_meddler.commits, tip_of(story))
    if deed == "rewrite":
        assert [git.tip(warning.text.split()[-1].rstrip("."))] == story.trial.branch_meddler.commits


@pytest.mark.parametrize(("when", "left_out"), [(after_one_landing, ["b"]), (after_the_end, [])])
def test_failing_commits_stay_unverified_and_in_place_until_the_person_takes_them_off(when, left_out):
    story = when("break").run()

    summary = story.summary
    assert [tip_of(story)] == story.trial.branch_meddler.commits != [summary.integration.commit]
    assert [warning.kind for warning in summary.warnings] == ["branch-failing"]
    assert list(summary.integration.left_out) == left_out and not story.events(e.BatchRepairing)

    story.trial.branch_meddler.do("undo")
    story.steer(commands.Integrate())
    assert_whole(story.run())


def test_failing_commits_that_are_taken_off_in_mid_run_leave_nothing_out():
    story = after_one_landing("break")
    story.trial.timeline.run(lambda: story.summary.warnings, 1 << 60)

    story.trial.branch_meddler.do("undo")

    assert_whole(story.run())


def checked_out():
    story = after_one_landing("nothing")
    story.world.git().add_worktree("/mine", story.summary.integration.branch)
    return story.run()


def test_a_branch_that_is_checked_out_waits_with_a_question_until_it_is_free():
    story = checked_out()
    before = tip_of(story)
    assert (story.summary.state, story.summary.questions[0].kind) == ("waiting", "branch")

    story.steer(commands.Answer("q1", "done"))
    story.idle(10 * MINUTE_MS)
    assert (tip_of(story), [each.id for each in story.summary.questions]) == (before, ["q2"])

    story.world.git().remove_worktree("/mine")
    assert_whole(story.idle(MINUTE_MS))


def test_a_run_that_waits_for_the_branch_can_be_cancelled():
    story = checked_out()

    story.steer(commands.Cancel())

    assert (story.run().summary.state, story.summary.questions) == ("cancelled", [])


def test_a_move_that_is_refused_for_no_visible_reason_is_given_up(monkeypatch):
    story = after_one_landing("nothing")
    perform = story.world.git().perform

    def refusing(path, operation):
        return Failure("refused", "No.") if getattr(operation, "expect", None) else perform(path, operation)

    monkeypatch.setattr(story.world.git(), "perform", refusing)

    assert story.run().summary.integration.left_out == {"b": "The integration branch could not be moved: No."}


@pytest.mark.slow
def test_the_sweep_meddles_with_the_branch_across_crashes():
    changes = set()
    for seed in range(25):
        trial = Trial(Brief(faults=("branch-meddling", "crash", "lost-reply")).scenario(seed))
        trial.driver.on_step.append(
            lambda step: changes.update(
                each.change for each in step.events if isinstance(each, e.BranchChanged)
            )
        )
        assert trial.run().invariant is None, seed

    assert len(changes) > 1


def test_tasks_that_end_together_land_in_one_batch_while_their_dependent_works():
    plan = plan_of("a", "b", "c", {"id": "d", "after": ["a", "b", "c"]}, integrate={"checks": ["test all"]})
    alike = Options("local", work_ms=(MINUTE_MS, MINUTE_MS), report_delay_ms=(9, 9), command_ms=(9, 9))
    simulation = Simulation(plan, options=alike)
    events = []
    simulation.driver.on_step.append(lambda step: events.extend(step.events))

    assert simulation.run().state == "completed"

    landed = [set(event.tasks) for event in events if isinstance(event, e.BatchLanded)]
    assert landed == [{"a", "b", "c"}, {"d"}]
