import pytest

from segue.actors.protocol import commands
from segue.simulator.world import facts
from support.stories import Story

BACKENDS = pytest.mark.parametrize("backend", ["superset", "local"])
CHECKED = {"id": "a", "files": ["src/**"], "checks": "test"}


def followed_up(story, task="a", text="Rename it."):
    assert story.steer(commands.Say(task, text)) is None
    return story.run()


def work_agents(story):
    return [fact.task for fact in story.facts(facts.AgentStarted) if fact.role == "Work"]


@BACKENDS
def test_a_follow_up_has_the_workspace_and_the_agent_and_is_landed(backend):
    story = Story(CHECKED, "b", integrate={"checks": "test all"}, options={"backend": backend}).run()
    first = story["a"]

    followed_up(followed_up(story), text="And document it.")

    git, last = story.world.git(), story["a.3"]
    assert story.summary.state == "completed"
    assert story.summary.integration.landed[2:] == ["a.2", "a.3"]
    assert (story["a"].commit, git.tip(first.branch)) == (first.commit, first.commit)
    assert git.tip(last.branch) == last.commit != story["a.2"].commit
    assert git.is_ancestor(story["a.2"].commit, last.commit)
    assert (last.terminal, last.workspace) == (first.terminal, first.workspace)
    assert sorted(work_agents(story)) == ["a", "b"]
    assert "Rename it." in story.facts(facts.TextTyped)[0].text
