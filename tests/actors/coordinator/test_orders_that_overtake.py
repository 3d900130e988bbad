"""Orders and edits of the plan that arrive while work is being set up, verified or reviewed."""

import pytest

from segue.actors.engine.system import Delivery
from segue.actors.protocol import commands
from segue.actors.protocol.messages import Steer, Verified
from segue.actors.protocol.values import COORDINATOR
from segue.simulator.world import facts
from support.stories import HOUR_MS, Story
from support.world import plan_of

TASK = {"id": "a", "checks": ["old"]}


def setting_up(ledger):
    return "a" in ledger.workers and ledger.workers["a"].progress.phase == "setup"


def working(ledger):
    return "a" in ledger.workers and ledger.workers["a"].has_agent


def checking(ledger):
    return "a" in ledger.workers and ledger.workers["a"].progress.phase == "check"


def verdict_on_its_way(ledger):
    return any(isinstance(send.message, Verified) for send in ledger.sends.values())


def in_review(ledger):
    return ledger.coordinator.tasks["a"].evidence is not None


def overtaken(moment, command, task=TASK, **top):
    """The Coordinator takes the command as the very next step."""
    story = Story(task, **top)
    assert story.trial.timeline.run(lambda: moment(story.driver.ledger), HOUR_MS)
    story.trial.checker.grants.vouched.add("a")
    story.driver._from_outside += 1
    story.driver._take(Delivery(COORDINATOR, Steer("at once", command)))
    assert story.driver.ledger.coordinator.run.commands == {"at once": None}
    return story.run()


def typed(story):
    return " ".join(fact.text for fact in story.facts(facts.TextTyped))


@pytest.mark.parametrize("checks", [["new"], [], ["old", "new"]])
@pytest.mark.parametrize(
    ("moment", "more"),
    [
        (checking, {}),
        (checking, {"verify": "clean"}),
        (verdict_on_its_way, {}),
        (in_review, {"review": "human"}),
        (in_review, {"review": "codex"}),
    ],
)
def test_a_task_is_judged_by_its_edited_checks_and_spends_no_attempt(moment, more, checks):
    story = overtaken(moment, commands.Amend(plan_of({**TASK, "checks": checks})), TASK | more)

    assert story.outcome == {"a": ("completed", 1)}
    assert [check.command for check in story["a"].verified.checks] == checks
    assert not typed(story)


@pytest.mark.parametrize("moment", [setting_up, working, checking])
def test_an_edited_set_up_runs_before_the_checks(moment):
    story = overtaken(moment, commands.Amend(plan_of(TASK | {"setup": "new"})), TASK | {"setup": "install"})

    ran = [fact.command for fact in story.facts(facts.CommandRan | facts.CheckRan)]
    assert (ran[-2:], story.outcome) == (["new", "old"], {"a": ("completed", 1)})


@pytest.mark.parametrize("moment", [working, checking, verdict_on_its_way])
@pytest.mark.parametrize(
    ("command", "words"),
    [
        (commands.Say("a", "Use ZEBRA."), "ZEBRA"),
        (commands.Amend(plan_of(TASK | {"objective": "Another."})), "has been edited"),
    ],
)
def test_news_reaches_the_agent_before_the_task_completes(moment, command, words):
    story = overtaken(moment, command)

    assert words in typed(story)
    assert story.outcome == {"a": ("completed", 1)}


@pytest.mark.parametrize("moment", [setting_up, checking, verdict_on_its_way])
def test_a_held_task_does_not_complete_until_it_is_released(moment):
    story = overtaken(moment, commands.Hold("a"), TASK | {"setup": "install"}).idle(HOUR_MS)
    assert story.outcome == {"a": ("blocked", 1)}

    story.steer(commands.Hold("a", False))

    assert story.run().outcome == {"a": ("completed", 1)}


def test_verify_takes_a_task_back_from_its_reviewer():
    story = overtaken(in_review, commands.Verify("a", "Mended by hand."), TASK | {"review": "codex"})

    assert (story["a"].status, story["a"].claimed.summary) == ("completed", "Mended by hand.")


def test_a_cancelled_verify_is_forgotten():
    story = Story("a", inject=[("blocked", "a")]).run()
    story.trial.person.give_command(commands.Verify("a", "By hand."))
    story.steer(commands.Cancel("a"))

    story.run().steer(commands.Retry("a"))

    assert story.run()["a"].status == "completed"
    assert story["a"].claimed.summary != "By hand."


def test_a_denial_survives_cancel_and_retry():
    story = Story({"id": "a", "review": "human"}).run()
    story.steer(commands.Hold("a"))
    for command in (commands.Deny("a", text="Use ZEBRA."), commands.Cancel("a"), commands.Retry("a")):
        assert story.steer(command) is None

    story.steer(commands.Hold("a", False))

    assert "ZEBRA" in typed(story.run())


def test_a_failed_reviewer_is_replaced_by_an_edit():
    task = {"id": "a", "review": "codex", "attempts": 1}
    story = Story(task, inject=[("agent-crash", "review a")]).run()
    assert "The review could not be done" in story["a"].reason

    story.steer(commands.Amend(plan_of(task | {"review": "claude"})))

    assert [review.reviewer for review in story.run()["a"].reviews] == ["claude"]


@pytest.mark.parametrize("permissions", [{"permissions": {"deny": ["git push *"]}}, {}])
def test_a_retried_task_is_judged_by_the_edited_permissions(permissions):
    task = TASK | {"attempts": 1}
    story = Story(task, permissions={"allow": ["git push *"]}, inject=[("lying", "a")]).run()
    edited = plan_of(task, **permissions)

    story.steer(commands.Amend(edited))
    story.steer(commands.Retry("a"))

    assert story.run().driver.ledger.workers["a"].permissions == edited.permissions


def test_an_edit_does_not_revive_a_cancelled_task():
    story = Story("a", "b").run(15_000)
    story.steer(commands.Cancel("b"))

    story.run().steer(commands.Amend(plan_of("a", "b", defaults={"attempts": 5})))

    assert story.run()["b"].status == "failed"


def test_the_integration_is_judged_by_its_edited_checks():
    def merging(ledger):
        return "_merge1" in ledger.workers

    edit = commands.Amend(plan_of(TASK, integrate={"checks": ["all", "more"]}))

    story = overtaken(merging, edit, integrate={"checks": "all"})

    assert [check.command for check in story.summary.integration.checks] == ["all", "more"]
