import pytest

from segue.actors.protocol import coordinator_events as ce
from segue.simulator.world import facts
from segue.simulator.world.options import Outage, UsageLimit
from support.stories import HOUR_MS, MINUTE_MS, Story

both_generations = pytest.mark.parametrize("generation", ["basic", "full"])


@both_generations
def test_twenty_tasks_on_three_hosts_need_a_person_only_for_what_no_rule_covers(generation):
    hosts = ["local", "north", "south"]
    tasks = [
        {"id": f"t{n}", "host": hosts[n % 3], "agent": ("claude", "codex")[n % 2], "checks": "test"}
        | ({"after": f"t{n - 7}"} if n >= 7 else {})
        for n in range(20)
    ]
    story = Story(
        *tasks,
        generation=generation,
        remote="origin",
        max_parallel=6,
        defaults={"timeout": "20m"},
        permissions={"allow": ["pytest *"], "deny": ["git push *"]},
        options={
            "outages": (Outage("north", 40_000, HOUR_MS),),
            "limits": (UsageLimit("codex", 3 * MINUTE_MS, 2 * HOUR_MS),),
            "permission_prompts": 30,
            "permission_kinds": ("allowed", "denied", "uncovered", "allowed", "compound", "cut-off"),
        },
    )
    story.driver.on_step.append(story.trial.person.stepped)

    story.trial.timeline.run(lambda: story.driver.is_over, 24 * HOUR_MS)

    assert set(story.outcome.values()) == {("completed", 1)}
    assert story.facts(facts.HostDown) and story.facts(facts.LimitHit)
    prompts = story.facts(facts.DialogOpened)
    # The older CLI cannot press the key that denies, so there a denial takes a person too.
    by_rule = ("allowed", "denied") if generation == "full" else ("allowed",)
    uncovered = [each for each in prompts if each.kind not in by_rule]
    if generation == "full":
        uncovered = [each for each in uncovered if "git push" not in each.command]
    questions = [event.question for event in story.events(ce.QuestionOpened)]
    assert len(prompts) == 30
    assert [question.kind for question in questions] == ["permission"] * len(uncovered)


@both_generations
def test_an_offline_host_is_woken_before_anything_is_sent_to_it(generation):
    story = Story({"id": "a", "host": "north"}, generation=generation, options={"asleep": ("north",)})

    assert story.run().outcome == {"a": ("completed", 1)}
    assert story.world.calls["hosts wake"] == 1


def test_a_wake_that_fails_is_one_question_while_other_hosts_carry_on():
    inject = [("failed-wake", "north", nth) for nth in range(3)]
    story = Story({"id": "a", "host": "north"}, "b", options={"asleep": ("north",)}, inject=inject).run()

    assert story.outcome == {"a": ("ready", 0), "b": ("completed", 1)}
    assert [question.kind for question in story.summary.questions] == ["host"]


def test_a_list_of_hosts_is_spread_over_within_each_hosts_limit():
    tasks = [{"id": f"t{n}", "host": ["north", "south"]} for n in range(4)]
    story = Story(*tasks, hosts={"north": {"max_parallel": 1}}).run(15_000)

    assert sorted(task.host for task in story.summary.tasks) == ["north", "south", "south", "south"]


def test_a_model_that_the_cli_cannot_choose_stops_the_run_before_anything_starts():
    story = Story({"id": "a", "model": "large"}, generation="basic").run()

    assert "cannot choose a model" in story.summary.problem
    assert story.world.calls["workspaces create"] == 0


def test_screens_take_over_when_hooks_are_dead():
    story = Story("a", inject=[("dead-hooks", "a")])

    assert story.run(10 * MINUTE_MS).outcome == {"a": ("completed", 1)}
    assert story.world.calls["agents read"] == 0


def test_a_person_is_told_of_a_question_and_of_the_end():
    story = Story("a", notify="ring", inject=[("blocked", "a")])
    story.driver.on_step.append(story.trial.person.stepped)

    story.trial.timeline.run(lambda: story.driver.is_over, HOUR_MS)

    assert [fact.title for fact in story.facts(facts.Notified)] == ["segue needs you", "segue has finished"]
    assert [fact.command for fact in story.facts(facts.CommandRan)] == ["ring", "ring"]
