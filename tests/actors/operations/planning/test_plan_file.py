import subprocess

import pytest

from segue.actors.errors import SegueError
from segue.actors.operations.planning.guessing import guess_test_command
from segue.actors.operations.planning.plan_file import count_matches, load_plan


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def plan_file(root, extra):
    write(root, {"plans/p.toml": f'[[tasks]]\nid = "{{item}}"\nobjective = "o"\n{extra}\n'})
    return root / "plans/p.toml"


@pytest.fixture
def repository(tmp_path):
    subprocess.run(["git", "init", "-q", str(tmp_path)], check=True)
    names = ["p/b/x.py", "p/a/src/y.py", "p/README.md", "p/build/z.py", "p/gone/x.py", "app/[id]/page.tsx"]
    write(tmp_path, dict.fromkeys(names, "") | {".gitignore": "build\n"})
    subprocess.run(["git", "add", "p/b", "p/gone"], cwd=tmp_path, check=True)
    (tmp_path / "p/gone/x.py").unlink()
    return tmp_path


@pytest.mark.parametrize(
    ("glob", "items"),
    [
        ("p/*", ["p/README.md", "p/a", "p/b"]),
        ("./p/*/", ["p/a", "p/b"]),
        ("**/*.py", ["p/a/src/y.py", "p/b/x.py"]),
        ("p/{b,a}", ["p/a", "p/b"]),
        ("*/", ["app", "p", "plans"]),
    ],
)
def test_globs_start_at_the_git_root(repository, monkeypatch, glob, items):
    path = plan_file(repository, f'for_each = "{glob}"')
    monkeypatch.chdir(repository / "p/a")
    assert [task.id for task in load_plan(path).tasks] == items


def test_globs_work_without_a_repository(tmp_path):
    write(tmp_path, {"p/a/x": ""})
    assert [task.id for task in load_plan(plan_file(tmp_path, 'for_each = "p/*"'), tmp_path).tasks] == ["p/a"]


def test_a_glob_that_matches_nothing(repository):
    with pytest.raises(SegueError, match=r"p\.toml:4: .* matches no file"):
        load_plan(plan_file(repository, 'for_each = "p/build/*"'), repository)


def test_count_matches(repository):
    plan = load_plan(plan_file(repository, 'files = ["p", "app/[id]/**", "new/**"]\nprotect = "**/*.py"'))
    assert count_matches(plan, repository) == {"p": 3, "app/[id]/**": 1, "new/**": 0, "**/*.py": 2}


def test_attachments_start_at_the_plan_and_must_exist(tmp_path):
    path = plan_file(tmp_path, 'attachments = "a.png"')
    with pytest.raises(SegueError, match=r"p\.toml:4: .*a\.png does not exist"):
        load_plan(path)
    write(tmp_path, {"plans/a.png": ""})
    assert load_plan(path).tasks[0].attachments == (str(tmp_path / "plans/a.png"),)


def test_a_path_that_is_no_plan(tmp_path):
    path = plan_file(tmp_path, "")
    with pytest.raises(SegueError, match=r'does not exist\.\nDid you mean "p\.toml"'):
        load_plan(path.with_name("p.tml"))
    with pytest.raises(SegueError, match="is a folder"):
        load_plan(path.parent)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, None),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "[", "go.mod": ""}, "go test ./..."),
        ({"Makefile": "all:\ntest: all\n", "Cargo.toml": ""}, "make test"),
        ({"tests/unit/test_a.py": "", "uv.lock": ""}, "uv run pytest"),
    ],
)
def test_guess_test_command(tmp_path, files, command):
    write(tmp_path, files)
    assert guess_test_command(tmp_path) == command
