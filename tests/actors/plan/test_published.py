"""The examples, the reference, the schema and the starter stay true to the parser."""

import json
import re
from pathlib import Path

import pytest

from segue.actors.operations.planning.plan_file import load_plan
from segue.actors.plan import keys
from segue.actors.plan.advice import warnings
from segue.actors.plan.guide import PLAN_GUIDE
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.schema import json_schema
from segue.actors.plan.starter import starter_plan

ROOT = Path(__file__).parents[3]
REFERENCE = (ROOT / "docs/plan.md").read_text("utf-8")
AGENTS = (ROOT / "docs/agents.md").read_text("utf-8")


@pytest.mark.parametrize(("name", "tasks"), [("feature", 4), ("audit", 9), ("migration", 60)])
def test_examples_load_without_warnings(name, tasks, tmp_path):
    for number in range(60):
        (tmp_path / f"packages/p{number}").mkdir(parents=True)
        (tmp_path / f"packages/p{number}/package.json").touch()
    plan = load_plan(ROOT / f"examples/{name}.toml", tmp_path)
    assert (len(plan.tasks), warnings(plan)) == (tasks, [])


@pytest.mark.parametrize("text", [REFERENCE, AGENTS, PLAN_GUIDE], ids=["reference", "agents", "guide"])
def test_every_toml_block_loads(text):
    blocks = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    assert blocks
    for block in blocks:
        a_task = "" if "[[tasks]]" in block else "[[tasks]]\nid = 'a'\nobjective = 'o'"
        assert warnings(parse_plan((block + a_task).encode(), "p.toml")) == []


def test_the_guide_is_short():
    assert len(PLAN_GUIDE) < 2500


def test_the_reference_names_every_key():
    tables = [table for name, table in vars(keys).items() if name.endswith("_KEYS")]
    names = {
        spelling for table in tables for name, key in table.items() for spelling in (name, *key.spellings)
    }
    assert len(names) > 40
    assert {name for name in names if f"`{name}`" not in REFERENCE} == set()


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "docs/plan.schema.json").read_text("utf-8"))
    assert published == json_schema(), "Write json.dumps(json_schema(), indent=2) to docs/plan.schema.json."


@pytest.mark.parametrize("command", [None, "npm test", 'sh -c "a \\ {b}" 🙂'])
def test_the_starter_is_valid(command):
    plan = parse_plan(starter_plan('my "shop"', command).encode(), "p.toml")
    assert plan.name == 'my "shop"'
    assert [check.run for check in plan.integration.checks] == ([command] if command else [])


def test_the_migration_is_short():
    assert len((ROOT / "examples/migration.toml").read_text("utf-8").splitlines()) < 25


def test_a_plan_with_every_common_table():
    plan = parse_plan(
        b"""
name = "checkout"
backend = "auto"
base = "main"
max_parallel = 4
context = "Text that every worker gets."
[defaults]
agent = "claude"
setup = ["npm ci"]
[agents.mine]
command = ["python3", "agent.py", "{prompt}"]
[[tasks]]
id = "schema"
objective = "Add an orders table."
[[tasks]]
id = "api"
objective = "Add POST /orders."
after = ["schema"]
files = ["src/api/**", "tests/api/**"]
acceptance = ["Rejects an empty cart with 422"]
checks = ["pytest tests/api"]
[permissions]
allow = ["pytest *", "git commit *"]
deny = ["git push *"]
otherwise = "ask"
[integrate]
checks = ["pytest"]
""",
        "p.toml",
    )
    api = plan.tasks[1]
    assert (api.after, api.setup[0].run, api.checks[0].run) == (("schema",), "npm ci", "pytest tests/api")
    assert (plan.permissions.deny, plan.integration.checks[0].run) == (("git push *",), "pytest")
    assert plan.agents["mine"].command == ("python3", "agent.py", "{prompt}")
