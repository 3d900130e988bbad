import os
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.plan.model import Permissions
from segue.actors.policy.permissions import judge

RULES = Permissions(
    allow=("pytest *", "git commit *", "git add *", "ls", "echo *", "edit src/*"),
    deny=("git push *", "git commit --amend *", "rm -rf *", "edit .env"),
)


@pytest.mark.parametrize(
    "request_",
    [
        "pytest",
        "pytest  -q\ttests",
        "git add . && git commit -m 'x' || ls; pytest | ls",
        "git add . &&\npytest\n",
        "git commit -m 'git push; rm -rf / $(id) > x'",
        'git commit -m "one\n\ntwo \\"quoted\\""',
        "edit src/a/b.py",
        "edit ./src/a.py",
    ],
)
def test_allowed(request_):
    assert judge(request_, True, RULES).verdict == "allow"
    assert judge(request_, False, RULES).verdict == "ask"


@pytest.mark.parametrize(
    "request_",
    [
        *("git push", "git commit --amend -m x", "pytest && git push", "pytest\ngit  push origin"),
        *("pytest & git push", "echo $(git push)", "echo `git push`", "(git push)", "git push > log"),
        *(
            "sudo -u me git push",
            "A=b git push",
            "env -i A=b git push",
            "timeout 5 git push",
            "uv run git push",
        ),
        *("bash -c 'ls; git push'", "ssh box 'git push'", "ls | xargs rm -rf", "if true; then git push; fi"),
        *("/usr/bin/git push", "git -C x push", "g''it \"push\"", "git \\\npush", "edit src/../.env"),
    ],
)
def test_deny_wins_wherever_the_command_stands(request_):
    for whole in (True, False):
        assert judge(request_, whole, Permissions(("*",), RULES.deny)).verdict == "deny"


@pytest.mark.parametrize(
    "request_",
    [
        *("pytest $(id)", "pytest `id`", 'pytest "$(id)"', "pytest $X", "pytest <(id)", "pytest {a,b}"),
        *(
            "pytest > x",
            "pytest >> x",
            "pytest < x",
            "pytest 2>&1",
            "pytest <<E\nx\nE",
            "pytest &",
            "pytest |& ls",
        ),
        *("pytest 'open", "pytest \\", "pytest &&", "pytest |\n", "&& pytest", "pytest # x\nls"),
        *("pytest [masked]", "pytest \x1b[2K", "pytest\rls", "pytest \u202e", "pytest " + "x" * 20_000),
        *("edit src/link/../a", None, " "),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_rules_cannot_see_through_goes_to_a_person(request_):
    for otherwise in ("ask", "deny"):
        assert judge(request_, True, Permissions(("*",), (), otherwise)).verdict == "ask"


@pytest.mark.parametrize(
    "request_",
    [
        *("pytestx", "ls -l", "pytest && make", "pytest\nmake", "pytest | sh", "'pytest x'", "./pytest"),
        *("sudo pytest", "A=b pytest", "sh -c pytest", "ls; edit src/a"),
        *("edit docs/a", "edit /src/a", "edit src/.git/hooks/pre-commit"),
    ],
)
def test_the_rest_is_up_to_otherwise(request_):
    assert judge(request_, True, RULES).verdict == "ask"
    assert judge(request_, True, Permissions(RULES.allow, RULES.deny, "deny")).verdict == "deny"


def test_a_wildcard_does_not_allow_edits_outside_the_workspace():
    rules = Permissions(("edit *", "edit /tmp/*"))
    paths = ("a", "/tmp/a", "/etc/a", "~/a", "../a", ".git/config")
    assert [path for path in paths if judge(f"edit {path}", True, rules).verdict == "allow"] == [
        "a",
        "/tmp/a",
    ]


def test_a_ruling_names_its_reason():
    assert "`git push *`" in judge("git push", True, RULES).why
    assert "`make all`" in judge("ls && make all", True, RULES).why


PIECES = [
    "echo",
    "echo a",
    "touch x",
    " ",
    " ",
    ";",
    "&&",
    "|",
    "\n",
    "'",
    '"',
    "\\",
    "#",
    "$(",
    ")",
    "`",
    ">",
    "&",
]
lines = st.lists(st.sampled_from(PIECES) | st.sampled_from(PIECES).map(shlex.quote), max_size=7).map("".join)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(lines)
def test_bash_runs_nothing_else_in_an_allowed_line(tmp_path_factory, rest):
    line = f"echo {rest}"
    if judge(line, True, Permissions(("echo *",))).verdict == "allow":
        folder = tmp_path_factory.mktemp("allowed")
        done = subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True, env={"PATH": os.defpath})
        assert (os.listdir(folder), b"not found" in done.stderr) == ([], False)
