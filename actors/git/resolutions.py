"""Merges that use what earlier repairs have resolved, as `git rerere` would.

A repair is a change from a commit with markers to one without. When the same conflict comes up again, that
change is applied to the new commit with markers. The two can differ in other work, in the markers' labels and
in which side came first, so the conflicts are first written in one form.

Two merges of the same tasks are then alike, but are different commits, and a task that changed the resolved
lines of one would conflict with the other. So on a conflict, a task's start is first made an ancestor of our
side if that has all that the start was made of.
"""

import re
from shlex import quote

from msgspec.structs import replace

from ..protocol.repository import Merge, Merged, Resolution, Reuse
from . import merges
from .leftovers import ABSENT
from .survey import read_raw_diff, set_entries
from .text import printable
from .workdir import Workdir, records, revision

_CONFLICT = re.compile(rb"^<{7} [^\n]*\n(.*?)^={7}\r?\n(.*?)^>{7} [^\n]*\n", re.DOTALL | re.MULTILINE)


def merge(workdir: Workdir, operation: Merge) -> Merged:
    while True:
        merged = merges.merge(workdir, operation)
        if not merged.conflicts or operation.reuse is None:
            return merged
        assert merged.culprit is not None
        at = operation.commits.index(merged.culprit)
        if starts := _starts_held(workdir, merged, operation.reuse):
            operation = replace(
                operation, base=f"{merged.commit}^", commits=operation.commits[at:], holds=starts
            )
            continue
        for resolution in _present(workdir, operation.reuse.resolutions):
            if not set(merged.conflicts).isdisjoint(resolution.conflicts):
                merged = _with_resolution(workdir, merged, resolution, operation.message) or merged
        if merged.conflicts:
            return merged
        operation = replace(operation, base=merged.commit, commits=operation.commits[at + 1 :], holds=())


def _starts_held(workdir: Workdir, merged: Merged, reuse: Reuse) -> tuple[str, ...]:
    ours, theirs = f"{merged.commit}^1", f"{merged.commit}^2"
    script = 'has() { git merge-base --is-ancestor "$2" "$1" 2>/dev/null; }\n'
    for start in reuse.starts:
        commit = revision(start.commit)
        parts = "".join(f" && has {ours} {revision(part)}" for part in start.made_of)
        script += f"if has {theirs} {commit} && ! has {ours} {commit}{parts}; then echo {commit}; fi\n"
    return tuple(workdir.parts(script)[0].split())


def _present(workdir: Workdir, resolutions: tuple[Resolution, ...]) -> list[Resolution]:
    """One may have been made on another host."""
    tests = (f"git rev-parse -q --verify {revision(each.repaired)}^{{commit}} || :\n" for each in resolutions)
    found = workdir.parts("".join(tests))[0].split()
    return [each for each in resolutions if each.repaired in found]


def _with_resolution(workdir: Workdir, merged: Merged, resolution: Resolution, message: str) -> Merged | None:
    """None unless it applies cleanly, and resolves some file whole."""
    new, old = merged.commit, resolution.marked
    shared = set(merged.conflicts) & set(resolution.conflicts)
    new_files, old_files = _entries(workdir, new, shared), _entries(workdir, old, shared)
    new_sides, old_sides = _sides(workdir, new, shared), _sides(workdir, old, shared)
    same = [path for path in new_sides if sorted(new_sides[path]) == sorted(old_sides.get(path, ()))]
    in_one_form = {
        path: (_in_one_form(workdir, new_files[path]), _in_one_form(workdir, old_files[path]))
        for path in new_files
        if path in old_files and path not in same
    }
    marked = {path: (ours, base) for path, (ours, base) in in_one_form.items() if ours and base}
    if not same and not marked:
        return None
    ours_entries = [
        *((path, old_files.get(path, ABSENT)) for path in same),
        *((p, each[0]) for p, each in marked.items()),
    ]
    base = _commit(workdir, old, [(path, each[1]) for path, each in marked.items()], "")
    ours = _commit(workdir, new, ours_entries, f"-p {base}")
    result = merges.merge(
        workdir, Merge(ours, (_commit(workdir, resolution.repaired, [], f"-p {base}"),), message)
    )
    if result.conflicts:
        return None
    after = _entries(workdir, result.commit, shared)
    resolved = {
        *same,
        *(path for path in marked if path not in after or not _in_one_form(workdir, after[path])),
    }
    if not resolved:
        return None
    # What is left keeps its sides in the order that the repairer is told.
    differing = read_raw_diff(workdir.parts(f"git diff-tree -r -z --no-renames {result.commit} {new}")[0])
    left = tuple(path for path in merged.conflicts if path not in map(printable, resolved))
    restored = [(path, change.present) for path, change in differing.items() if printable(path) in left]
    return Merged(
        _commit(workdir, result.commit, restored, f"-p {new}^1 -p {new}^2", message), left, merged.culprit
    )


def _entries(workdir: Workdir, commit: str, paths: set[str]) -> dict[str, str]:
    listed = (record.split("\t", 1) for record in records(workdir.parts(f"git ls-tree -r -z {commit}")[0]))
    return {path: " ".join(line.split()[::2]) for line, path in listed if printable(path) in paths}


def _sides(workdir: Workdir, marked: str, paths: set[str]) -> dict[str, tuple[str, str]]:
    differing = read_raw_diff(workdir.parts(f"git diff-tree -r -z --no-renames {marked}^1 {marked}^2")[0])
    return {path: change for path, change in differing.items() if printable(path) in paths}


def _in_one_form(workdir: Workdir, entry: str) -> str | None:
    """The entry of the same file with no labels, and each conflict's sides sorted. None if it has none."""
    mode, blob = entry.split()
    if not mode.startswith("100"):
        return None
    text, count = _CONFLICT.subn(
        lambda found: b"<<<<<<< one\n%b=======\n%b>>>>>>> other\n" % tuple(sorted(found.groups())),
        workdir.run(f"git cat-file blob {blob}"),
    )
    return f"{mode} {workdir.parts('git hash-object -w --stdin', text)[0].strip()}" if count else None


def _commit(
    workdir: Workdir, like: str, entries: list[tuple[str, str]], parents: str, message: str = "Step"
) -> str:
    return workdir.parts(f"""make_scratch
identify
export GIT_INDEX_FILE="$scratch/index"
git read-tree {revision(like)}
{set_entries(entries, like)}git commit-tree --no-gpg-sign {parents} -m {quote(message)} "$(git write-tree)"
""")[0].strip()
