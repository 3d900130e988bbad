"""Messes on real git, beside the honest work that looks like them."""

import base64
import hashlib

import pytest

from segue.actors.plan.model import Allowance
from segue.actors.protocol import repository as port
from support.git import commit, git, write


def noise(chars, seed=b""):
    digests = b"".join(hashlib.sha512(seed + bytes([number])).digest() for number in range(4))
    return base64.b64encode(digests, b"aZ").decode()[:chars]


TOKEN, TYPED = f"ghp_{noise(36)}", "ghp_" + "MadeUp0" * 5 + "x"
KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{noise(64, b'1')}\n{noise(64, b'2')}\n"
CONFLICT = f"{'<' * 7} HEAD\nours\n{'=' * 7}\ntheirs\n{'>' * 7} side\n"
LARGE = b"\0" * (port.LARGE_FILE_BYTES + 1)


def found(project, before, after, objective="Add a discount.", allow=(), built_on=()):
    start = commit(project.root, before)
    work = project.workspace(start=start)
    after(work) if callable(after) else write(work, after)
    collected = project.collect(work, start=start, mess_rules=port.MessRules(allow, objective, built_on))
    kinds = ["warning" if mess.doubtful else mess.kind for mess in collected.messes]
    return [hazard.kind for hazard in collected.hazards] + kinds


def link(name, target):
    return lambda work: (work / name).symlink_to(target)


MESSES = [
    ("conflict_markers", {}, {"new.yaml": CONFLICT}),
    ("conflict_markers", {".gitattributes": "* -diff\n"}, {"a.txt": f"a\n{'>' * 7} side\n"}),
    ("conflict_markers", {"README.md": "```\nx\n```\n"}, {"README.md": f"```\n{CONFLICT}```\n"}),
    ("tokens", {}, {"src/settings.py": f"TOKEN = '{TYPED}'\n"}),
    ("tokens", {}, {"tests/test_api.py": f"headers = 'a\\n{TOKEN}'\n"}),
    ("tokens", {}, {"deploy/id": KEY}),
    ("large_files", {}, {"dump.bin": LARGE}),
    ("outside_links", {}, link("linked.py", "/opt/scratch.py")),
    ("outside_links", {}, link("src/up", "../../elsewhere")),
    ("whitespace_only", {"m.py": "x=1\n"}, {"m.py": "x = 1 \n\n", "a.txt": "a\r\n"}),
    ("whitespace_only", {}, lambda work: (work / "a.txt").chmod(0o755)),
]


@pytest.mark.parametrize(("kind", "before", "after"), MESSES, ids=[each[0] for each in MESSES])
def test_a_mess_is_found(project, kind, before, after):
    assert found(project, before, after, allow=(Allowance(kind, ("other/**",)),)) == [kind]


@pytest.mark.parametrize("kind", dict.fromkeys(each[0] for each in MESSES))
def test_a_mess_can_be_allowed(project, kind):
    _, before, after = next(each for each in MESSES if each[0] == kind)
    assert found(project, before, after, allow=(Allowance(kind, ("**",)),)) == []


def test_examples_and_what_was_there_are_no_mess(project):
    before = {"old.txt": CONFLICT, "old.py": TOKEN, "model.bin": LARGE, "moved.txt": f"moved\n{CONFLICT}"}
    after = {
        "guide.md": f"Title\n=======\n\nUse `git`:\n\n```text\n{CONFLICT}```\nAKIAIOSFODNN7EXAMPLE {TYPED}\n",
        "src/parse.py": f'SAMPLE = """\n{CONFLICT}"""\nKEY = "ghp_{"x" * 36}"\n',
        "src/hub.py": "hf_downloadModelFromTheHubNow()\n",
        "tests/fixtures/both.txt": CONFLICT,
        "tests/server.pem": KEY,
        "old.txt": CONFLICT * 2,
        "new.py": f"token = '{TOKEN}'",
        "model.bin": LARGE + b"more",
        "moved.txt": None,
        "src/moved.txt": before["moved.txt"],
    }

    def work(folder):
        write(folder, after)
        link("src/near", "../a.txt")(folder)
        link("masked.service", "/dev/null")(folder)

    assert found(project, before, work) == []


def test_a_file_that_a_filter_stores_elsewhere_is_not_large(project):
    git(project.root, "config", "filter.lfs.clean", "git hash-object --stdin")
    assert found(project, {".gitattributes": "*.bin filter=lfs\n"}, {"model.bin": LARGE}) == []


@pytest.mark.parametrize("content", [f"token = '{TOKEN}'\n", LARGE], ids=["token", "large"])
def test_what_the_history_would_keep_is_never_committed_and_is_taken_out_once_removed(project, content):
    work, rules = project.workspace(), port.MessRules()
    write(work, {"new.py": content})
    assert project.collect(work, mess_rules=rules).commit == project.base
    commit(work, {"a.txt": "work\n"}, f"Use {TOKEN}")
    blob = git(work, "rev-parse", "HEAD:new.py")
    assert [hazard.path for hazard in project.collect(work, mess_rules=rules).hazards] == ["new.py"]

    write(work, {"new.py": "token = getenv()\n"})
    collected = project.collect(work, mess_rules=rules)

    assert (collected.hazards, collected.files) == ((), ("a.txt", "new.py"))
    assert blob not in git(work, "rev-list", "--objects", "HEAD") and TOKEN not in git(work, "log")


def test_the_users_own_files_are_not_the_workers_mess(project):
    write(project.root, {"a.txt": "work\n", "notes.txt": TOKEN + "\n" + CONFLICT})
    collected = project.collect(project.root, only=("a.txt",), mess_rules=port.MessRules())
    assert (collected.files, collected.hazards, collected.messes) == (("a.txt",), (), ())


OLD, NEW, TEST = (
    "def total(items):\n    pass\n",
    "def total(items, off):\n    pass\n",
    "assert total([], 1)\n",
)
ODD = 'tests/the "new" tést.py'


@pytest.mark.parametrize(
    ("after", "objective", "kinds"),
    [
        ({"cart.py": OLD, ODD: None}, "Add a fee. Do not revert anything.", ["reverts"]),
        ({"cart.py": f"{OLD}fee = 5\n"}, "Add a fee.", ["reverts"]),
        ({ODD: None}, "Add a fee.", ["reverts"]),
        ({"cart.py": OLD}, "Rename a helper in cart.py.", ["warning"]),
        ({"cart.py": OLD, ODD: None}, "Revert the last change.", []),
        ({"cart.py": OLD, ODD: None}, "Remove the discount.", []),
        ({"cart.py": NEW.replace("off", "percent"), ODD: "assert better\n"}, "Add a fee.", []),
        ({"cart.py": OLD, "sale.py": NEW, ODD: None, "tests/sale.py": TEST}, "Add a fee.", []),
    ],
)
def test_a_dependency_may_be_rewritten_and_not_reverted(project, after, objective, kinds):
    start = commit(project.root, {"cart.py": OLD})
    built_on = (port.Work("discount", start, commit(project.root, {"cart.py": NEW, ODD: TEST})),)
    assert found(project, {}, after, objective, built_on=built_on) == kinds


@pytest.mark.parametrize(
    ("after", "objective"),
    [
        ({"a.txt": "a \n"}, "Strip trailing white space."),
        (lambda work: (work / "a.txt").chmod(0o755), "Make a.txt executable."),
        ({"a.txt": "a\n\n", "src/__init__.py": ""}, "Make it a package."),
    ],
)
def test_white_space_and_modes_can_be_the_work(project, after, objective):
    assert found(project, {}, after, objective) == []
