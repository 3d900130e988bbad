"""Whether a branch has taken in a commit's work: by a merge, or by a squash or a rebase, which leave no link.

Those are known by content. The work is what the commit has changed since the two parted. The branch has taken
it in if one of its commits holds all of it: merging the work there would change no file. Later commits may
change it again. Files are merged one by one, since attributes can make `git merge` keep one side unseen.
"""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..protocol.values import RunEnvironment
from .reading_git import read_git

_COMMITS_MAX = 50
_PATHS_MAX = 200
"""These bound the search, so what lies beyond them counts as not merged."""


class _Entry(NamedTuple):
    mode: str
    blob: str


def users_branches(environment: RunEnvironment) -> list[str]:
    """The full names of those that the run's work may have been merged into. None of them is segue's own."""
    repository, base = environment.repository, environment.base_branch
    checkout = environment.checkout if os.path.isdir(environment.checkout) else repository
    local = [
        *([f"refs/heads/{base}"] if base else []),
        (read_git(checkout, "symbolic-ref", "-q", "HEAD") or ""),
    ]
    patterns = [*filter(None, map(str.strip, local)), "refs/remotes/*/HEAD"]
    form = "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end) %(upstream)"
    listed = read_git(repository, "for-each-ref", form, *patterns, *[f"refs/remotes/{base}"] * bool(base))
    return [name for name in dict.fromkeys((listed or "").split()) if "/segue/" not in name]


def short_name(ref: str) -> str:
    return ref.split("/", 2)[-1]


def is_ancestor(repository: str, commit: str, of: str) -> bool:
    return read_git(repository, "merge-base", "--is-ancestor", commit, of) is not None


def has_taken_in(repository: str, branch: str, commit: str) -> bool:
    fork = (read_git(repository, "merge-base", branch, commit) or "").strip()
    if fork in ("", commit):
        return bool(fork)
    work = _differences(repository, fork, commit)
    if not work:
        return False
    paths = list(work)[:_PATHS_MAX]
    touching = (
        read_git(repository, "rev-list", "--reverse", f"{fork}..{branch}", "--", *paths) or ""
    ).split()
    candidates = dict.fromkeys((*touching[-1:], *touching[:_COMMITS_MAX]))
    return any(_holds(repository, candidate, commit, work) for candidate in candidates)


def _differences(repository: str, old: str, new: str) -> dict[str, tuple[_Entry, _Entry]] | None:
    options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
    listed = read_git(repository, "diff-tree", *options, old, new, "--")
    if listed is None:
        return None
    fields = listed.split("\0")[:-1]
    rows = ((path, row[1:].split()) for row, path in zip(fields[::2], fields[1::2], strict=True))
    return {path: (_Entry(row[0], row[2]), _Entry(row[1], row[3])) for path, row in rows}


def _holds(repository: str, candidate: str, commit: str, work: dict[str, tuple[_Entry, _Entry]]) -> bool:
    apart = _differences(repository, candidate, commit)
    if apart is None:
        return False
    versions = [(apart[path][0], *work[path]) for path in work if path in apart]
    if not all(ours != before and ours.mode == theirs.mode for ours, before, theirs in versions):
        return False
    return all(_merges_to_ours(repository, each) for each in versions)


def _merges_to_ours(repository: str, versions: tuple[_Entry, _Entry, _Entry]) -> bool:
    """Ours, the common one, and theirs."""
    texts: list[str | None] = []
    with tempfile.TemporaryDirectory(prefix="segue-") as folder:
        files = [Path(folder, name) for name in ("ours", "before", "theirs")]
        for file, entry in zip(files, versions, strict=True):
            texts.append(text := read_git(repository, "cat-file", "blob", entry.blob))
            if text is None:
                return False
            file.write_bytes(os.fsencode(text))
        return read_git(repository, "merge-file", "-p", *map(str, files)) == texts[0]
