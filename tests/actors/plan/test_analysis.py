import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.errors import SegueError
from segue.actors.plan.advice import warnings
from segue.actors.plan.graph import heights, longest_chain, waves
from segue.actors.plan.names import slug
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.select import only


def plan_of(*tasks, **top):
    document = {"tasks": [{"objective": "o", **task} for task in tasks], **top}
    return parse_plan(json.dumps(document).encode(), "p.json")


DIAMOND = plan_of(
    {"id": "d", "after": ["b", "c"]},
    {"id": "c", "after": "a"},
    {"id": "b", "after": "a"},
    {"id": "a"},
    {"id": "x-{item}", "for_each": [1, 2], "after": "a"},
)


def test_the_shape_of_a_diamond():
    assert waves(DIAMOND) == [["a"], ["c", "b", "x-1", "x-2"], ["d"]]
    assert longest_chain(DIAMOND) == ["a", "c", "d"]
    assert heights(DIAMOND) == {"a": 3, "b": 2, "c": 2, "d": 1, "x-1": 1, "x-2": 1}


@pytest.mark.slow
def test_a_chain_of_ten_thousand():
    plan = plan_of(*({"id": n, "after": [n - 1] * (n > 0), "files": "src/**"} for n in range(10_000)))
    assert len(waves(plan)) == len(longest_chain(plan)) == heights(plan)["0"] == 10_000
    assert len(only(plan, ["9999"]).tasks) == 10_000
    assert warnings(plan) == []


def test_only_keeps_dependencies_and_takes_templates():
    assert [task.id for task in only(DIAMOND, ["b"]).tasks] == ["b", "a"]
    assert [task.id for task in only(DIAMOND, ["x-{item}"]).tasks] == ["a", "x-1", "x-2"]
    with pytest.raises(SegueError, match=r'no task "x_1"\.\nDid you mean "x-1"'):
        only(DIAMOND, ["x_1"])


def test_only_parallel_editors_are_warned_of_overlap():
    first = {"id": "a", "files": "src/**"}
    second = {"id": "b", "files": "src/x.py"}
    (warning,) = warnings(plan_of(first, second))
    assert '"a" and "b"' in warning
    assert warnings(plan_of(first, {"id": "m", "after": "a"}, second | {"after": "m"})) == []
    assert warnings(plan_of(first, second | {"read_only": True})) == []
    assert warnings(plan_of(first, second, defaults={"workspace": "w"})) == []
    assert warnings(plan_of(first, second, regenerate={"src/x.py": "make"})) == []


def test_warnings_are_bounded():
    found = warnings(plan_of({"id": "t{item}", "for_each": list(range(500)), "files": "src"}))
    assert len(found) == 11
    assert "more" in found[-1]


@pytest.mark.parametrize(
    ("task", "top", "words"),
    [
        ({"files": "tests/api/**"}, {"protect": "tests"}, "forbids all"),
        ({"checks": "lint\ntest"}, {}, "set -e"),
        ({"timeout": 30}, {}, "only 30 seconds"),
        ({"fallback": "claude"}, {}, "its own agent"),
        ({"checks": "test {item}"}, {}, "no `for_each`"),
        ({}, {"integrate": {}}, "no checks"),
        ({}, {"hosts": {"box": {}}}, "No task runs on"),
    ],
)
def test_other_warnings(task, top, words):
    (warning,) = warnings(plan_of({"id": "a", **task}, **top))
    assert words in warning


def test_ordinary_ids_are_their_own_slug():
    assert [slug(name) for name in ("api", "move-core", "step_2", "7")] == ["api", "move-core", "step_2", "7"]


@settings(deadline=None, derandomize=True)
@given(st.text())
def test_slugs_are_safe_and_distinct(text):
    assert re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,47}", slug(text))
    relatives = {text, text.upper(), text + ".", "-" + text, slug(text)}
    assert len({slug(relative) for relative in relatives}) == len(relatives)
