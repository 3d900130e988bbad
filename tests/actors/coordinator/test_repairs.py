import pytest

from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as ce
from support.stories import Story

DEPENDENT = {"id": "c", "after": ["a", "b"]}
either_kind = pytest.mark.parametrize("for_dependent", [True, False])


def conflict(for_dependent, a=(), b=(), inject=()):
    tasks = ({"id": "a", **dict(a)}, {"id": "b", **dict(b)}, *[DEPENDENT] * for_dependent)
    top = {} if for_dependent else {"integrate": {}}
    label = "c" if for_dependent else "b"
    inject = [(fault, f"{role} {label}", nth) for fault, role, nth in inject]
    return Story(*tasks, options={"conflicts": (("a", "b"),)}, inject=inject, max_parallel=1, **top).run()


def answer(story, command, *words):
    (question,) = story.summary.questions
    assert story.steer(command(question.tasks[0], question.id, *words)) is None
    return story.run()


@either_kind
def test_every_reviewer_of_either_side_must_approve(for_dependent):
    story = conflict(
        for_dependent, {"review": "codex"}, {"review": "claude"}, [("review-rejection", "review", 0)]
    )

    (repair,) = story.summary.repairs
    assert (story.summary.state, repair.status) == ("completed", "accepted")
    assert {each.reviewer for each in repair.reviews if each.approved and each.commit == repair.commit} == {
        "claude",
        "codex",
    }


@either_kind
def test_a_person_decides_on_a_repair_that_erases_a_task(for_dependent):
    story = conflict(for_dependent, inject=[("one-sided-repair", "repair", 0)])

    assert [repair.status for repair in story.summary.repairs] == ["in_review"]
    assert "drops work of b" in story.summary.questions[0].evidence
    assert answer(story, commands.Approve).summary.state == "completed"
    assert [warning.kind for warning in story.summary.warnings] == ["erased"]


@either_kind
def test_a_repair_fails_once_its_rounds_are_spent_and_can_be_tried_again(for_dependent):
    story = conflict(for_dependent, inject=[("one-sided-repair", "repair", 0)])

    answer(answer(story, commands.Deny, "Keep b."), commands.Deny, "Keep b.")

    (repair,) = story.summary.repairs
    assert (story.summary.state, repair.status, story.summary.warnings) == ("failed", "failed", [])
    assert not story.events(ce.TaskRebased | ce.BatchRepaired)
    story.steer(commands.Retry("c") if for_dependent else commands.Integrate())
    assert story.run().summary.repairs[-1].status == ("in_review" if for_dependent else "accepted")


@either_kind
def test_cancelling_the_run_withdraws_a_repairs_review(for_dependent):
    story = conflict(for_dependent, inject=[("one-sided-repair", "repair", 0)])

    story.steer(commands.Cancel())

    summary = story.run().summary
    assert (summary.state, summary.questions, summary.repairs[0].reason) == ("cancelled", [], "cancelled")
