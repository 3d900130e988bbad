import json
import subprocess

import pytest

from segue.actors.plan.expansion import expanded, instances
from segue.actors.plan.items import read_items, without_items
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.patterns import matches
from segue.actors.plan.problems import InvalidError, PlanError
from segue.actors.plan.select import only

FIX = {"id": "fix-{name}", "for_each": {"from": "audit"}}


def plan_of(*tasks):
    document = {"tasks": [{"objective": "o", **task} for task in ({"id": "audit"}, *tasks)]}
    return parse_plan(json.dumps(document).encode(), "p.json")


def made(*items, **keys):
    return instances(plan_of(FIX | keys).tasks[1], items, {}, {"audit", "fix-taken"})


@pytest.mark.parametrize(
    "text",
    [
        "a.py\nb c\n",
        "a.py\nb c",
        "\ufeffa.py\r\nb c\r\n",
        "a.py\rb\tc\r",
        "\n  a.py  \n\n\nb\u00a0c\na.py\n",
        "# Findings\n\n- `a.py`\n* b c\n-\n",
        "```text\n1. a.py\n2) b c\n```\n",
        "- [ ] a.py\n- [ ] b c\n",
    ],
)
def test_a_list_as_programs_write_it(text):
    assert read_items(text) == ("a.py", "b c")


def test_what_only_looks_like_markup_is_kept():
    items = ("#12", "-rf", "*.py", "1.2.3", "`id`", "[id].tsx", "none")

    assert read_items("\n".join(items)) == items


@pytest.mark.parametrize("text", ["", "\r\n", "\ufeff", "None.\n", "- (none)", "No issues found.", "[]"])
def test_ways_to_list_nothing(text):
    assert read_items(text) == ()


@pytest.mark.parametrize(
    ("text", "why"),
    [("a\0\n\0", "UTF-8"), ('[\n"a",\n"b"\n]', "JSON"), ("\n".join(map(str, range(501))), "limit of 500")],
    ids=["UTF-16", "JSON", "too many"],
)
def test_a_list_that_cannot_be_read(text, why):
    with pytest.raises(InvalidError, match=why):
        read_items(text)


def test_ids_are_plain_and_distinct():
    items = ("a/util.py", "b/util.py", "taken", "SQL injection in login (src/auth.py:12), by its name", "$;")

    assert [task.id for task in made(*items).tasks] == [
        "fix-util.py",
        "fix-util.py-2",
        "fix-taken-2",
        "fix-sql-injection-in-login-src-auth-py-12-by",
        "fix-item",
    ]


@pytest.mark.parametrize("command", ["printf %s {item}", "printf %s '{item}'", 'printf %s "{item}"'])
def test_a_hostile_item_is_one_word(command, tmp_path):
    items = ("$(touch x)", "`touch x`", "a; touch x", "'; touch x; '", '"; touch x; "', "* {name} $HOME\\")

    for item, task in zip(items, made(*items, checks=command).tasks, strict=True):
        assert subprocess.check_output(task.checks[0].run, shell=True, cwd=tmp_path, text=True) == item
    assert not list(tmp_path.iterdir())


def test_an_item_is_no_option():
    assert made("--exec=x", checks="t {item}").tasks[0].checks[0].run == "t ./--exec=x"


@pytest.mark.parametrize(
    "command",
    ["sh -c 't {item}'", "python3 -c \"open('{item}')\"", "node -e 'f(`{item}`)'", "awk '/{item}/' f"],
)
def test_only_a_plain_item_goes_into_another_program(command):
    tasks, refusals = made("a.py", "'+exit()+'", checks=command)

    assert [task.item for task in tasks] == ["a.py"]
    assert "cannot be quoted safely" in refusals[0]


@pytest.mark.parametrize("key", ["files", "tests"])
@pytest.mark.parametrize("item", ["*", "**", "{a,b}", "[a-z]", "?", "!x", "\\*"])
def test_an_item_is_no_pattern(item, key):
    patterns = getattr(made(item, **{key: "{item}/**"}).tasks[0], key)

    assert matches(f"{item}/f", patterns)
    assert not matches("a/f", patterns)


@pytest.mark.parametrize("item", ["..", "a/../b", ".", "./", "/", "/etc", "a\x1b[2J", "\ufffd", "a" * 501])
def test_an_item_that_cannot_be_used_is_named_and_the_rest_go_on(item):
    tasks, refusals = made("good", item, files="{item}/**")

    assert ([task.item for task in tasks], len(refusals)) == (["good"], 1)


@pytest.mark.parametrize(
    "command", ["cd {item} && t", "t \\\n {item}", "grep -E 'a|{item}' f", "A={item} t", "make do {item}"]
)
def test_an_item_may_be_any_argument(command):
    setup = [{"run": command, "inputs": "{item}/package.json", "outputs": "{item}/node_modules"}]

    assert made("ui", setup=setup).tasks[0].setup[0].outputs == ("ui/node_modules",)


def test_any_path_will_do_in_words():
    assert made("../a", "/api", objective="See {item}.").refusals == ()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"for_each": {"from": "audi"}}, 'Did you mean "audit"'),
        ({"for_each": {"form": "audit"}}, 'Did you mean "from"'),
        ({"for_each": {}}, '"from" is missing'),
        ({"for_each": {"from": "fix-{name}"}}, "themselves found during the run"),
        ({"id": "fix"}, "same id"),
        *(({key: "{item}"}, f"choose the `{key}`") for key in ("agent", "host", "workspace", "copy")),
        ({"attachments": "{name}"}, "choose the `attachments`"),
        *(
            ({"checks": run}, "would run")
            for run in ("{item}", 'a && "{item}"', "A=1 {item}", "sh -c {item}")
        ),
    ],
)
def test_a_template_that_is_refused(keys, message):
    with pytest.raises(PlanError, match=message):
        plan_of(FIX | keys)


def test_a_template_waits_for_its_lister_which_lists_even_alone():
    plan = plan_of(FIX, {"id": "other"})

    assert [task.after for task in plan.tasks] == [(), ("audit",), ()]
    assert [task.id for task in only(plan, ["fix-{name}"]).tasks] == ["audit", "fix-{name}"]
    assert only(plan, ["audit"]).tasks[0].lists_items


@pytest.mark.parametrize("order", [1, -1])
def test_templates_over_the_same_items_pair_up(order):
    test = FIX | {"id": "test-{name}", "after": "fix-{name}"}
    plan = plan_of(FIX, test, {"id": "end", "after": "test-{name}"})

    for template in plan.tasks[1:3][::order]:
        plan = expanded(plan, template.id, instances(template, "ab", {}, set()).tasks)

    assert {task.id: task.after for task in plan.tasks[3:]} == {
        "test-a": ("fix-a", "audit"),
        "test-b": ("fix-b", "audit"),
        "end": ("test-a", "test-b"),
    }


def test_commands_that_need_an_item_are_not_tried_before_the_run():
    template = plan_of(FIX | {"checks": ["t {item}", "lint"]}).tasks[1]

    assert [check.run for check in without_items(template).checks] == ["lint"]
