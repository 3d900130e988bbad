import pytest

from segue.actors.protocol import commands
from segue.actors.protocol import coordinator_events as ce
from segue.actors.protocol import worker_events as we
from support.stories import Story
from support.world import plan_of

AUDIT = {"id": "audit", "read_only": True}
FIX = {"id": "fix-{name}", "for_each": {"from": "audit"}, "files": "src/{item}/**", "checks": "test {item}"}
END = {"id": "end", "after": "fix-{name}"}
FOUND = [f"fix-audit-item{number}" for number in (1, 2, 3)]
CHECKED = {"checks": "test all"}


def ids(story):
    return [task.id for task in story.summary.tasks]


@pytest.mark.parametrize("backend", ["superset", "local"])
def test_each_item_is_a_task_that_is_reviewed_waited_for_and_landed(backend):
    untidy = [("untidy-list", "audit")]
    fix = FIX | {"review": "claude"}
    story = Story(AUDIT, fix, END, inject=untidy, integrate=CHECKED, options={"backend": backend})
    assert story["fix-{name}"].items_from == ["audit"]

    story.run()

    assert (story.summary.state, story.summary.warnings) == ("completed", [])
    assert (ids(story), story["end"].after) == (["audit", *FOUND, "end"], FOUND)
    assert [story[id].item for id in FOUND] == story["audit"].items
    assert all(story[id].reviews for id in FOUND)
    assert sorted(story.summary.integration.landed) == ["end", *FOUND]


def test_with_no_items_a_dependent_waits_for_what_the_template_did():
    story = Story(AUDIT, "a", FIX | {"after": "a"}, END, inject=[("empty-list", "audit")]).run()

    assert (story.summary.state, story.summary.warnings) == ("completed", [])
    assert (story["audit"].items, story["end"].after) == ([], ["a", "audit"])
    assert "No items were listed" in story.steer(commands.Retry("fix-{name}"))


@pytest.mark.parametrize(("times", "tasks", "warnings"), [(1, FOUND, []), (2, [], ["items"])])
def test_a_missing_list_is_asked_for_once_at_no_cost(times, tasks, warnings):
    story = Story(AUDIT, FIX, inject=[("no-list", "audit", n) for n in range(times)]).run()

    assert (story.summary.state, story["audit"].attempts) == ("completed", 1)
    assert (ids(story)[1:], [each.kind for each in story.summary.warnings]) == (tasks, warnings)


def test_an_item_that_stays_unusable_is_warned_of():
    story = Story(AUDIT, FIX, inject=[("hostile-items", "audit", n) for n in range(2)]).run()

    assert story.events(we.SentBack) == [we.SentBack("items")]
    assert (story.summary.state, len(story.summary.tasks)) == ("completed", 4)
    assert "../outside" in story["audit"].warnings[0].text


def test_several_listers_on_other_hosts_make_one_list():
    listers = AUDIT | {"id": "audit-{name}", "for_each": ["north", "south"], "host": "{name}"}
    story = Story(listers, FIX | {"for_each": {"from": "audit-{name}"}}, remote="origin").run()

    assert (story.summary.state, len(story.summary.tasks)) == ("completed", 8)


@pytest.mark.parametrize("target", ["audit", "fix-{name}", None])
def test_what_was_cancelled_finds_its_tasks_after_a_retry(target):
    story = Story(AUDIT, FIX, END)
    story.steer(commands.Cancel(target))
    assert not story.run().events(ce.ItemsAdded)

    story.steer(commands.Retry(None))

    assert (story.run().summary.state, ids(story)) == ("completed", ["audit", *FOUND, "end"])


def test_a_hold_on_the_template_passes_to_its_tasks():
    story = Story(AUDIT, FIX)
    story.steer(commands.Hold("fix-{name}", True))

    assert [story.run()[id].status for id in FOUND] == ["blocked"] * 3


def test_an_edited_template_reaches_the_tasks_that_are_not_completed():
    lying = [("lying", FOUND[1])]
    story = Story(AUDIT, FIX | {"attempts": 1}, END, inject=lying).run()
    assert story[FOUND[1]].status == "failed"
    overview = story.driver.ledger.overview
    assert overview.with_found_tasks(story.plan) == overview.plan

    assert story.steer(commands.Amend(plan_of(AUDIT, FIX | {"attempts": 2}, END))) is None

    assert (story.run().summary.state, ids(story)) == ("completed", ["audit", *FOUND, "end"])
    assert [story[id].attempts for id in FOUND] == [1, 2, 1]


@pytest.mark.parametrize(
    ("tasks", "refusal"),
    [
        ((AUDIT, "a"), "cannot be removed"),
        ((AUDIT, "a", FIX, FOUND[0]), "has a task of that id"),
        ((AUDIT, "a", FIX, {"id": "more-{name}", "for_each": {"from": "a"}}), "not asked for a list"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused(tasks, refusal):
    story = Story(AUDIT, "a", FIX).run()

    assert refusal in story.steer(commands.Amend(plan_of(*tasks)))


def test_follow_ups_add_no_items():
    story = Story(AUDIT, FIX).run()

    for task in ("audit", FOUND[0]):
        story.steer(commands.Say(task, "More."))

    assert (story.run().summary.state, story.summary.warnings) == ("completed", [])
    assert ids(story) == ["audit", *FOUND, "audit.2", f"{FOUND[0]}.2"]
