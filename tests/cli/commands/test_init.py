import re
import shlex
from pathlib import Path

import pytest
import typer.main

from segue.actors import load_plan
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.schema import json_schema
from segue.cli.app import build
from segue.cli.commands.init import SKILL_FILES
from support.modelled import segue


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_starter_approves_everyday_work_unless_supersets_stock_agents_would_refuse_it(monkeypatch):
    for file, superset in (("here.toml", None), ("there.toml", "/bin/superset")):
        monkeypatch.setattr("segue.cli.commands.init.find_superset", lambda found=superset: (found, ""))
        segue("init", file)
    assert load_plan("here.toml").permissions.everyday
    assert load_plan("there.toml").permissions is None


def test_the_starter_has_the_test_command_and_never_overwrites():
    Path("go.mod").write_text("module shop\n")
    segue("init")
    assert load_plan("plan.toml").integration.checks[0].run == "go test ./..."

    Path("plan.toml").write_text("mine")
    assert "exists already" in segue("init", exit=2).stderr
    assert Path("plan.toml").read_text() == "mine"
    assert "plan.toml" in segue("init", "plan.yaml", exit=2).stderr
    assert "cannot write" in segue("init", "go.mod/plan.toml", exit=2).stderr
    assert segue("init", "plans/new.toml", "--json").value == {
        "written": [str(Path.cwd() / "plans/new.toml")]
    }


def test_the_skill_goes_to_both_programs_and_an_edited_one_stays():
    claude, codex = map(Path, SKILL_FILES)
    segue("init", "--skill")
    assert claude.read_text().startswith("---\nname: segue\ndescription: ")
    assert not Path("plan.toml").exists()

    claude.write_text("edited")
    codex.unlink()
    segue("init", "--skill")
    assert (claude.read_text(), codex.exists()) == ("edited", True)


def test_the_skill_teaches_a_valid_plan_and_only_commands_that_exist():
    segue("init", "--skill")
    text = Path(SKILL_FILES[0]).read_text()
    assert len(parse_plan(re.search(r"```toml\n(.*?)```", text, re.S)[1].encode(), "plan.toml").tasks) == 2

    shell = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    lines = [*re.findall(r"`segue ([^`]+)`", text), *re.findall(r"^segue ([^#\n]+)", shell, re.M)]
    assert len(lines) > 10
    for name, *words in map(shlex.split, lines):
        command = typer.main.get_command(build(name)).commands[name]
        known = {flag for parameter in command.params for flag in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known, name


def test_the_schema_is_only_printed():
    assert segue("init", "--schema", "--json").value == json_schema()
    assert list(Path().iterdir()) == []
