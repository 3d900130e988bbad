import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from segue.actors.plan import keys
from segue.actors.plan.advice import warnings
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.problems import PlanError
from support.profiles import scaled

TEXTS = {
    "toml": '[[tasks]]\nid = 1.10\nobjective = """\nДа\nнет\n"""\n'
    '[[tasks]]\nid = "no"\nobjective = "o"\nneeds = 1.10\n',
    "yaml": "tasks:\n- id: 1.10\n  objective: |\n    Да\n    нет\n"
    "- id: no\n  objective: o\n  depends_on: 1.10\n  files:\n",
    "json": '// x\n{"$schema": "s", "tasks": [{"id": 1.10, "objective": "Да\\nнет"},\n'
    '{"id": "no", "objective": "o", "after": ["1.10",], "files": null}]}',
}
quick = scaled(120)


def problems_of(text, form):
    with pytest.raises(PlanError) as caught:
        parse_plan(text if isinstance(text, bytes) else text.encode(), f"p.{form}")
    return caught.value.problems


@pytest.mark.parametrize("form", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_plans_as_people_save_them(form, encoding):
    for newline, name in (
        ("\n", f"p.{form}"),
        ("\r\n", f"p.{form.upper()}"),
        ("\r", f"p.{form}.txt"),
        ("\n", "p"),
    ):
        plan = parse_plan(TEXTS[form].replace("\n", newline).encode(encoding), name)
        found = [(task.id, task.objective, task.after) for task in plan.tasks]
        assert (plan.name, found) == ("p", [("1.10", "Да\nнет", ()), ("no", "o", ("1.10",))])


@pytest.mark.parametrize(
    ("form", "text", "lines"),
    [
        (
            "toml",
            'nam = 1\n[[tasks]]\nid = "a"\nobjective = """\n[[tasks]]\nid = 2"""\n[[tasks]] # [x]\n'
            '"id" = "a"\n'
            "objective = 'o'\n[[tasks.checks]]\nrun = 't'\n[[tasks.checks]]\nrun = 't'\nretries = -1\n",
            [1, 8, 14],
        ),
        (
            "yaml",
            "nam: 1\ntasks:\n- {id: a, objective: o}\n- objective: o\n  id: a\n  checks:\n  - t\n  - run: t\n"
            "    retries: -1\n",
            [1, 5, 9],
        ),
        (
            "json",
            '{"nam": 1.5,\n"tasks": [{"id": "a", "objective": "}"},\n{"id": "a", "objective": "o",\n'
            '"checks": ["t", {"run": "t",\n"retries": -1}]}]}',
            [1, 3, 5],
        ),
    ],
)
def test_all_problems_come_at_once_with_their_lines(form, text, lines):
    found = problems_of(text, form)
    assert [problem.key for problem in found] == ["nam", "tasks[1].id", "tasks[1].checks[1].retries"]
    assert [problem.line for problem in found] == lines
    assert str(found[0]) == f'p.{form}:1: nam: unknown key "nam"\n  Did you mean "name"?'


BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("form", "text", "line", "words"),
    [
        ("toml", "name = 'a'\nname = 'b'\n", 2, "twice"),
        ("yaml", "name: a\nname: b\ntasks: {id: a, objective: o}", 2, "already set on line 1"),
        ("json", '{"tasks": [{"id": "a", "objective": "o",\n"id": "b"}]}', 2, "already set on line 1"),
        ("toml", "\nname = “a”", 2, "curly"),
        ("toml", "\ntimeout = 90s", 2, "quotes"),
        ("toml", 'name = "C:\\dir"', 1, "backslash"),
        ("toml", b"\nname = 'caf\xe9'", 2, "UTF-8"),
        ("toml", b"\xef\xbb\xbf\n\n\xe9 = 1", 3, "UTF-8 text (byte 0xe9)"),
        ("toml", " \n", 1, "empty"),
        ("toml", "a = " + "[" * 5000, None, "nested"),
        ("toml", "a." * 5000 + "a = 1", 1, "nested"),
        ("json", "[" * 5000, None, "nested"),
        ("json", "[]", 1, "a list"),
        ("yaml", "[" * 100, 1, "nested"),
        ("yaml", BOMB, 18, "aliases"),
        ("yaml", "a: &a [*a]", 1, "alias"),
        ("yaml", "tasks:\n- files: *.py", 2, "quotes"),
        ("yaml", "tasks:\n\t- id: a", 2, "tabs"),
        ("yaml", "tasks:\n- id: a\n  objective: o\n  checks: ! grep TODO x", 4, "tag"),
        ("yaml", "tasks:\n- id: a\n  objective: o\n  acceptance:\n  - Status: 422", 5, "quotes"),
        ("yaml", "# x\nname:\xa0a\ntasks: []", 2, "non-breaking"),
        ("toml", "[[tasks]]\nid = 'a'\nobjective = 'o'\nfor_each = 5", 4, '"5"'),
        ("toml", "setup = {}\n[[tasks]]\nid = 'a'\nobjective = 'o'", 1, '"run" is missing'),
        ("yaml", "name: a\n---\nname: b", 3, "second"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file(form, text, line, words):
    (problem,) = problems_of(text, form)
    assert problem.line == line
    assert words in str(problem)


def test_a_huge_file_is_refused_unread():
    assert "16 MiB" in problems_of(b"#" * (16 * 2**20 + 1), "yaml")[0].message


def test_yaml_anchors_and_a_bare_integrate():
    text = b"x-base: &b {objective: o, attempts: 5}\ntasks:\n- {attempts: 2, <<: *b, id: a}\nintegrate:\n"
    plan = parse_plan(text, "p.yml")
    assert (plan.tasks[0].objective, plan.tasks[0].attempts, plan.integrate) == ("o", 2, True)


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml_value(key)} = {toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",\n".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def outcome(data, form):
    try:
        plan = parse_plan(data, f"p.{form}", expand=lambda _: ["p/a", "p/b c"])
    except PlanError as error:
        assert all(problem.suggestion and problem.line for problem in error.problems)
        return sorted(problem.key for problem in error.problems)
    warnings(plan)
    return plan


words = st.sampled_from(["a", "no", "1.10", "90s", "local", "{item}", "x/*", "", "null", "日本"]) | st.text(
    "ab {}[]*,/\\.:#'\"-\n", max_size=6
)
anything = st.recursive(
    words | st.integers(-1, 5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["run", "command", "local", "claude", "checks", "allow"]), inner, max_size=2
        )
    ),
    max_leaves=3,
)
settings_ = st.dictionaries(st.sampled_from(list(keys.TASK_KEYS)), anything, max_size=2)
documents = st.builds(
    lambda tasks, defaults, top: (
        {
            "tasks": [{"id": f"t{n}{{name}}", "objective": "o"} | task for n, task in enumerate(tasks)],
            "defaults": defaults,
        }
        | top
    ),
    st.lists(settings_, min_size=1, max_size=2),
    st.just({}) | settings_,
    st.dictionaries(st.sampled_from(list(keys.PLAN_KEYS)), anything, max_size=1),
)


@quick
@given(documents)
def test_the_three_formats_agree(document):
    stream = io.BytesIO()
    YAML().dump(document, stream)
    toml = "\n".join(f"{key} = {toml_value(value)}" for key, value in document.items())
    from_json = outcome(json.dumps(document).encode(), "json")
    assert outcome(toml.encode(), "toml") == from_json
    assert outcome(stream.getvalue(), "yaml") == from_json


pieces = st.binary(max_size=4) | st.sampled_from([bytes([byte]) for byte in b"\"'[]{}:,=&*!%\\\n\t#-.?|0"])


@quick
@given(st.lists(st.tuples(st.integers(0, 130), st.integers(0, 5), pieces), max_size=4))
def test_a_damaged_file_gives_a_plan_or_a_plan_error(edits):
    for form, text in TEXTS.items():
        data = text.encode()
        for start, length, piece in edits:
            data = data[:start] + piece + data[start + length :]
        assert outcome(data, form)
