import json
import os

import pytest

from segue.actors.git.user_checkout import Checkout
from segue.actors.operations.run.misled_checks import problems
from segue.actors.plan.advice import warnings
from segue.actors.plan.parse import parse_plan
from support.git import make_repository, write

FILES = {"src/shop.py": "", "here.sh": "pytest\n", "there.sh": 'cd "$(dirname "$0")" && pytest\n'}


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "shop"
    make_repository(root, FILES)
    write(root, {".venv/bin/pytest": "", ".env": ""})
    for name, value in {
        "HOME": root.parent,
        "SHOP": root,
        "PWD": root,
        "SEGUE_HOME": root.parent / "s",
    }.items():
        monkeypatch.setenv(name, str(value))
    return root


def plan_with(**keys):
    return parse_plan(json.dumps({"tasks": [{"id": "a", "objective": "Do it.", **keys}]}).encode(), "p.json")


def found(root, check):
    return list(problems(plan_with(checks=[check.replace("ROOT", str(root))]), Checkout(root, root)))


@pytest.mark.parametrize(
    ("check", "instead"),
    [
        ("cd ROOT && pytest", "."),
        ("true;(cd ~/shop/src; pytest)", "src"),
        ('sh -c "cd $SHOP && pytest"', "."),
        ("PYTHONPATH=lib:ROOT/src pytest", "src"),
        ("cc -IROOT/src a.c", "src"),
        ("ruff check ROOT/src/*.py", "'src/*.py'"),
        ("sh ROOT/there.sh", "there.sh"),
        ("ROOT/.venv/bin/pytest --env-file=ROOT/.env", None),
        ("sh ROOT/here.sh", None),
        ("diff -r ROOT/src src", None),
        ('cd "$PWD" && test -e ROOT-other', None),
        ("echo 'unclosed", None),
    ],
)
def test_a_check_may_name_what_is_installed_in_the_checkout_but_not_its_source(root, check, instead):
    fixes = [problem.fix.partition("Write ")[2] for problem in found(root, check)]
    assert fixes == ([f"{instead} instead."] if instead else [])


def test_an_isolated_python_is_refused_only_with_an_editable_install(root, monkeypatch):
    write(root, {".venv/bin/python3": ""})
    (root / ".venv/bin/python3").chmod(0o755)
    monkeypatch.setenv("PATH", f"{root}/.venv/bin:{os.environ['PATH']}")
    assert found(root, "python3 -I -m pytest") == []

    write(
        root,
        {".venv/lib/python3.11/site-packages/__editable___shop.py": f"M = {{'shop': '{root}/src/shop'}}"},
    )
    assert "editable" in found(root, "python3 -I -m pytest")[0].problem
    assert found(root, "python3 -m pytest -E x") == []


def test_a_link_above_the_workspaces_is_refused(root):
    (root.parent / "node_modules").mkdir()
    (root.parent / "node_modules/shop").symlink_to(root)
    assert "Remove the link" in found(root, "npm test")[0].fix


@pytest.mark.parametrize(
    ("setup", "shared"),
    [
        ("pip install -e .", True),
        ("make && python3 -m pip install -q -e '.[test]' pytest", True),
        ("pip install .", True),
        (".venv/bin/pip install -e .", False),
        (". .venv/bin/activate && pip install -e .", False),
        ("pip install --target deps .", False),
        ("pip install -r ./requirements.txt", False),
    ],
)
def test_a_set_up_that_installs_into_the_users_python_is_warned_of(setup, shared):
    assert any("every task share" in text for text in warnings(plan_with(setup=[setup]))) == shared
