"""Whether a task undoes the work of one that it builds on.

A dependent may rewrite and move those lines as it likes. A file is undone only when the lines are gone from
the whole change, and either what they replaced is back or nothing has taken their place.

Undoing half of a task or more is refused. Less, or what the objective may have asked for, is a warning.
"""

import re
from collections.abc import Mapping
from posixpath import basename, splitext
from typing import NamedTuple

from ...protocol.repository import Mess, MessRules
from .intent import asks_for, is_allowed

_REVERTING = r"revert|roll(?:ing)? ?back|back(?:ing)? out"
_REMOVING = r"undo|restor|remov|delet|drop|retir|get rid"
_REARRANGING = (
    r"replac|renam|mov(?:e|ing)|rewrit|migrat|inlin|clean|split|merg(?:e|ing)|consolidat|convert|switch"
    r"|(?:re-?en|dis)abl|bump|(?:un)?pin\b|(?:up|down)grad"
)


class Hunk(NamedTuple):
    removed: list[str]
    added: list[str]


class Edit(NamedTuple):
    """Of one file."""

    old: str
    """The content's id. Empty when there was no such file."""
    new: str
    hunks: list[Hunk]

    @property
    def added(self) -> set[str]:
        return _telling([row for hunk in self.hunks for row in hunk.added])

    @property
    def removed(self) -> set[str]:
        return _telling([row for hunk in self.hunks for row in hunk.removed])

    @property
    def size(self) -> int:
        return len(self.added ^ self.removed) or 1


Edits = Mapping[str, Edit]


def undone(task: str, theirs: Edits, ours: Edits, rules: MessRules) -> Mess | None:
    """`theirs` is the work of `task`."""
    written = {row for edit in ours.values() for row in edit.added}
    kept = {edit.new for edit in ours.values()}
    paths = [
        path
        for path in sorted(theirs.keys() & ours.keys())
        if not is_allowed(rules, "reverts", path)
        and not _is_moved(theirs[path], ours[path], written, kept)
        and (_is_put_back(theirs[path], ours[path]) or _is_cut_out(theirs[path], ours[path]))
    ]
    removes, rearranges = (asks_for(rules.objective, words) for words in (_REMOVING, _REARRANGING))
    if not paths or asks_for(rules.objective, _REVERTING):
        return None
    are_deleted = not any(ours[path].new for path in paths)
    if (removes or (rearranges and are_deleted)) and _is_named(rules.objective, task, paths):
        return None
    put_back = [path for path in paths if _is_put_back(theirs[path], ours[path])]
    rows, all_rows = (sum(theirs[path].size for path in each) for each in (put_back, theirs))
    is_most = 2 * len(put_back) >= len(theirs) or 2 * rows >= all_rows
    return Mess("reverts", tuple(paths), task, doubtful=removes or rearranges or not is_most)


def _is_put_back(theirs: Edit, ours: Edit) -> bool:
    new, old = theirs.added - theirs.removed, theirs.removed - theirs.added
    if ours.new == theirs.old:
        return bool(new or old) or not theirs.hunks
    return bool(old) and old <= ours.added - ours.removed and new <= ours.removed - ours.added


def _is_cut_out(theirs: Edit, ours: Edit) -> bool:
    new = theirs.added - theirs.removed
    return bool(new) and new <= _telling(
        [row for hunk in ours.hunks if not hunk.added for row in hunk.removed]
    )


def _is_moved(theirs: Edit, ours: Edit, written: set[str], kept: set[str]) -> bool:
    new = theirs.added - theirs.removed
    return (bool(ours.old) and ours.old in kept) or (bool(new) and 2 * len(new & written) >= len(new))


def _is_named(objective: str, task: str, paths: list[str]) -> bool:
    names = " ".join((task, *(splitext(basename(path))[0] for path in paths)))
    words = {*re.findall(r"[^\W_]{4,}", names.lower()), *map(basename, paths)} - {"test", "tests", "spec"}
    return any(asks_for(objective, re.escape(word)) for word in words)


def _telling(rows: list[str]) -> set[str]:
    """A lone bracket says nothing of whose row it is."""
    return {row.strip() for row in rows if any(map(str.isalnum, row))}
