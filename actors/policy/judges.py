"""Which of the changed files judge the work: tests, and what runs them. Known by name, in any language.

A wrong guess one way lets a weakened test through. The other way, a source file is put back to its starting
version, the checks fail, and honest work gets a warning. So a script counts only on a sign that it is not
itself the work.
"""

import json
import re
import tomllib
from collections.abc import Collection, Iterable
from posixpath import basename, dirname, normpath, splitext
from typing import Any, NamedTuple

from ..plan.patterns import matches
from ..protocol.repository import Judges

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:(?:[\w-]+[_.-])?tests?|__tests__|__snapshots__|__mocks__|spec|testdata|testsuite|e2e|cypress)/"
    r"|^t/",
    re.IGNORECASE,
)
_TEST_FILE = re.compile(
    r"^tests?(?:[_.-]|$)|[_.-](?:tests?|spec)\.|_SUITE\.|[a-z0-9](?:Tests?|Spec|IT)\.(?:java|kt|scala|cs|swift|php)$"
    r"|\.(?:snap|bats|feature|golden|t)$"
)
_PROSE = (".md", ".rst", ".adoc")
_RUNNER_FILE = re.compile(
    r"""conftest\.py | (?:site|user)customize\.py | noxfile\.py | \.?pytest\.(?:ini|toml) | tox\.(?:ini|toml)
    | setup\.cfg | \.coveragerc | \.?ruff\.toml | \.flake8 | \.?mypy\.ini | pyrightconfig\.json | \.?pylintrc
    | (?:GNUm|M|m)akefile | .*\.mk | \.?[Jj]ustfile | Taskfile\.ya?ml | Rakefile | \.npmrc | \.rspec
    | (?:jest|vitest|vite|playwright|cypress|karma|ava|eslint|wdio)\.(?:config|conf|setup|workspace)\..*
    | setupTests\..* | \.(?:mocha|eslint|nyc|c8)rc.* | \.eslintignore | tsconfig.*\.json | biome\.jsonc?
    | bunfig\.toml | phpunit\.xml.* | phpstan\.neon.* | \.rubocop\.yml | \.golangci\..* | nextest\.toml
    | \.?clippy\.toml | \.pre-commit-config\.yaml""",
    re.VERBOSE,
)
MANIFESTS = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml")
"""They hold the runner's settings beside the dependencies, which a task may change freely."""
_PACKAGE_KEYS = ("jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "config", "workspaces")
_BUILD_TOOLS = ("uv", "poetry", "pdm", "setuptools", "setuptools_scm", "flit", "maturin")

_CHECK_NAME = re.compile(r"(?:^|[_.-])(?:run)?(?:tests?|checks?|lint|verify|validate|ci|smoke)(?:[_.-]|$)")
_TOOL_FOLDERS = ("scripts", "script", "tools", "ci", ".ci", "hack", "dev")
_SOURCE_FOLDERS = ("src", "lib", "app")
_SHELL = (".sh", ".bash")
_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|tsx|bun|\.|source|exec")


class Brief(NamedTuple):
    """What the plan says that bears on it."""

    checks: tuple[str, ...]
    tests: tuple[str, ...]
    """Patterns. Empty means the usual names."""
    objective: str


def is_test(path: str, brief: Brief) -> bool:
    if brief.tests:
        return matches(path, brief.tests)
    return bool(
        _TEST_FOLDER.search(path) or (_TEST_FILE.search(basename(path)) and not path.endswith(_PROSE))
    )


def is_runner(path: str) -> bool:
    """It changes how tests are found or run just by being there."""
    name = basename(path)
    # `python -m pytest` takes a module of that name from the checkout first.
    shadows = path.partition("/")[0].removesuffix(".py") in ("pytest", "unittest")
    return bool(_RUNNER_FILE.fullmatch(name)) or name in MANIFESTS or shadows


def is_check_script(path: str, brief: Brief) -> bool:
    name, top = basename(path), path.partition("/")[0]
    is_shell, is_named = splitext(name)[1] in _SHELL, name in brief.objective
    looks_like_one = bool(_CHECK_NAME.search(name)) or top in ("ci", ".ci")
    if path in _executed(brief.checks):
        return looks_like_one or (
            not is_named and (top in _TOOL_FOLDERS or (is_shell and top not in _SOURCE_FOLDERS))
        )
    # A Makefile or another script may run it.
    in_reach = top in _TOOL_FOLDERS or (is_shell and not dirname(path))
    return looks_like_one and in_reach and not is_named


def may_judge(path: str, brief: Brief) -> bool:
    return is_test(path, brief) or is_runner(path) or is_check_script(path, brief)


def is_named_by_a_check(path: str, brief: Brief) -> bool:
    return any(path in run for run in brief.checks)


def _executed(commands: Iterable[str]) -> set[str]:
    """A file that a check only reads, as `grep` does, is the work."""
    found: set[str] = set()
    for command in commands:
        folder = ""
        for simple in re.split(r"[;&|()\n]+", command):
            words = [word.strip("'\"") for word in simple.split() if not re.match(r"-|\w+=", word)]
            if words[:1] == ["cd"] and len(words) > 1:
                folder = f"{folder}{words[1]}/"
            run = (
                word for before, word in zip(["exec", *words], words, strict=False) if _is_interpreter(before)
            )
            found.update(normpath(folder + word) for word in run)
    return found


def _is_interpreter(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(basename(word) or word))


def changes_the_runner(name: str, old: str, new: str) -> bool:
    """For one of `MANIFESTS`."""
    try:
        read = tomllib.loads if name.endswith(".toml") else json.loads
        before, after = _runner_settings(name, read(old)), _runner_settings(name, read(new))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return True
    hooks = {f"script {when}{key.removeprefix('script ')}" for key in before for when in ("pre", "post")}
    # A new script runs only when something calls it.
    return before != {
        key: value
        for key, value in after.items()
        if key in before or key in hooks or not key.startswith("script ")
    }


def _runner_settings(name: str, manifest: dict[str, Any]) -> dict[str, object]:
    if name == "pyproject.toml":
        tools = manifest.get("tool", {})
        others = {key: value for key, value in tools.items() if key not in _BUILD_TOOLS}
        return others | {"pdm.scripts": tools.get("pdm", {}).get("scripts")}
    if name == "Cargo.toml":
        settings = {key: manifest.get(key) for key in ("test", "lib", "lints")}
        return settings | {"autotests": manifest.get("package", {}).get("autotests")}
    scripts = {f"script {key}": value for key, value in manifest.get("scripts", {}).items()}
    return scripts | {key: manifest[key] for key in _PACKAGE_KEYS if key in manifest}


def among(changed: Iterable[str], added: Collection[str], at_start: Iterable[str], brief: Brief) -> Judges:
    """`added` are those of the `changed` paths that were not there at the start."""
    paths, new_tests = list[str](), list[str]()
    for path in changed:
        if is_runner(path) or (path not in added and may_judge(path, brief)):
            paths.append(path)
        elif is_test(path, brief) and not is_named_by_a_check(path, brief):
            new_tests.append(path)
    # A project's first tests come with their settings, and there is nothing to weaken.
    had_tests = any(is_test(path, brief) or is_check_script(path, brief) for path in at_start)
    is_first = not had_tests and any(is_test(path, brief) for path in added)
    return Judges(tuple(paths), tuple(new_tests)) if paths and not is_first else Judges()
