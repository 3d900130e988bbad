"""Whether the branch that a run started from has moved on, and whether its work still merges with it."""

import os
import tempfile

from ...engine.summary import MovedBase
from ...git.reading_git import read_git

_CONFLICTS_MAX = 100


def moved_base(repository: str, branch: str, results: list[str]) -> MovedBase | None:
    """`results` are the commits that a person would merge. None once they have, or when it is up to date."""
    tip = (
        read_git(repository, "rev-parse", "-q", "--verify", "--end-of-options", f"{branch}^{{commit}}") or ""
    ).strip()
    conflicts: list[str] | None = []
    behind = 0
    for commit in results if tip else ():
        counts = read_git(repository, "rev-list", "--count", "--left-right", f"{tip}...{commit}") or "0 0"
        missing, unmerged = map(int, counts.split())
        if missing and unmerged:
            behind, found = max(behind, missing), _conflicts(repository, tip, commit)
            conflicts = None if found is None or conflicts is None else [*conflicts, *found]
    return (
        MovedBase(branch, tip, behind, conflicts and sorted(set(conflicts))[:_CONFLICTS_MAX])
        if behind
        else None
    )


def _conflicts(repository: str, tip: str, commit: str) -> list[str] | None:
    """None when git is too old to tell. The merge's objects go to a folder of their own."""
    objects = (read_git(repository, "rev-parse", "--git-path", "objects") or "").removesuffix("\n")
    with tempfile.TemporaryDirectory(prefix="segue-") as folder:
        os.symlink(os.path.join(repository, objects), alternate := os.path.join(folder, "theirs"))
        stores = {"GIT_OBJECT_DIRECTORY": folder, "GIT_ALTERNATE_OBJECT_DIRECTORIES": alternate}
        merging = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", tip, commit)
        listed = read_git(repository, *merging, extra=stores, exits=(0, 1))
    paths = listed.split("\0")[1:-1] if listed else None
    return paths and [os.fsencode(path).decode(errors="replace") for path in paths]
