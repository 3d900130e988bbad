"""The manual is true: its links lead somewhere, its commands exist and run, and its tables match the code."""

import json
import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest
import typer.main

from segue.actors.coordinator.tasks.state import NEXT_STATUS
from segue.actors.plan.parse import parse_plan
from segue.actors.protocol.values import QuestionKind
from segue.cli.app import build
from segue.simulator.sweep.violation import INVARIANTS
from segue.simulator.world.faults import FAULTS

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [ROOT / "README.md", ROOT / "traces" / "README.md", *MANUAL]
COMMANDS = typer.main.get_command(build()).commands
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(name):
    return (ROOT / name).read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands_in(text):
    lines = (line for block in blocks(text, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("segue ")]


def flags_of(command):
    own = {flag for param in command.params for flag in param.opts if flag.startswith("--")}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@every_page
def test_every_command_and_flag_that_a_page_names_exists(page):
    for name, rest in re.findall(
        r"(?:`|^)segue ([a-z][a-z-]*)([^`\n|]*)", "\n".join(_code_of(page)), re.MULTILINE
    ):
        assert name in COMMANDS
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= {"--help", *flags_of(COMMANDS[name])}, rest


def _code_of(page):
    text = page.read_text()
    return [*blocks(text, "sh"), *re.findall(r"`segue [^`]*`", text)]


@every_page
def test_every_plan_is_valid(page):
    for plan in blocks(page.read_text(), "toml"):
        filler = "" if "[[tasks]]" in plan else '\n[[tasks]]\nid = "a"\nobjective = "Do it."'
        assert parse_plan((plan + filler).encode(), "plan.toml", expand=lambda glob: ["one"]).tasks


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", text_of("README.md"), re.MULTILINE)

    assert sorted(ROOT / name for name in listed) == sorted(MANUAL)


def test_the_source_files_that_the_pages_name_exist():
    named = {name for page in PAGES for name in re.findall(r"`((?:\w+/)+[a-z_]+\.py)`", page.read_text())}
    starts = (ROOT, ROOT / "actors", ROOT / "actors/agents")

    assert named
    for name in named:
        assert name.startswith("src/") or any((start / name).exists() for start in starts), name


def test_the_reference_has_every_command_and_flag():
    rows = [row for row in text_of("docs/commands.md").splitlines() if row.startswith("| `")]

    for name, command in COMMANDS.items():
        row = next(row for row in rows if re.search(rf"`{name}[ `]", row.split(" | ")[0]))
        assert flags_of(command) - {"--json", "--yes", "--run"} <= set(re.findall(r"--[a-z-]+", row)), name


def test_the_tables_match_the_code():
    architecture = text_of("docs/architecture.md")

    assert set(re.findall(r"^    ([a-z]+) --> ([a-z]+)$", architecture, re.MULTILINE)) == {
        (old, new) for old, news in NEXT_STATUS.items() for new in news
    }
    assert all(f"| `{name}` | {words} |" in architecture for name, words in INVARIANTS.items())
    assert all(f"`{name}`" in text_of("docs/simulator.md") for name in FAULTS)


def test_every_kind_of_question_is_explained():
    assert [kind for kind in get_args(QuestionKind) if f"`{kind}`" not in text_of("docs/json.md")] == []


def test_the_key_tables_say_what_an_edit_in_mid_run_does():
    tables = re.findall(r"^\| Key .*mid-run.*\n(?:\|.*\n)+", text_of("docs/plan.md"), re.MULTILINE)

    assert len(tables) == 3
    for table in tables:
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1, table


def test_ci_runs_the_readmes_test_command():
    [command] = [line for line in text_of("README.md").splitlines() if "bin/pytest" in line]

    assert command in text_of(".ci/run").splitlines()


@pytest.mark.slow
def test_the_simulators_page_runs_as_written(project):
    shutil.copytree(ROOT / "examples", project.root / "examples")

    for words in commands_in(text_of("docs/simulator.md")):
        project.segue(*words)

    assert (project.root / "rehearsal.jsonl").exists()


def test_the_first_run_runs_as_written_with_a_scripted_agent_for_claude(project):
    page = text_of("docs/first-run.md")
    stand_in = f"\n[agents.claude]\ncommand = {json.dumps(project.agent_command)}\n"
    (project.root / "plan.toml").write_text(blocks(text_of("README.md"), "toml")[0] + stand_in)
    project.script(
        {"contributing": "echo How > CONTRIBUTING.md", "link": "echo CONTRIBUTING.md >> README.md"}
    )

    for words in commands_in(page):
        project.segue(*words)

    result = project.json("status")
    assert project.files_at(result["integration"]["branch"]) == {"README.md", "CONTRIBUTING.md"}
    shown = json.loads(blocks(text_of("docs/json.md"), "json")[0])
    assert set(result) == set(shown)
    assert set(result["tasks"][0]) == set(shown["tasks"][0])
    assert set(result["integration"]) == set(shown["integration"])
