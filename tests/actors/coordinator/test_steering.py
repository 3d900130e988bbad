import pytest

from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as ce
from segue.actors.protocol.effects import Operate
from segue.actors.protocol.repository import Put
from segue.simulator.world import facts
from support.stories import HOUR_MS, Story
from support.world import plan_of

ASKS = {"permission_prompts": 2, "permission_kinds": ("uncovered", "compound")}


def test_an_approval_is_bound_to_the_question_that_was_shown():
    story = Story("a", permissions={"allow": ["ls"]}, options=ASKS).run()
    [first] = story.summary.questions
    story.world.settle(story["a"].terminal)
    [second] = story.idle(120_000).run().summary.questions

    refusal = story.steer(commands.Approve("a", first.id))

    assert second.id != first.id
    assert "has changed" in refusal
    assert [fact.means for fact in story.run().facts(facts.DialogAnswered)] == ["person"]


def test_three_failures_of_a_kind_pause_launches_with_one_question():
    template = {"id": "move-{name}", "for_each": list("abcdef"), "checks": "test {item}", "attempts": 1}
    story = Story(template, max_parallel=1, inject=[("lying", f"move-{name}") for name in "abc"]).run()

    assert [question.kind for question in story.summary.questions] == ["failures"]
    assert len(story.facts(facts.AgentStarted)) == 3
    story.steer(commands.Retry())
    assert story.run().summary.state == "completed"


def test_a_pause_lets_running_tasks_finish_and_starts_no_other():
    story = Story("a", {"id": "b", "after": "a"}).run(15_000)

    story.steer(commands.Pause())

    assert story.run().outcome == {"a": ("completed", 1), "b": ("ready", 0)}
    assert story.summary.state == "paused"
    story.steer(commands.Pause(False))
    assert story.run().summary.state == "completed"


def test_cancelling_closes_the_agents_at_work_and_keeps_what_is_completed():
    story = Story("a", "b", inject=[("silent", "b")]).run(HOUR_MS // 4)

    story.steer(commands.Cancel())

    assert story.run().summary.state == "cancelled"
    assert (story["a"].status, story["b"].status, story["b"].reason) == ("completed", "failed", "cancelled")
    assert [fact.task for fact in story.facts(facts.TerminalClosed)] == ["b"]


def test_an_edited_plan_keeps_finished_work_and_takes_up_an_edited_failure():
    failing = {"id": "b", "checks": "test", "attempts": 1}
    story = Story("a", failing, inject=[("lying", "b")]).run()
    commit = story["a"].commit

    story.steer(commands.Amend(plan_of({"id": "a", "objective": "Other."}, {**failing, "attempts": 2})))

    assert story.run().outcome == {"a": ("completed", 1), "b": ("completed", 2)}
    assert story["a"].commit == commit


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (commands.Answer("a", "x"), "no open question"),
        (commands.Retry("a"), "is completed"),
        (commands.Cancel("aa"), "Did you mean a?"),
        (commands.Hold("a"), "is completed"),
        (commands.Pause(), "has ended"),
        (commands.Amend(plan_of({"id": "z"})), "cannot be removed"),
    ],
)
def test_a_command_that_cannot_apply_is_refused_and_changes_nothing(command, words):
    story = Story("a").run()
    before = story.summary

    assert words in story.steer(command)
    assert story.run().summary == before


def test_review_findings_go_back_to_the_author_for_a_bounded_number_of_rounds():
    task = {"id": "a", "review": "codex", "review_rounds": 2}
    once = Story(task, inject=[("review-rejection", "review a")]).run()
    always = Story(task, inject=[("review-rejection", "review a", nth) for nth in range(2)]).run()

    assert [review.approved for review in once["a"].reviews] == [False, True]
    assert once.outcome == {"a": ("completed", 1)}
    assert (always["a"].status, always["a"].commit) == ("failed", None)


def test_a_pair_that_fails_together_is_repaired_before_it_lands():
    story = Story("a", "b", "c", integrate={"checks": "test"}, options={"clashes": (("a", "c"),)}).run()

    assert sorted(story.summary.integration.landed) == ["a", "b", "c"]
    assert [event.role for event in story.events(ce.JobMade)].count("repair") == 1
    assert story.world.passes(story.summary.integration.commit, plan_wide=True)


def test_a_task_that_cannot_land_is_left_out_with_its_dependents():
    story = Story(
        "a",
        "b",
        {"id": "c", "after": "b"},
        {"id": "d", "after": "a"},
        max_parallel=1,
        integrate={"checks": "test", "attempts": 1},
        options={"clashes": (("a", "b"),)},
        inject=[("no-work", "repair b")],
    ).run()

    integration = story.summary.integration
    assert (integration.landed, list(integration.left_out)) == (["a", "d"], ["b", "c"])
    assert (story.summary.state, story["b"].status) == ("failed", "completed")


def test_a_hold_on_a_task_that_waits_for_another_shows_at_once():
    story = Story("a", {"id": "b", "after": "a"}).run(5_000)

    story.steer(commands.Hold("b"))
    assert (story["b"].status, story["b"].reason, story["b"].held) == ("blocked", "Held by a person.", True)
    story.steer(commands.Hold("b", held=False))
    assert (story["b"].status, story["b"].reason, story["b"].held) == ("pending", None, False)


def test_a_held_task_behind_a_failed_one_says_both_and_lets_the_run_end():
    story = Story("a", {"id": "b", "after": "a"}).run(5_000)
    story.steer(commands.Hold("b"))

    story.steer(commands.Cancel("a"))

    assert story.run().summary.state == "failed"
    assert story["b"].reason == "Held by a person. Waits for a, which has failed."
    story.steer(commands.Retry("a"))
    assert story.run().outcome["b"] == ("blocked", 0)


def test_no_question_has_the_id_of_a_task():
    story = Story("q1", "q2", permissions={"allow": ["ls"]}, options=ASKS).run()

    assert [question.id for question in story.summary.questions] == ["qq1", "qq2"]


def given_to(story):
    """All that the agents were typed, and the files that were written for them."""
    calls = (
        effect.operation for step in story.steps for effect in step.effects if isinstance(effect, Operate)
    )
    files = [file.text for call in calls if isinstance(call, Put) for file in call.input_files]
    return "\n".join((*files, *(fact.text for fact in story.facts(facts.TextTyped))))


@pytest.mark.parametrize("text", ["Use cfg['db']", 'Say "a\\b" or $HOME', "two  spaces", "a\tb", "one\ntwo"])
def test_a_persons_words_arrive_exactly(text):
    blocked = Story("a", inject=[("blocked", "a")]).run()
    blocked.steer(commands.Answer("a", text))
    asking = Story("a", permissions={"allow": ["ls"]}, options=ASKS).run()
    asking.steer(commands.Deny("a", asking.summary.questions[0].id, text))

    assert text in given_to(blocked.run()) and text in given_to(asking.run())


def test_messages_that_wait_together_arrive_whole():
    story, texts = Story("a").run(15_000), [f"{word} " * 60 + "ends" for word in ("one", "two", "three")]
    for text in texts:
        story.steer(commands.Say("a", text))

    assert all(text in given_to(story.run()) for text in texts)


def test_many_messages_that_wait_together_are_not_repeated_within_a_file():
    story, texts = Story("a").run(15_000), [f"Message {letter}." for letter in "ABCDEFGH"]
    for text in texts:
        story.steer(commands.Say("a", text))

    given = given_to(story.run())

    assert "\n\n".join(f"A person says: {text}" for text in texts) in given
    assert given.count(texts[0]) <= len(texts)
