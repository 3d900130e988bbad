"""`kill -9` at each step boundary in turn, with and without the loss of what was not synced."""

from collections import Counter

import pytest

from segue.simulator.world import facts
from support.stories import Story


def story_of(generation):
    return Story(
        "top",
        {"id": "left", "after": "top", "agent": "script"},
        {"id": "right", "after": "top", "review": "codex"},
        defaults={"checks": "test"},
        integrate={"checks": "test all"},
        options={"work_ms": (4000, 8000), "report_delay_ms": (1000, 2000), "conflicts": (("left", "right"),)},
        inject=[("lying", "top")],
        generation=generation,
    )


def deeds(story):
    """A repair and its review bear the name of whichever task lands second."""
    agents = Counter(
        (fact.task if fact.role == "Work" else "", fact.role) for fact in story.facts(facts.AgentStarted)
    )
    landings = [fact.new for fact in story.facts(facts.BranchMoved) if fact.branch.endswith("integration")]
    assert len(landings) == len(set(landings))
    return (
        story.outcome,
        agents,
        len(story.facts(facts.TurnStarted)),
        sorted(story.summary.integration.landed),
    )


@pytest.mark.parametrize(
    ("generation", "lose_bytes", "stride"),
    [
        pytest.param("basic", 0, 1, marks=pytest.mark.slow),
        pytest.param("full", 10**6, 1, marks=pytest.mark.slow),
        ("full", 10**6, 5),
    ],
)
def test_the_plan_finishes_with_no_second_agent_and_no_work_redone(generation, lose_bytes, stride):
    calm = story_of(generation).run()
    assert calm.summary.state == "completed"
    expected = deeds(calm)

    for seq in range(1, len(calm.steps) + 1, stride):
        story, crashes = story_of(generation), [seq]

        def crash(step, story=story, crashes=crashes):
            if step.seq in crashes:
                crashes.clear()
                story.trial.process_faults.crash(3_000, lose_bytes)

        story.driver.on_step.append(crash)
        assert (deeds(story.run()), crashes) == (expected, []), seq
