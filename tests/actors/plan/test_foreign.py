import shlex

import pytest

from segue.actors import load_plan
from segue.actors.errors import SegueError
from segue.actors.operations.planning.goal_file import goal_from
from segue.actors.operations.planning.planning_run import settings_of
from segue.actors.plan.problems import PlanError

CHECKLIST = "# Tasks: Gift cards\n\n**Input**: Design documents\n\n- [ ] T001 [P] Add the café model\n"
LISTS = {
    "tasks.md": CHECKLIST,
    "my $list.yaml": "- [x] One\n- [ ] Two: more\n",
    "-TODO": "* [ ] One\n",
    "bullets.md": "# To do\n- One\n- Two\n",
    "front.md": "---\nname: One\nstatus: To Do\n---\n## Description\nDo it.\n",
    "notes.md": "Goal: tidy up\n",
    "todo.txt": "(A) Call the bank\nx Mend the login\n",
    "issues.csv": "id,title\n1,Mend the login\n",
    "tagged.json": '{"master": {"tasks": [{"id": 1, "title": "One", "status": "pending"}]}}',
    "tasks.json": '{"tasks": [{"id": 1, "title": "One", "description": "Do it.", "dependencies": []}]}',
    "prd.json": '{"project": "Shop", "userStories": [{"id": "US-1", "passes": false}]}',
    "issues.json": '[{"number": 1, "title": "One"}]',
    "issues.jsonl": '{"id": "a-1"}\n{"id": "a-2"}\n',
    "tasks.yaml": "tasks:\n  - title: One\n    completed: false\n",
    "lines.yaml": "tasks:\n  - Add the model\n  - Add the API\n",
    "Taskfile.yml": "version: '3'\ntasks:\n  build:\n    cmds: [go build]\n",
}
MISTAKES = {
    "prompt.toml": ('[[tasks]]\nid = "a"\nprompt = "Do it."\n', 'Did you mean "objective"'),
    "singular.txt": ('[[task]]\nid = "a"\nobjective = "Do it."\n', 'Did you mean "tasks"'),
    "extra.json": ('{"tasks": [{"id": "a", "objective": "o", "status": "x"}]}', 'unknown key "status"'),
    "boxes.yaml": ("tasks:\n- id: a\n  objective: |\n    - [ ] One\n  filez: x\n", 'Did you mean "files"'),
    "fenced.md": ('```toml\n[[tasks]]\nid = "a"\nobjective = "o"\n```\n', "Markdown fence"),
    "open.toml": ('name = "a\n', "not valid TOML"),
    "settings.toml": ('project = "shop"\n', '"tasks" is missing'),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_list_is_called_no_plan_and_the_advised_command_takes_its_text(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(LISTS[name])

    with pytest.raises(PlanError, match="not a segue plan") as caught:
        load_plan(name)

    (problem,) = caught.value.problems
    (argument,) = shlex.split(problem.suggestion.partition("segue plan ")[2])
    assert not argument.startswith("-")
    assert goal_from(argument).endswith(LISTS[name].strip())


@pytest.mark.parametrize("name", MISTAKES)
def test_a_plan_with_a_mistake_keeps_its_own_advice(name, tmp_path):
    text, advice = MISTAKES[name]
    (tmp_path / name).write_text(text)

    with pytest.raises(PlanError, match=advice):
        load_plan(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_saved_on_windows(encoding, tmp_path):
    (file := tmp_path / "tasks.md").write_text(CHECKLIST, encoding, newline="\r\n")

    with pytest.raises(PlanError, match="Markdown checklist"):
        settings_of(file, None, None)
    assert goal_from(str(file)).endswith(CHECKLIST.strip())


@pytest.mark.parametrize(
    ("data", "why"),
    [(None, "no file"), (b" \n", "no text"), (b"caf\xe9 noir", "not UTF-8"), (b"a" * 2**21, "limit")],
    ids=["missing", "empty", "Latin-1", "large"],
)
def test_a_goals_file_that_cannot_be_used(data, why, tmp_path):
    if data is not None:
        (tmp_path / "tasks.md").write_bytes(data)

    with pytest.raises(SegueError, match=why):
        goal_from(str(tmp_path / "tasks.md"))


@pytest.mark.parametrize("goal", ["Mend README.md", "tests", "a" * 5000, ""], ids=len)
def test_words_stay_words(goal):
    assert goal_from(goal) == goal
