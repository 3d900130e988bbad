import pytest

from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as ce
from segue.actors.protocol import worker_events as we
from segue.simulator.world import facts
from support.stories import HOUR_MS, MINUTE_MS, Story

CHECKED = {"id": "a", "checks": ["test"], "files": ["src/**"], "protect": ["src/tests/**"]}
both_generations = pytest.mark.parametrize("generation", ["basic", "full"])
every_program = pytest.mark.parametrize("agent", ["claude", "codex", "script"])


@every_program
@both_generations
@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("lying", "check"),
        ("no-work", "empty"),
        ("out-of-scope", "scope"),
        ("protected-file", "scope"),
        ("uncommitted", "uncommitted"),
    ],
)
def test_a_false_claim_goes_back_to_the_same_agent(fault, kind, generation, agent):
    story = Story(
        {**CHECKED, "commit": "agent", "agent": agent}, inject=[(fault, "a")], generation=generation
    )

    assert story.run().outcome == {"a": ("completed", 2)}
    assert [event.fault.kind for event in story.events(ce.JobFaulted)] == [kind]
    assert len(story.facts(facts.AgentStarted)) == 1


def test_a_task_that_keeps_lying_fails_and_only_its_dependents_wait():
    story = Story(CHECKED, {"id": "b", "after": "a"}, "c", inject=[("lying", "a", nth) for nth in range(3)])

    assert story.run().outcome == {"a": ("failed", 3), "b": ("pending", 0), "c": ("completed", 1)}
    assert (story["a"].commit, story["a"].verified.checks[0].exit) == (None, 1)
    assert story["b"].reason == "Waits for a, which has failed."
    assert story.summary.state == "failed"


@every_program
@both_generations
@pytest.mark.parametrize("fault", ["malformed-marker", "missing-marker", "echoed-marker", "wrong-task"])
def test_a_bad_report_gets_a_reminder_and_costs_no_attempt(fault, generation, agent):
    story = Story({**CHECKED, "agent": agent}, inject=[(fault, "a")], generation=generation)

    assert story.run().outcome == {"a": ("completed", 1)}
    assert [event.cause for event in story.events(we.Noted)] == ["reminder"]


def test_reminders_are_bounded_and_then_a_person_is_asked():
    story = Story(CHECKED, inject=[("missing-marker", "a", nth) for nth in range(3)]).run()

    assert [question.kind for question in story.summary.questions] == ["silent"]
    assert len(story.facts(facts.TextTyped)) == 2
    story.steer(commands.Answer("a", "Report, please."))
    assert story.run().outcome == {"a": ("completed", 1)}


@both_generations
def test_a_blocked_task_frees_its_slot_and_its_wait_is_not_timed(generation):
    story = Story(CHECKED, "b", inject=[("blocked", "a")], generation=generation, max_parallel=1).run()

    assert story.outcome == {"a": ("blocked", 1), "b": ("completed", 1)}
    story.idle(3 * HOUR_MS).steer(commands.Answer("a", "Use the first. It's $(safe)."))
    assert story.run().outcome["a"] == ("completed", 1)
    assert "Use the first. It’s $(safe)." in story.facts(facts.TextTyped)[0].text


@both_generations
def test_a_lost_launch_reply_is_followed_by_adoption(generation):
    story = Story(CHECKED, inject=[("lost-reply", "agents create")], generation=generation)

    assert story.run().outcome == {"a": ("completed", 1)}
    assert [event.adopted for event in story.events(we.Launched)] == [True]
    assert len(story.facts(facts.AgentStarted)) == 1


@both_generations
def test_a_silent_agent_is_suspected_and_then_stopped_at_its_limit(generation):
    task = {**CHECKED, "timeout": "30m", "fallback": "codex"}
    story = Story(task, inject=[("silent", "a")], generation=generation)

    assert story.run().outcome == {"a": ("completed", 2)}
    assert story.events(we.Suspected)
    assert [event.keys for event in story.events(we.Pressed)] == [("Escape",)] * (generation == "full")
    assert story["a"].agent == "codex"


def test_a_usage_limit_moves_to_the_fallback_in_the_same_workspace():
    story = Story({**CHECKED, "fallback": "codex"}, inject=[("usage-limit", "claude")])

    assert story.run().outcome == {"a": ("completed", 1)}
    first, second = story.facts(facts.AgentStarted)
    assert (first.program, second.program, first.workspace) == ("claude", "codex", second.workspace)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_usage_limit_pauses_that_agent_until_the_reset(agent):
    story = Story("a", "b", defaults={"agent": agent}, max_parallel=1, inject=[("usage-limit", agent)])

    assert story.run().outcome == {"a": ("completed", 1), "b": ("completed", 1)}
    [limit] = story.facts(facts.LimitHit)
    assert story.facts(facts.AgentStarted)[1].at_ms > limit.until_ms


def test_a_failed_login_is_one_question_for_all_tasks():
    story = Story("a", "b", "c", inject=[("failed-login", "claude")]).run()

    [question] = story.summary.questions
    assert (question.kind, sorted(question.tasks)) == ("login", ["a", "b", "c"])
    story.world.log_in()
    story.steer(commands.Answer(question.id, "Done."))
    assert set(story.run().outcome.values()) == {("completed", 1)}


def test_an_agent_that_puts_its_prompt_back_at_the_time_limit_is_replaced_without_a_question():
    task = {**CHECKED, "timeout": "10s", "budget": {"tokens": 10**9}}
    quick = {"backend": "local", "work_ms": (1000, 1000), "report_delay_ms": (0, 0)}
    story = Story(task, inject=[("slow-first-reply", "a")], options=quick).run()

    assert story.outcome == {"a": ("completed", 2)}
    assert len(story.facts(facts.AgentStarted)) == 2


def test_a_sleeping_laptop_wakes_to_no_time_out():
    story = Story({**CHECKED, "timeout": "5m"}, options={"work_ms": (120_000, 120_000)}).run(30_000)

    story.driver.sleep(8 * HOUR_MS)

    assert story.run().outcome == {"a": ("completed", 1)}


def test_a_flaky_check_is_shown_as_such_and_costs_no_attempt():
    story = Story({"id": "a", "checks": [{"run": "test", "retries": 1}]}, inject=[("flaky-check", "a: test")])

    assert story.run().outcome == {"a": ("completed", 1)}
    assert story["a"].verified.checks[0].flaky


def test_a_workspace_on_the_wrong_base_is_left_for_a_new_one():
    story = Story("a", {"id": "b", "after": "a"}, inject=[("wrong-base", "b")])

    assert set(story.run().outcome.values()) == {("completed", 1)}
    assert len(story.events(we.WorkspaceDropped)) == 1


def test_a_held_task_is_not_typed_to_or_timed():
    story = Story({**CHECKED, "timeout": "5m"}, inject=[("lying", "a")]).run(15_000)

    story.steer(commands.Hold("a"))
    story.idle(20 * MINUTE_MS)

    assert (story["a"].status, story.facts(facts.TextTyped)) == ("blocked", [])
    story.steer(commands.Hold("a", False))
    assert story.run().outcome == {"a": ("completed", 2)}


def test_a_persons_word_is_still_checked():
    story = Story({**CHECKED, "attempts": 1}, inject=[("lying", "a")]).run()

    story.steer(commands.Verify("a"))

    assert story.run()["a"].status == "failed"
    assert story["a"].claimed.by_person
    assert [fact.exit for fact in story.facts(facts.CheckRan)] == [1, 1]
