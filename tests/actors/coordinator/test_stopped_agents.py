"""What stops an agent from outside costs no attempt, and at most one question."""

import pytest

from segue.actors.protocol.commands import Amend, Answer
from segue.simulator.world import facts
from support.stories import MINUTE_MS, Story
from support.world import plan_of

BACKENDS = pytest.mark.parametrize("generation", ["basic", "local"])
SCRIPT = {"agents": {"script": {"command": ["standin", "{prompt}"]}}, "defaults": {"agent": "script"}}


def story_of(generation, *tasks, **more):
    options = {"backend": "local"} if generation == "local" else {}
    return Story(*tasks, generation="full" if options else generation, options=options, **more)


@BACKENDS
@pytest.mark.parametrize("fault", ["limit-wording", "limit-menu", "limit-exit"])
def test_a_limit_in_any_form_is_waited_out(generation, fault):
    story = story_of(generation, "a", "b", max_parallel=1, inject=[(fault, "claude")]).run()

    assert story.outcome == {"a": ("completed", 1), "b": ("completed", 1)}
    assert len(story.facts(facts.LimitHit)) == 1


def test_a_fallback_that_is_added_takes_over_from_an_agent_that_waits():
    story = Story("a", inject=[("limit-wording", "claude")]).run(2 * MINUTE_MS)
    assert story["a"].status == "blocked"

    story.steer(Amend(plan_of({"id": "a", "fallback": "codex"})))

    assert (story.run()["a"].status, story["a"].agent) == ("completed", "codex")


@BACKENDS
@pytest.mark.parametrize("max_parallel", [1, 3])
@pytest.mark.parametrize(("program", "top"), [("claude", {}), ("plain", SCRIPT)])
def test_an_unknown_notice_is_one_question(generation, max_parallel, program, top):
    story = story_of(
        generation, *"abcd", max_parallel=max_parallel, inject=[("unknown-notice", program)], **top
    )

    [question] = story.run().summary.questions

    assert "accepted the new terms" in question.evidence
    assert "failed" not in {task.status for task in story.summary.tasks}
    story.world.log_in()
    story.steer(Answer(question.id, "Accepted."))
    assert story.run().summary.state == "completed"


@BACKENDS
def test_feedback_reaches_an_agent_that_shows_suggestions(generation):
    faults = [(name, "a", nth) for name in ("lying", "suggestion") for nth in range(5)]
    story = story_of(generation, {"id": "a", "checks": "test", "attempts": 6}, inject=faults)

    assert story.run().outcome == {"a": ("completed", 6)}
    assert story.world.fault_counts["suggestion"] == (0 if generation == "local" else 5)
