import json

import pytest

from segue.actors.plan.model import THIS_MACHINE, Agent, Check, Host, Integrate, Permissions, Task
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.problems import PlanError
from segue.actors.plan.rules import check_for_local

HOUR = 3_600_000


def plan_of(*tasks, **top):
    document = {"tasks": [{"id": "a", "objective": "o", **task} for task in tasks or [{}]], **top}
    return parse_plan(json.dumps(document).encode(), "plans/p.json", folder="/plans")


def checks(*commands):
    return tuple(Check(command, HOUR // 2) for command in commands)


def test_the_smallest_plan():
    plan = plan_of()
    assert (plan.name, plan.max_parallel, plan.backend, plan.integrate) == ("p", 4, "auto", False)
    assert plan.tasks == (Task("a", "o", "claude", 3, HOUR, verify="commit"),)
    assert plan.integration == Integrate("claude", 3, HOUR, history="linear")
    assert plan.permissions is None


def test_what_tasks_and_integration_inherit():
    plan = plan_of(
        {},
        {"id": "b", "setup": "own", "protect": "z", "copy": "key", "checks": [], "review": False},
        {"id": "c", "read_only": True},
        setup="top",
        copy=".env",
        protect="x",
        defaults={
            "agent": "codex",
            "setup": "usual",
            "protect": "y",
            "checks": "t",
            "review": "Human",
            "after": "a",
        },
        integrate={"attempts": 5},
    )
    a, b, c = plan.tasks
    assert (a.setup, a.protect, a.checks, a.review) == (
        checks("top", "usual"),
        ("x", "y"),
        checks("t"),
        "human",
    )
    assert (b.setup, b.protect, b.checks, b.review) == (checks("top", "own"), ("x", "y", "z"), (), None)
    assert (a.after, b.after, c.review) == ((), ("a",), None)
    assert plan.integration == Integrate(
        "codex", 5, HOUR, checks("t"), a.setup, (".env", "key"), ("x", "y"), "linear"
    )


def test_tables():
    plan = plan_of(
        {
            "checks": {"run": "t", "lock": "db", "retries": 2, "timeout": "90s"},
            "attachments": ["../a.png", "/b"],
        },
        agents={"codex": {"args": "-c 'a b'"}, "mine": {"command": ["x", ""], "env": {"N": 1, "B": True}}},
        hosts={"local": {"max_parallel": 2}},
        permissions={"allow": "pytest *"},
    )
    assert plan.tasks[0].checks == (Check("t", 90_000, "db", 2),)
    assert plan.tasks[0].attachments == ("/a.png", "/b")
    assert plan.agents == {
        "codex": Agent(like="codex", args=("-c", "a b")),
        "mine": Agent(command=("x", ""), env={"N": "1", "B": "true"}),
    }
    assert plan.hosts == {THIS_MACHINE: Host(2)}
    assert plan.permissions == Permissions(allow=("pytest *",))


@pytest.mark.parametrize(
    "written", [5400, 5400.0, "5400", "90m", "1h30m", "1h 30m", "1.5 Hours", "5400000ms"]
)
def test_durations(written):
    assert plan_of({"timeout": written}).tasks[0].timeout_ms == 5_400_000


@pytest.mark.parametrize(
    ("task", "key", "words"),
    [
        ({"objectve": "x"}, "objectve", 'Did you mean "objective"'),
        ({"max_parallel": 2}, "max_parallel", "top level"),
        ({"objective": " "}, "objective", "empty"),
        ({"objective": None}, "objective", "no objective"),
        ({"objective": "\ud800"}, "objective", "no character"),
        ({"id": None}, "id", "missing"),
        ({"id": "a "}, "id", "white space"),
        ({"id": "a\nb"}, "id", "control"),
        ({"id": "a\x1b[2J"}, "id", "\\x1b"),
        ({"id": "a\u202eb"}, "id", "invisible"),
        ({"id": "<id>"}, "id", "misread"),
        ({"after": "a"}, "after", "a -> a"),
        ({"needs": "A"}, "needs", 'Did you mean "a"'),
        ({"after": [], "needs": []}, "needs", "also set"),
        ({"agent": "superset"}, "agent", "no terminal"),
        ({"review": True}, "review", "who"),
        ({"model": "--yolo"}, "model", "option"),
        ({"attempts": 0}, "attempts", "from 1"),
        ({"attempts": True}, "attempts", "whole number"),
        ({"timeout": "1:30"}, "timeout", "1h30m"),
        ({"timeout": "1h30"}, "timeout", "1h30m"),
        ({"timeout": 0}, "timeout", "above zero"),
        ({"read_only": "maybe"}, "read_only", "true or false"),
        ({"commit": "me"}, "commit", "segue, agent"),
        ({"checks": ["t", {"lock": "x"}]}, "checks[1].run", "missing"),
        ({"checks": [None]}, "checks[0]", "nothing"),
        ({"files": ["a", "{b,..}/c"]}, "files[1]", "leaves"),
        ({"copy": "~/.ssh"}, "copy", "leaves"),
        ({"protect": "/etc"}, "protect", "leaves"),
        ({"protect": "tests\\**"}, "protect", '"tests/**"'),
        ({"protect": "a/**, b/**"}, "protect", "several"),
        ({"files": "!a"}, "files", "negated"),
        ({"files": "{1..99999999}"}, "files", "limit"),
        ({"host": "box", "copy": ".env"}, "copy", "copy_to_hosts"),
    ],
)
def test_a_bad_task(task, key, words):
    with pytest.raises(PlanError) as caught:
        plan_of(task)
    (problem,) = caught.value.problems
    assert problem.key == f"tasks[0].{key}"
    assert words in str(problem)


@pytest.mark.parametrize(
    ("top", "key"),
    [
        ({"remote": "--upload-pack=x"}, "remote"),
        ({"base": "-x"}, "base"),
        ({"tasks": []}, "tasks"),
        ({"tasks": {"a": {"objective": "o"}}}, "tasks"),
        ({"agents": {"mine": {}}}, "agents.mine"),
        ({"agents": {"mine": {"like": "vim"}}}, "agents.mine.like"),
        ({"defaults": {"id": "x"}}, "defaults.id"),
        ({"backend": "local", "defaults": {"agent": "amp"}}, "defaults.agent"),
        ({"backend": "local", "defaults": {"host": "box"}}, "defaults.host"),
        ({"backend": "local", "hosts": {"box": {}}}, "hosts.box"),
        ({"backend": "local", "integrate": {"agent": "amp"}}, "integrate.agent"),
    ],
)
def test_a_bad_plan(top, key):
    with pytest.raises(PlanError) as caught:
        plan_of(**top)
    assert [problem.key for problem in caught.value.problems] == [key]


def test_a_cycle_names_only_its_members():
    with pytest.raises(PlanError, match="cycle: b -> c -> b"):
        plan_of({"after": "b"}, {"id": "b", "after": "c"}, {"id": "c", "after": "b"})


def test_a_flood_of_problems_is_cut():
    with pytest.raises(PlanError, match="more problems") as caught:
        plan_of(*[{}] * 500)
    assert len(caught.value.problems) == 100


def test_the_local_backend_is_checked_once_chosen():
    check_for_local(plan_of({"review": "human", "fallback": "codex", "host": "local"}))
    with pytest.raises(PlanError) as caught:
        check_for_local(plan_of({"agent": "amp", "host": "box"}))
    assert [problem.key for problem in caught.value.problems] == ["agent", "host"]


@pytest.mark.parametrize(
    ("tasks", "top"),
    [
        ([{"host": "x"}, {"id": "b", "after": "a"}], {}),
        ([{}, {"id": "b", "after": "a", "host": "x", "read_only": True}], {}),
        ([{}, {"id": "b", "after": "a"}], {"defaults": {"host": ["x", "y"]}}),
        ([{}, {"id": "r", "after": "a", "read_only": True}, {"id": "b", "after": "r", "host": "x"}], {}),
        ([{}, {"id": "b", "host": "x"}], {"integrate": {}}),
    ],
)
def test_commits_cross_hosts_only_through_a_remote(tasks, top):
    with pytest.raises(PlanError, match="only through a git remote"):
        plan_of(*tasks, **top)
    assert plan_of(*tasks, **top, remote="origin").remote == "origin"


@pytest.mark.parametrize(
    ("tasks", "top"),
    [
        ([{}, {"id": "b", "after": "a"}], {"defaults": {"host": "x"}, "integrate": {}}),
        ([{"host": "x", "read_only": True}, {"id": "b", "after": "a"}], {"integrate": {}}),
        ([{"host": ["x", "y"]}, {"id": "b"}], {}),
    ],
)
def test_commits_that_stay_put_need_no_remote(tasks, top):
    assert len(plan_of(*tasks, **top).tasks) == 2
