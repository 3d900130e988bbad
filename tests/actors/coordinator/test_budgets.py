import pytest
from msgspec.structs import replace

from segue.actors.plan.model import Budget
from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as ce
from segue.actors.protocol import messages as m
from segue.actors.protocol import worker_events as we
from segue.simulator.world import facts
from support.stories import HOUR_MS, Story

LOCAL = {"backend": "local"}
TEN = [f"t{number}" for number in range(10)]


def used(story):
    return sum(fact.tokens for fact in story.facts(facts.TokensUsed))


def asked(story):
    return [(question.kind, question.tasks) for question in story.summary.questions]


def with_budget(story, budget):
    return story.steer(commands.Amend(replace(story.plan, budget=budget)))


@pytest.mark.parametrize("backend", ["local", "superset"])
def test_a_budget_stops_ten_tasks_with_one_question_and_costs_no_attempt(backend):
    story = Story(*TEN, budget={"tokens": 70_000}, notify="ring", options={"backend": backend}).run()
    spent = used(story)

    assert asked(story) == [("budget", [])]
    assert "--plan" in story.summary.questions[0].remedy
    assert f"{spent:,} tokens" in story.summary.questions[0].evidence
    assert story.summary.usage.tokens == spent >= 70_000
    assert used(story.idle(HOUR_MS)) == spent
    assert {"blocked", "ready"} <= {task.status for task in story.summary.tasks}

    with_budget(story, Budget(tokens=5_000_000))

    assert story.run().outcome == dict.fromkeys(TEN, ("completed", 1))
    assert story.summary.usage.tokens == used(story) == sum(task.usage.tokens for task in story.summary.tasks)
    assert len(story.facts(facts.AgentStarted)) == 10
    announced = [send.message for step in story.steps for send in step.sends]
    assert [each.event for each in announced if isinstance(each, m.Announce)] == ["question", "ended"]


def test_a_budget_that_is_raised_too_little_asks_again_and_an_answer_is_refused():
    story = Story("a", "b", budget={"tokens": 1}, options=LOCAL).run()

    assert "--plan" in story.steer(commands.Answer("q1", "go on"))
    assert "--plan" in story.steer(commands.Approve("q1"))
    with_budget(story, Budget(tokens=2))

    [question] = story.run().summary.questions
    assert "of 2 tokens" in question.text
    with_budget(story, None)
    assert story.run().summary.state == "completed"


def test_a_tasks_budget_stops_only_that_task_and_frees_its_slot():
    capped = {"id": "a", "budget": {"usd": 0.001}}
    story = Story(capped, "b", "c", max_parallel=1, options=LOCAL).run()

    assert story.outcome == {"a": ("blocked", 1), "b": ("completed", 1), "c": ("completed", 1)}
    assert asked(story) == [("budget", ["a"])]
    story.steer(commands.Cancel("a"))
    assert (story.run().summary.state, asked(story)) == ("failed", [])


def test_reviews_fallbacks_and_failed_attempts_count():
    task = {"id": "a", "checks": "test", "attempts": 2, "fallback": "codex", "review": "claude"}
    story = Story(task, budget={"usd": 100}, inject=[("lying", "a")], options=LOCAL).run()

    turns = story["a"].turns
    assert [(turn.role, turn.agent) for turn in turns] == [
        ("work", "claude"),
        ("work", "codex"),
        ("review", "claude"),
    ]
    assert sum(turn.usage.tokens for turn in turns) == story["a"].usage.tokens == used(story)


def test_a_follow_up_is_charged_only_its_own_part_of_the_session():
    story = Story("a", budget={"usd": 100}, options=LOCAL).run()
    first = story["a"].usage

    story.steer(commands.Say("a", "More."))
    done, follow_up = story.run().summary.tasks

    assert story.events(we.AgentTakenOver)
    assert (done.usage, follow_up.usage.tokens) == (first, used(story) - first.tokens)


def test_the_turn_that_crosses_the_budget_is_verified_and_nobody_is_asked():
    whole = used(Story("a", budget={"usd": 100}, options=LOCAL).run())

    story = Story("a", budget={"tokens": whole}, options=LOCAL).run()

    assert story.events(ce.BudgetReached) and not story.events(ce.QuestionOpened)
    assert story.summary.state == "completed"


@pytest.mark.parametrize(("backend", "replies_max"), [("local", 3), ("superset", 9)])
def test_a_runaway_turn_overshoots_no_further_than_stated(backend, replies_max):
    story = Story("a", budget={"tokens": 1}, inject=[("runaway", "a")], options={"backend": backend}).run()

    assert len(story.facts(facts.TokensUsed)) <= replies_max


def test_an_agent_that_works_on_is_closed_and_its_successor_has_the_same_attempt():
    deaf = [("ignored-interrupt", "a", nth) for nth in range(9)]
    story = Story("a", budget={"tokens": 1}, inject=[("runaway", "a"), *deaf], options=LOCAL).run()

    assert [fact.cause for fact in story.facts(facts.AgentEnded)] == ["closed"]
    assert story["a"].usage.tokens == used(story)
    with_budget(story, None)
    assert story.run().outcome == {"a": ("completed", 1)}


def test_a_turn_is_not_interrupted_before_its_first_reply():
    story = Story("a", "b", budget={"tokens": 1}, inject=[("slow-first-reply", "b")], options=LOCAL).run()

    assert asked(story) == [("budget", [])]
    with_budget(story, None)
    assert story.run().outcome == {"a": ("completed", 1), "b": ("completed", 1)}


def test_the_wait_for_a_budget_is_no_part_of_the_time_limit():
    waits = [("background-command", "a")]
    story = Story({"id": "a", "timeout": "5m"}, budget={"tokens": 1}, inject=waits, options=LOCAL).run()

    with_budget(story.idle(HOUR_MS), None)

    assert story.run().outcome == {"a": ("completed", 1)}


def test_a_dialog_stays_open_at_a_budget_and_is_ruled_on_afterwards():
    options = LOCAL | {"permission_prompts": 1, "permission_kinds": ("allowed",)}
    story = Story("a", budget={"tokens": 1}, permissions={"allow": ["pytest *"]}, options=options).run()

    assert asked(story) == [("budget", [])]
    assert story.facts(facts.DialogOpened) and not story.facts(facts.DialogAnswered)
    with_budget(story, None)
    assert story.run().outcome == {"a": ("completed", 1)}


@pytest.mark.parametrize("fault", ["unpriced-model", "no-usage-record"])
def test_a_budget_that_cannot_see_an_agent_stops_until_a_person_accepts_that(fault):
    second = {"id": "b", "after": "a"}
    story = Story("a", second, budget={"usd": 100}, inject=[(fault, "a")], options=LOCAL).run()

    [question] = story.summary.questions
    assert "does not know what claude costs" in question.text
    assert (story["a"].usage.cost_usd, story["b"].attempts) == (None, 0)
    story.steer(commands.Approve(question.id))
    assert story.run().summary.state == "completed"
    assert story.summary.usage.partial


def test_tokens_still_hold_where_the_price_is_unknown():
    budget = {"usd": 100, "tokens": 5_000_000}
    story = Story("a", budget=budget, inject=[("unpriced-model", "a")], options=LOCAL).run()

    assert story.summary.state == "completed"
    assert [warning.kind for warning in story.summary.warnings] == ["budget"]


def test_an_agent_of_supersets_that_keeps_no_known_record_is_refused_at_the_start():
    story = Story({"id": "a", "agent": "script"}, budget={"usd": 1}).run()

    assert "cannot hold a budget" in story.summary.problem
    assert not story.facts(facts.AgentStarted)
