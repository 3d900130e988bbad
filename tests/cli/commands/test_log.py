import pytest

from segue.actors.errors import SegueError
from support.played import invoke, invoke_json, lied, saved


@pytest.fixture
def trace(tmp_path):
    return saved(tmp_path, lied())


def test_without_a_filter_every_step_has_a_line(trace):
    steps = lied().count(b"\n") - 1

    assert [int(line.split()[0]) for line in invoke("log", trace).stdout.splitlines()] == [
        *range(1, steps + 1)
    ]
    assert len(invoke_json("log", trace)) == steps


def test_a_task_has_its_workers_steps_and_those_that_name_it(trace):
    actors = {step["actor"] for step in invoke_json("log", trace, "--task", "api")}
    (held,) = invoke_json("log", trace, "--task", "e2e")

    assert actors == {"coordinator", "hosts", "worker:api"}
    assert any(event.get("task") == "e2e" for event in held["events"])


@pytest.mark.parametrize(
    ("name", "actors"),
    [
        ("hosts", {"hosts"}),
        ("api", {"worker:api"}),
        ("worker:api", {"worker:api"}),
        ("worker", {"worker:api", "worker:docs"}),
    ],
)
def test_actors(trace, name, actors):
    assert {step["actor"] for step in invoke_json("log", trace, "--actor", name)} == actors


def test_filters_narrow_each_other_and_repeats_widen(trace):
    def count(*filters):
        return len(invoke_json("log", trace, *filters))

    assert count("--kind", "checked") == 2
    assert count("--kind", "checked", "--kind", "Task-Completed") == 3
    assert count("--kind", "checked", "--task", "docs") == 0
    assert "No step matches" in invoke("log", trace, "--kind", "checked", "--task", "docs").stderr


@pytest.mark.parametrize(
    ("flag", "typed", "meant"),
    [("--task", "apu", "api"), ("--actor", "host", "hosts"), ("--kind", "cheked", "checked")],
)
def test_a_mistyped_filter_gets_a_suggestion(trace, flag, typed, meant):
    with pytest.raises(SegueError, match=f"Did you mean {meant}"):
        invoke("log", trace, flag, typed)
