import json
import subprocess

import pytest

from segue.actors.agents.envelope import parse_report
from support.dormant import segue


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    tasks = [
        {"id": "schema", "objective": "Add tables.", "files": ["db/**"]},
        {"id": "api", "objective": "Add POST /orders.", "after": ["schema"], "files": ["src/**"]},
        {"id": "web", "objective": "Add the page.", "after": ["schema"], "files": ["src/web/**"]},
    ]
    (tmp_path / "plan.json").write_text(json.dumps({"tasks": tasks}))
    return tmp_path / "plan.json"


def test_the_shape_and_the_warnings_need_no_repository(plan):
    found, text = segue("validate", plan, "--json").json, segue("validate", plan).stdout

    assert (found["waves"], found["longest_chain"]) == ([["schema"], ["api", "web"]], ["schema", "api"])
    assert found["matches"] is None and "overlap" in found["warnings"][0]
    assert "Wave 2: api, web" in text and "schema -> api" in text and found["warnings"][0] in text


def test_in_a_repository_each_pattern_has_its_count(plan):
    subprocess.run(["git", "init", "-q"], check=True)
    (plan.parent / "src/web").mkdir(parents=True)
    for name in ("src/app.py", "src/web/page.py"):
        (plan.parent / name).touch()

    assert segue("validate", plan, "--json").json["matches"] == {"db/**": 0, "src/**": 2, "src/web/**": 1}
    assert "src/**      2 files" in segue("validate", plan).stdout


def test_prompts_are_shown_for_all_tasks_or_one(plan):
    every = segue("validate", plan, "--prompt", "--json").json["prompts"]

    assert list(every) == ["schema", "api", "web"]
    assert "Add POST /orders." in every["api"] and "- schema:" in every["api"]
    assert parse_report(every["api"], "api").kind == "none"
    for words in ((plan, "--prompt", "api"), ("--prompt", "api", plan)):
        assert segue("validate", *words).stdout == every["api"] + "\n"
    assert "api" in segue("validate", plan, "--prompt", "apii", exit=2).stderr


def test_an_invalid_plan_is_exit_2_and_still_one_json_value(plan):
    plan.write_text(plan.read_text().replace('"files"', '"filez"', 1))

    said = segue("validate", plan, "--json", exit=2)

    assert said.json["valid"] is False and "filez" in said.json["error"] and "filez" in said.stderr
