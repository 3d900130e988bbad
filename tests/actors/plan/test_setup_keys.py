"""`inputs` and `outputs` on a set-up entry."""

import json

import pytest

from segue.actors.errors import SegueError
from segue.actors.plan.parse import parse_plan


def plan_with(entry, key="setup", **task):
    document = {
        "defaults": {key: [{"run": "make", **entry}]},
        "tasks": [{"id": "a", "objective": "Do.", **task}],
    }
    return parse_plan(json.dumps(document).encode(), "plan.json")


@pytest.mark.parametrize("typed", ["deps", "deps/", "./deps", "deps/**", "deps/*", " deps//"])
def test_an_output_is_the_same_however_it_is_typed(typed):
    plan = plan_with({"inputs": "lock", "outputs": typed})

    assert {(each.inputs, each.outputs) for each in (*plan.tasks[0].setup, *plan.integration.setup)} == {
        (("lock",), ("deps",))
    }


@pytest.mark.parametrize(
    ("entry", "key", "words"),
    [
        ({"inputs": ["lock"]}, "setup", 'without "outputs"'),
        ({"inputs": [], "outputs": ["deps"]}, "setup", 'without "inputs"'),
        ({"inputs": "lock", "outputs": "deps"}, "checks", "It belongs in `setup`"),
        ({"inputs": "../lock", "outputs": "deps"}, "setup", "leaves the repository"),
        *(
            ({"inputs": "lock", "outputs": path}, "setup", "leaves the repository")
            for path in ("/x", "a/../..")
        ),
        *(
            ({"inputs": "lock", "outputs": path}, "setup", "cannot be an output")
            for path in (".", "*", ".git/x")
        ),
        *(
            ({"inputs": "lock", "outputs": path}, "setup", "only wildcard")
            for path in ("**/x", "{a,b}", "a, b")
        ),
    ],
)
def test_a_mistake_is_named(entry, key, words):
    with pytest.raises(SegueError) as raised:
        plan_with(entry, key)

    assert words in str(raised.value)


def test_an_item_is_filled_in_and_the_integration_has_none():
    entry = {"inputs": "{item}/lock", "outputs": "{item}/deps"}
    plan = plan_with(entry, id="t-{name}", for_each=["app/[id]"])

    assert [(each.inputs, each.outputs) for each in plan.tasks[0].setup] == [
        (("app/\\[id\\]/lock",), ("app/[id]/deps",))
    ]
    assert [(each.run, each.outputs) for each in plan.integration.setup] == [("make", ())]
