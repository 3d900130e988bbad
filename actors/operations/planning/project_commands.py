"""The set-up and the check for a first plan. The check uses what the set-up makes in the workspace."""

import re
import shlex
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...git.user_checkout import git
from ...policy.dependencies import install_commands
from .guessing import guess_test_command

_FOR_TESTS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(
    r"(?:(?:dev|test)[_-])?requirements(?:[_/-](?:dev|tests?))?\.txt|tests?/requirements\.txt"
)
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "uv.lock", "poetry.lock")


class ProjectCommands(NamedTuple):
    setup: list[str]
    check: str | None


class _Project(msgspec.Struct, rename="kebab"):
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}


class _Pyproject(msgspec.Struct, rename="kebab"):
    project: _Project | None = None
    build_system: object = None
    dependency_groups: dict[str, list[object]] = {}


def guess_commands(root: Path, runs_here: bool = False) -> ProjectCommands:
    """With `runs_here`, pip stands in for a Python project manager that this machine lacks."""
    # A workspace has only what is committed.
    listed = git(root, "ls-files", "-z")
    files = listed.split("\0") if listed else [path.name for path in root.glob("*")]
    check = guess_test_command(root)
    others = install_commands([path for path in files if path not in _PYTHON_MANIFESTS])
    if check and re.fullmatch("(?:.* )?pytest|python3 .*|(?:make|just) test", check):
        unusable = [f"{name}.lock" for name in ("uv", "poetry") if runs_here and not shutil.which(name)]
        python = _python(root, [path for path in files if path not in unusable], check)
        return ProjectCommands([*others, *python.setup], python.check)
    return ProjectCommands(others, check)


def _python(root: Path, files: Collection[str], check: str) -> ProjectCommands:
    check = re.sub("^(?:uv|poetry) run ", "", check)
    pyproject = _pyproject(root) if "pyproject.toml" in files else _Pyproject()
    project, groups = pyproject.project or _Project(), pyproject.dependency_groups
    extras = [name for name in _FOR_TESTS if name in project.optional_dependencies][:1]
    group = next((name for name in _FOR_TESTS if name in groups), None)
    if "uv.lock" in files:
        options = [f"--extra {name}" for name in extras] + [f"--group {group}"] * (group not in (None, "dev"))
        lacks = check == "pytest" and '"pytest"' not in (git(root, "show", ":uv.lock") or "")
        return ProjectCommands([" ".join(("uv sync", *options))], f"uv run {'--with pytest ' * lacks}{check}")
    if "poetry.lock" in files:
        options = [f"--extras {name}" for name in extras]
        return ProjectCommands([" ".join(("poetry install", *options))], f"poetry run {check}")
    wanted = [word for path in files if _REQUIREMENTS.fullmatch(path) for word in ("-r", path)]
    # An application lists what it needs, and often cannot itself be installed.
    if "setup.py" in files or pyproject.build_system or (pyproject.project and (root / "src").is_dir()):
        wanted += ["-e", f".[{extras[0]}]" if extras else "."]
    else:
        wanted += project.dependencies
        wanted += [each for name in extras for each in project.optional_dependencies[name]]
    wanted += [each for each in groups.get(group or "", []) if isinstance(each, str)]
    if not wanted and not pyproject.project:
        return ProjectCommands([], check)
    if check == "pytest":
        wanted, check = [*wanted, *["pytest"] * ("pytest" not in wanted)], ".venv/bin/python -m pytest"
    elif check.startswith("python3 "):
        check = check.replace("python3", ".venv/bin/python", 1)
    else:
        wanted += ["pytest"] * bool(
            git(root, "grep", "-l", "pytest", "--", ":(icase)*makefile", ":(icase)justfile")
        )
        check = f". .venv/bin/activate && {check}"
    install = [f".venv/bin/pip install -q {shlex.join(wanted)}"] if wanted else []
    return ProjectCommands(["python3 -m venv .venv", *install], check)


def _pyproject(root: Path) -> _Pyproject:
    try:
        return msgspec.toml.decode((root / "pyproject.toml").read_text("utf-8-sig"), type=_Pyproject)
    except (OSError, ValueError):
        return _Pyproject()
