"""Whose is an uncommitted change? Pure rules, which the simulator's model follows too.

A leftover is known by its content and by what HEAD held at the time, so that the worker's later edit to the
same path is the worker's. When in doubt a change is the worker's: committing litter is a nuisance, and
passing over work would lose it.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from ..plan.patterns import matches
from ..protocol.repository import EXCHANGE, Collect, Provision
from .text import printable

ABSENT = ""
UNCOMMITTED_MAX = 500
_SWEPT_UP_IN_HISTORY_MAX = 100
_LOCKFILE = re.compile(r"(?:[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)?|go\.sum|shrinkwrap\.json)$")

CACHES = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv"),
    *(".ipynb_checkpoints", ".coverage", ".eslintcache", ".parcel-cache", ".turbo"),
    *(".nyc_output", ".gradle", ".DS_Store", "Thumbs.db"),
)
"""Files and folders that tools make as they run. Untracked, they are nobody's work.

`node_modules` is not one: where git does not ignore it, it may be a test's fixture or vendored code.
"""

OUTPUT_FOLDERS = (
    *("build", "_build", "dist", "out", "target", "coverage", "htmlcov"),
    *("venv", "node_modules", ".cache", ".next"),
)


class Change(NamedTuple):
    """A path's content in HEAD and in the checkout, as ids."""

    committed: str
    present: str


class Leftovers(msgspec.Struct):
    files: dict[str, Change] = {}
    folders: list[str] = []
    """Untracked folders that set-up or a check made, each ending in a slash."""
    copies: list[str] = []
    furnished: list[str] = []
    """The `Provision.folder`s seen so far."""
    users: dict[str, Change] = {}
    """In a workspace of the user's: what was uncommitted when the latest job came."""

    def workers(self, changes: Mapping[str, Change], scope: tuple[str, ...] = ()) -> list[str]:
        """The paths that are the worker's doing, sorted."""
        copies, folders = set(self.copies), set(self.folders)

        def is_workers(path: str, change: Change) -> bool:
            if path in copies:
                return change.present == ABSENT  # Taking one out of a commit is welcome.
            if self.files.get(path) == change:
                return False
            if change.committed != ABSENT:
                return True
            if is_cache(path) or is_exchange(path):
                return False
            folder = next((parent for parent in parents(path) if parent in folders), None)
            if folder is None:
                return True
            return matches(printable(path), scope) if scope else not _holds_output(folder)

        return sorted(path for path, change in changes.items() if is_workers(path, change))

    def to_collect(self, changes: Mapping[str, Change], collect: Collect) -> list[str]:
        """The worker's paths, and any repair of a conflict: set-up may have rebuilt the lockfile already."""
        repaired = [path for path in changes if collect.markers_in and printable(path) in collect.markers_in]
        return sorted({*self.workers(changes, collect.scope), *repaired})

    def users_touched(self, committed: Mapping[str, Change], changes: Mapping[str, Change]) -> list[str]:
        """Those of the user's uncommitted paths that are no longer as they were."""
        return sorted(
            path for path, was in self.users.items() if path in committed or changes.get(path) != was
        )

    def swept_up(self, committed: Mapping[str, Change], collect: Collect) -> list[str]:
        """What the worker's commits hold only by way of `git add -A`. `committed` is start against HEAD.

        A lockfile, or a leftover that the task's `files` cover, may have been committed on purpose.
        """
        workers = set(self.to_collect(committed, collect))

        def is_never_work(path: str, change: Change) -> bool:
            if change.committed != ABSENT:
                return False
            if path in self.copies or is_exchange(path) or is_cache(path) or _is_installed(path):
                return True
            return not collect.scope and not _LOCKFILE.search(path)

        return sorted(
            path
            for path, change in committed.items()
            if path not in workers and (is_never_work(path, change) or offends(path, collect))
        )

    def must_leave_history(self, swept_up: Sequence[str]) -> bool:
        """A copy may be a secret, and a whole installation would weigh on every clone."""
        return len(swept_up) > _SWEPT_UP_IN_HISTORY_MAX or not set(swept_up).isdisjoint(self.copies)

    def adopt(
        self, before: Mapping[str, Change], after: Mapping[str, Change], untracked: Iterable[str]
    ) -> None:
        """Notes what a command left. `untracked` lists the topmost folders that hold no tracked file."""
        workers = set(self.workers(before))
        left = [path for path, change in after.items() if before.get(path) != change and path not in workers]
        self.files.update((path, after[path]) for path in left)
        self._add_folders(_new_folders(left, before, untracked))

    def is_new(self, operation: Provision) -> bool:
        """A workspace of the user's outlives the run, and the next may have a task of the same name."""
        return (operation.save_under or operation.folder) not in self.furnished

    def provision(
        self, operation: Provision, changes: Mapping[str, Change], untracked: Iterable[str]
    ) -> None:
        """Notes what was here before the worker. Who made a folder is not known, so its name decides."""
        self.furnished.append(operation.save_under or operation.folder)
        self.users = dict(changes) if operation.save_under else {}
        self.files.update(changes)
        self._add_folders(filter(_holds_output, _new_folders(changes, (), untracked)))

    def _add_folders(self, folders: Iterable[str]) -> None:
        self.folders = sorted({*self.folders, *folders})


def offends(path: str, collect: Collect) -> bool:
    name = printable(path)
    return (bool(collect.scope) and not matches(name, collect.scope)) or matches(name, collect.protect)


def offenders_first(paths: Sequence[str], collect: Collect) -> tuple[str, ...]:
    """In a workspace of the user's all are listed, since each must be found to be somebody's."""
    ordered = sorted(paths, key=lambda path: (not offends(path, collect), path))
    return tuple(ordered[:UNCOMMITTED_MAX] if collect.only is None else ordered)


def chosen(paths: Iterable[str], collect: Collect) -> list[str]:
    only = None if collect.only is None else set(collect.only)
    return [path for path in paths if only is None or printable(path) in only]


def is_exchange(path: str) -> bool:
    return path.partition("/")[0] == EXCHANGE


def is_cache(path: str) -> bool:
    return any(name in CACHES for name in path.split("/"))


def parents(path: str) -> list[str]:
    """The folders above a path, outermost first, each ending in a slash."""
    return [path[: index + 1] for index, character in enumerate(path) if character == "/"]


def _is_installed(path: str) -> bool:
    return any(
        name in ("venv", "node_modules") or name.endswith(".egg-info") for name in path.split("/")[:-1]
    )


def _holds_output(folder: str) -> bool:
    name = folder.split("/")[-2]
    return name in OUTPUT_FOLDERS or name.endswith(".egg-info")


def _new_folders(paths: Iterable[str], older_paths: Iterable[str], untracked: Iterable[str]) -> list[str]:
    tops = set(untracked)
    older = {parent for path in older_paths for parent in parents(path)}
    found: list[str] = []
    for path in paths:
        inside = False
        for parent in parents(path):
            inside = inside or parent in tops
            if inside and parent not in older:
                found.append(parent)
                break
    return found
