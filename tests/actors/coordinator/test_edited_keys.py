"""An edit in mid-run is applied, or refused by its key's name."""

import pytest

from segue.actors.coordinator.run import amendment
from segue.actors.protocol.commands import Amend
from segue.simulator.sweep.violation import Violation
from segue.simulator.world import facts
from support.stories import Story
from support.world import plan_of

TASK = {"id": "a", "checks": "test"}
LIES = [("lying", "a", nth) for nth in range(2)]


def at_work(task, **top):
    story = Story(task, inject=LIES, **top).run(15_000)
    assert story["a"].status == "running"
    return story


@pytest.mark.parametrize(
    ("before", "after", "outcome"), [(1, 4, ("completed", 3)), (1, 2, ("failed", 2)), (4, 1, ("failed", 1))]
)
def test_attempts_hold_for_a_task_that_is_running(before, after, outcome):
    story = at_work(TASK | {"attempts": before})

    assert not story.steer(Amend(plan_of(TASK | {"attempts": after})))

    assert story.run().outcome == {"a": outcome}


def test_the_checker_sees_an_edit_of_attempts_that_is_ignored(monkeypatch):
    monkeypatch.setattr(amendment, "_follow_edit", lambda *_: None)
    story = at_work(TASK | {"attempts": 1})
    story.steer(Amend(plan_of(TASK | {"attempts": 4})))

    with pytest.raises(Violation, match="1 of its 4 attempts"):
        story.run()


def test_another_agent_makes_the_next_attempt():
    story = at_work(TASK)

    story.steer(Amend(plan_of(TASK | {"agent": "codex"})))

    assert (story.run()["a"].status, story["a"].agent) == ("completed", "codex")
    assert len(story.facts(facts.AgentStarted)) == 2


@pytest.mark.parametrize(
    ("key", "task", "top"),
    [
        ("base", {}, {"base": "other", "integrate": {}}),
        ("integrate", {}, {}),
        ("history", {}, {"integrate": {"history": "merges"}}),
        ("host", {"host": "north"}, {"integrate": {}, "remote": "origin"}),
    ],
)
def test_what_cannot_change_any_more_is_refused_by_name(key, task, top):
    story = at_work(TASK, integrate={})

    assert f"`{key}` cannot" in story.steer(Amend(plan_of(TASK | task, **top)))
    assert story.driver.ledger.overview.plan == story.plan
