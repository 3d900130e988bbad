import pytest

from segue.actors.policy.dependencies import install_commands, is_installed
from segue.actors.policy.judges import Brief, among, changes_the_runner, may_judge
from segue.actors.protocol.repository import Judges

MAKE = Brief(("make test",), (), "Add a discount.")


@pytest.mark.parametrize(
    "path",
    """tests/data/a.json pkg/cart_test.go src/cart.spec.ts src/test/java/CartTest.java app/tests.py test.js
    spec/cart_spec.rb src/__snapshots__/a.snap Shop.Tests/Cart.cs src/conftest.py pytest.ini Makefile
    web/jest.config.mjs .mocharc.yml scripts/run_tests.py tools/lint.sh check.sh pytest.py""".split(),  # noqa: SIM905
)
def test_these_judge_the_work(path):
    assert may_judge(path, MAKE)


@pytest.mark.parametrize(
    "path",
    """src/click/testing.py src/latest.py src/contest/a.py src/validate.py src/check.sh docs/test-plan.md
    scripts/deploy.sh README.md src/Contest.java requirements.txt""".split(),  # noqa: SIM905
)
def test_these_are_the_work(path):
    assert not may_judge(path, MAKE)


@pytest.mark.parametrize(
    ("check", "path", "judges"),
    [
        ("sh gate.sh", "gate.sh", True),
        ("CI=1 ./gate.sh --all && echo ok", "gate.sh", True),
        ("cd web && .venv/bin/python -u check.py", "web/check.py", True),
        ("node tools/run.js", "tools/run.js", True),
        ("grep -q apples README", "README", False),
        ("python app.py --self-test", "app.py", False),
        ("sh greet.sh", "greet.sh", False),
    ],
)
def test_a_file_that_a_check_runs_judges_unless_it_is_the_work(check, path, judges):
    assert may_judge(path, Brief((check,), (), "Mend greet.sh.")) is judges


def test_a_plan_can_say_which_files_are_its_tests():
    brief = Brief((), ("examples/**",), "")

    assert [may_judge(path, brief) for path in ("examples/a.in", "tests/helper.py")] == [True, False]


def test_new_tests_raise_nothing_nor_do_the_settings_that_come_with_the_first():
    added = ["tests/test_a.py", "tests/conftest.py"]

    assert among(added[:1], added[:1], ["tests/test_old.py"], MAKE) == Judges()
    assert among(added, added, ["src/a.py"], MAKE) == Judges()
    assert among(added, added, ["tests/test_old.py"], MAKE) == Judges((added[1],), (added[0],))


@pytest.mark.parametrize(
    ("name", "old", "new", "changes"),
    [
        ("package.json", '{"scripts": {"test": "a"}}', '{"scripts": {"test": "a || true"}}', True),
        ("package.json", '{"scripts": {"test": "a"}}', '{"scripts": {"test": "a", "pretest": "rm"}}', True),
        ("package.json", '{"scripts": {"test": "a"}}', '{"scripts": {"test": "a", "start": "b"}}', False),
        ("package.json", "{}", '{"dependencies": {"a": "1"}, "version": "2"}', False),
        ("package.json", "{}", '{"jest": {"testPathIgnorePatterns": ["cart"]}}', True),
        ("package.json", "{}", "[", True),
        ("pyproject.toml", "", "[project]\ndependencies = ['a']\n[tool.uv]\na = 1", False),
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts = '-k a'", True),
        ("pyproject.toml", "[tool.pdm.scripts]\ntest = 'pytest'", "[tool.pdm.scripts]\ntest = 'true'", True),
        ("pyproject.toml", "", "[tool.pdm.dev-dependencies]\ntest = ['pytest']", False),
        ("Cargo.toml", "", "[dependencies]\na = '1'", False),
        ("Cargo.toml", "", "[package]\nautotests = false", True),
    ],
)
def test_a_manifest_counts_only_for_its_runners_settings(name, old, new, changes):
    assert changes_the_runner(name, old, new) is changes


def test_an_output_folder_with_no_manifest_beside_it_is_source():
    paths = ("deps/", "build/", "web/dist/", "src/shop/build/", "src/shop/node_modules/", "src/lib/")

    installed = [path for path in paths if is_installed(path, ["web/package.json"])]

    assert installed == ["deps/", "web/dist/", "src/shop/node_modules/"]


def test_the_lockfile_chooses_the_installer():
    manifests = ["uv.lock", "pyproject.toml", "my web/package.json", "my web/package-lock.json"]

    assert install_commands(manifests, ("", "my web")) == ["uv sync", "cd 'my web' && npm ci"]
