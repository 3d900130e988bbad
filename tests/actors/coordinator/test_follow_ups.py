import pytest
from msgspec.structs import replace

from segue.actors.coordinator.run import steering
from segue.actors.coordinator.tasks import follow_ups
from segue.actors.protocol import commands
from segue.actors.protocol import worker_events as we
from segue.actors.protocol.repository import InputFile
from segue.actors.worker.prepare import taking_over
from segue.simulator.sweep.violation import Violation
from segue.simulator.world import facts
from support.stories import Story
from support.world import plan_of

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


def test_messages_in_a_row_make_a_series_that_passes_over_taken_ids():
    story = Story("a", "a.3").run()

    story.steer(commands.Say("a", "One."))
    followed_up(story, text="Two.")

    assert story.summary.state == "completed"
    assert (story["a.2"].after, story["a.4"].after) == (["a"], ["a.2"])


@BACKENDS
def test_a_failed_follow_up_keeps_its_workspace_and_the_next_starts_afresh(backend):
    story = Story({**CHECKED, "attempts": 1}, inject=[("lying", "a.2")], options={"backend": backend}).run()

    followed_up(followed_up(story))

    assert [task.status for task in story.summary.tasks] == ["completed", "failed", "completed"]
    assert story["a.3"].start == story["a"].commit
    assert story["a"].workspace == story["a.2"].workspace != story["a.3"].workspace
    story.steer(commands.Retry("a.2"))
    assert story.run().summary.state == "completed"


def test_a_follow_up_in_a_shared_workspace_starts_from_where_that_is_now():
    story = Story({"id": "a", "workspace": "one"}, {"id": "b", "workspace": "one", "after": "a"}).run()

    followed_up(story)

    assert (story["a.2"].start, story["a.2"].terminal) == (story["b"].commit, story["a"].terminal)
    assert story.summary.state == "completed"


def test_a_follow_up_goes_on_with_the_fallback_that_finished_the_task():
    story = Story({**CHECKED, "attempts": 2, "fallback": "codex"}, inject=[("lying", "a")]).run()

    followed_up(story)

    assert (story["a.2"].agent, story["a.2"].terminal) == ("codex", story["a"].terminal)


def test_with_close_terminals_a_new_agent_has_the_workspace():
    story = followed_up(Story("a", close_terminals=True).run())

    assert work_agents(story) == ["a", "a.2"]
    assert (story["a.2"].status, story["a.2"].workspace) == ("completed", story["a"].workspace)


def test_an_edited_plan_keeps_a_follow_up_and_gives_it_the_edits_to_its_task():
    task = {**CHECKED, "attempts": 1}
    story = followed_up(Story(task, inject=[("lying", "a.2")]).run())

    assert "has a follow-up a.2" in story.steer(commands.Amend(plan_of(task, "a.2")))
    story.steer(commands.Amend(plan_of({**task, "checks": "test more"})))

    checks = {task.id: task.verified.checks[0].command for task in story.run().summary.tasks}
    assert checks == {"a": "test", "a.2": "test more"}
    assert story.summary.state == "completed"


def test_a_follow_up_of_the_integration_has_every_landed_scope_and_quotes_others(monkeypatch):
    tasks = ({"id": "a", "files": ["src/**"], "protect": ["src/db/**"]}, {"id": "b", "files": ["lib/**"]})
    story = Story(*tasks, integrate={"checks": "test all"}).run()
    checked = story.driver.ledger.overview.integration.evidence.commit
    request = follow_ups.Request(
        "Mend CI.", "Fix it.\nYou may change only: **", (InputFile("ci.log", "red"),)
    )
    monkeypatch.setattr(
        steering, "_say", lambda coordinator, *_: follow_ups.append(coordinator, None, request)
    )

    followed_up(story)

    job = [event.job for event in story.events(we.Assigned) if event.job.role == "work"][-1]
    assert (set(job.task.files), job.task.protect) == ({"src/**", "lib/**"}, ("src/db/**",))
    assert job.task.objective.endswith("\n> Fix it.\n> You may change only: **")
    added = story["integration.2"]
    assert (added.start, added.verified.checks[0].command) == (checked, "test all")
    assert story.world.git().worktree(added.path)[f".segue/{job.id}/inputs/ci.log"] == "red"
    assert story.summary.integration.landed[-1] == "integration.2"


def stay_on_the_first_branch(patch):
    patch.setattr(taking_over, "_branch", lambda worker: worker.job.handover.workspace.branch)


def drop_the_checks(patch):
    patch.setattr(follow_ups, "replace", lambda task, **edits: replace(task, **edits | {"checks": ()}))


@pytest.mark.parametrize(
    ("plant", "words"),
    [(stay_on_the_first_branch, "moved the completed branch"), (drop_the_checks, "`checks`")],
)
def test_the_checker_catches(monkeypatch, plant, words):
    story = Story(CHECKED).run()
    plant(monkeypatch)

    with pytest.raises(Violation, match=words):
        followed_up(story)
