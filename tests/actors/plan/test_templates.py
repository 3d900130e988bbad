import json
import subprocess

import pytest

from segue.actors.plan.parse import parse_plan
from segue.actors.plan.patterns import matches
from segue.actors.plan.placeholders import Item, fill_command
from segue.actors.plan.problems import InvalidError, PlanError

MOVE = {"id": "move-{name}", "for_each": "p/*"}


def plan_of(*tasks, paths=("p/a", "p/b"), **top):
    document = {"tasks": [{"objective": "o", **task} for task in tasks], **top}
    return parse_plan(json.dumps(document).encode(), "p.json", expand=lambda _: paths)


def test_items_fill_every_text_and_leave_other_braces():
    plan = plan_of(
        MOVE | {"objective": "{item} {name} {x} ${name} {{name}}", "files": "{item}/{src,test}/**"},
        defaults={"checks": [{"run": "t {item}", "lock": "{name}"}, "lint"]},
        paths=["p/[a] *"],
    )
    (task,) = plan.tasks
    assert (task.id, task.template) == ("move-[a] *", "move-{name}")
    assert task.objective == "p/[a] * [a] * {x} ${name} {{name}}"
    assert (task.checks[0].run, task.checks[0].lock) == ("t 'p/[a] *'", "[a] *")
    assert matches("p/[a] */src/x", task.files)
    assert not matches("p/a b/src/x", task.files)
    assert [check.run for check in plan.integration.checks] == ["lint"]


def test_a_template_in_after():
    plan = plan_of(
        MOVE,
        {"id": "all", "after": "move-{name}"},
        {"id": "same-{name}", "for_each": ["p/*"], "after": "move-{name}"},
        {"id": "other-{name}", "for_each": ["x"], "after": "move-{name}"},
    )
    after = {task.id: task.after for task in plan.tasks}
    assert after["all"] == after["other-x"] == ("move-a", "move-b")
    assert (after["same-a"], after["same-b"]) == (("move-a",), ("move-b",))


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"id": "move"}, "same id"),
        ({"for_each": ["x/a", "y/a"]}, "use {item}"),
        ({"for_each": []}, "empty"),
        ({"for_each": "../*"}, "leaves"),
        ({"for_each": [".."], "files": "{item}/**"}, "leaves"),
        ({"for_each": ["superset"], "agent": "{item}"}, "no terminal"),
        ({"for_each": ["-x"], "host": "{item}"}, "option"),
        ({"for_each": ["x" * 300]}, "longer"),
        ({"for_each": list(range(20_001))}, "limit of 20,000"),
        ({"for_each": list(range(1000)), "objective": "x" * 100_000}, "64 MiB"),
    ],
)
def test_a_bad_template(task, words):
    with pytest.raises(PlanError) as caught:
        plan_of(MOVE | task)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "word", ["{item}", "'{item}'", '"{item}"', '"$(printf %s {item})"', "\"$(printf %s '{item}')\""]
)
@pytest.mark.parametrize(
    "text", ["a b", "it's", 'a"b', "$(echo x)", "`echo x`;&|", "a\\", "*", "~", "#", "{name}"]
)
def test_an_item_stays_one_word_for_a_real_shell(word, text, tmp_path):
    command = fill_command(
        f"# it's a comment\n: \"it's\" \\'; printf '<%s>' {word}", Item(text, is_path=True)
    )
    assert subprocess.check_output(["sh", "-c", command], cwd=tmp_path, text=True) == f"<{text}>"


@pytest.mark.parametrize(
    "command",
    [
        "sh -c 'ls {item}'",
        'bash -lc "ls {item}"',
        "eval ls {item}",
        "ssh box ls {item}",
        "echo `ls {item}`",
        "cat <<E\n{item}\nE",
    ],
)
def test_a_second_parse_takes_only_harmless_items(command):
    assert "p/a" in fill_command(command, Item("p/a", is_path=True))
    with pytest.raises(InvalidError):
        fill_command(command, Item("a;b", is_path=True))


def test_a_path_never_becomes_a_flag():
    assert fill_command("ls {item} x/{item}", Item("-l", is_path=True)) == "ls ./-l x/-l"
