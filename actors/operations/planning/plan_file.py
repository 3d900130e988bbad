"""Plans on disk: reads the file, and answers the questions that a plan asks of the repository."""

import bisect
import os
import subprocess
import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace

from ...errors import SegueError
from ...plan.document import read_document
from ...plan.limits import FILE_BYTES_MAX
from ...plan.model import Plan
from ...plan.parse import parse_plan
from ...plan.patterns import matches, selects, stems
from ...plan.placeholders import has_placeholder
from ...plan.problems import InvalidError, PlanError, Problems, did_you_mean, printable
from ...policy.git_environment import without_repository

_GIT_TIMEOUT_S = 120
PLAN_SUFFIXES = (".toml", ".yaml", ".yml", ".json")


def load_plan(path: str | Path, repository: Path | None = None) -> Plan:
    """Reads a TOML, YAML or JSON plan, or raises `SegueError` with all that is wrong.

    `for_each` globs start at `repository`: by default the git root of the current folder, else that folder.
    """
    file = Path(os.path.expanduser(path))
    return _parsed(_read(file), file, repository)


def load_edits(file: Path, repository: Path, running: Plan) -> Plan:
    """Where the file says nothing of `name` or `history`, a run keeps what it has."""
    data = _read(file)
    plan = _parsed(data, file, repository)
    written = cast("dict[str, Any]", read_document(data, str(file), Problems(str(file))))
    if not isinstance(how := written.get("integrate"), dict) or "history" not in how:
        plan = replace(plan, integration=replace(plan.integration, history=running.integration.history))
    return plan if written.get("name") else replace(plan, name=running.name)


def _parsed(data: bytes, file: Path, repository: Path | None) -> Plan:
    folder = str(file.absolute().parent)
    try:
        return parse_plan(data, str(file), expand=_Tree(repository).glob, folder=folder, attach=_attachment)
    except PlanError:
        from ...plan.foreign import refuse_foreign

        refuse_foreign(data, str(file))
        raise


def count_matches(plan: Plan, repository: Path) -> dict[str, int]:
    """How many of the repository's files each `files`, `protect` and `regenerate` pattern matches today."""
    tree = _Tree(repository)
    used = [
        pattern
        for task in plan.tasks
        for pattern in (*task.files, *task.protect)
        if not (task.items_from and has_placeholder(pattern))
    ]
    return {
        pattern: sum(matches(path, (pattern,)) for path in _near(pattern, tree.files))
        for pattern in dict.fromkeys([*used, *plan.regenerate])
    }


def _read(file: Path) -> bytes:
    shown = printable(str(file))
    try:
        with file.open("rb") as stream:
            return stream.read(FILE_BYTES_MAX + 1)
    except IsADirectoryError:
        inside = _plans_in(file)
        fix = f"Name a file in it, such as {printable(inside[0])}." if inside else "Name the plan's file."
        raise SegueError(f"{shown} is a folder, not a plan.", fix) from None
    except (FileNotFoundError, NotADirectoryError, ValueError):
        fix = did_you_mean(
            file.name, _plans_in(file.parent), "Check the path, or run `segue init` to write one."
        )
        raise SegueError(f"The plan {shown} does not exist.", fix) from None
    except OSError as error:
        raise SegueError(f"Cannot read {shown}: {error.strerror}.", "Check the file's permissions.") from None


def _plans_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name.lower().endswith(PLAN_SUFFIXES))
    except (OSError, ValueError):
        return []


def _attachment(written: str) -> str:
    path = os.path.expanduser(written)
    if not os.path.isfile(path):
        raise InvalidError(
            f"the attachment {path} {'is a folder' if os.path.isdir(path) else 'does not exist'}",
            "Name a file. A relative path starts at the plan's folder.",
        )
    return path


class _Tree:
    """A repository's paths, listed when first needed: most plans have no glob to expand."""

    def __init__(self, root: Path | None) -> None:
        self._root = root

    @cached_property
    def root(self) -> Path:
        if self._root is not None:
            return self._root
        return Path((_git(Path(), "rev-parse", "--show-toplevel") or ".").removesuffix("\n"))

    @cached_property
    def files(self) -> list[str]:
        listing = _git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listing is None:
            return sorted(self._walk(), key=_composed)
        paths = {path.rstrip("/") for path in listing.split("\0") if path}
        return sorted((path for path in paths if os.path.lexists(f"{self.root}/{path}")), key=_composed)

    @cached_property
    def paths(self) -> list[str]:
        """The files, and the folders that hold them."""
        found = set(self.files)
        for path in self.files:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return sorted(found, key=_composed)

    def glob(self, pattern: str) -> list[str]:
        named = [path for path in _near(pattern, self.paths) if selects(pattern, path, is_folder=True)]
        return [path for path in named if selects(pattern, path, is_folder=(self.root / path).is_dir())]

    def _walk(self) -> list[str]:
        found: list[str] = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name != ".git"]
            found += [os.path.relpath(f"{folder}/{name}", self.root) for name in names if name != ".git"]
        return found


def _near(pattern: str, paths: list[str]) -> list[str]:
    """Those of the sorted `paths` that begin as the pattern does."""
    positions: set[int] = set()
    for stem in stems(pattern):
        prefix = "/".join(stem)
        first, last = (
            bisect.bisect_left(paths, edge, key=_composed) for edge in (prefix, prefix + "\U0010ffff")
        )
        positions.update(range(first, last))
    return [paths[position] for position in sorted(positions)]


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _git(folder: Path, *arguments: str) -> str | None:
    """None without git, or outside a repository."""
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=without_repository(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_TIMEOUT_S,
        )
    except OSError:
        return None
    except subprocess.TimeoutExpired:
        raise SegueError(
            f"git did not list {folder} in time.", "Check that `git status` works there."
        ) from None
    return os.fsdecode(done.stdout) if done.returncode == 0 else None
