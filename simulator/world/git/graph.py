"""Commits in memory, cheap enough for ten thousand tasks.

A commit's ancestors are the bits of one integer. Trees are tries that share what did not change, so a diff
costs only as much as the difference. Each entry names the commit that wrote it, so a merge rarely needs a
merge base: the side whose history holds the other side's version wins.
"""

import hashlib
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ....actors.git.leftovers import parents
from ....actors.plan.patterns import matches

Edits = Mapping[str, str | None]
"""New content by path. None deletes."""


class _Entry(NamedTuple):
    content: str | None
    writer: int


_FANOUT = 32
_NEVER_WRITTEN = _Entry(None, -1)
_Leaf = dict[str, _Entry]


class Tree(Mapping[str, str]):
    """Path to content. Never changes."""

    def __init__(self, branches: dict[int, dict[int, _Leaf]]) -> None:
        self._branches = branches

    def __getitem__(self, path: str) -> str:
        content = self.entry(path).content
        if content is None:
            raise KeyError(path)
        return content

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self.entry(path).content is not None

    def __iter__(self) -> Iterator[str]:
        leaves = (leaf for branch in self._branches.values() for leaf in branch.values())
        return iter(
            sorted(path for leaf in leaves for path, entry in leaf.items() if entry.content is not None)
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def entry(self, path: str) -> _Entry:
        high, low = _address(path)
        return self._branches.get(high, {}).get(low, {}).get(path, _NEVER_WRITTEN)

    def with_entries(self, entries: Mapping[str, _Entry]) -> "Tree":
        grouped: dict[int, dict[int, _Leaf]] = {}
        for path, entry in entries.items():
            high, low = _address(path)
            grouped.setdefault(high, {}).setdefault(low, {})[path] = entry
        branches = dict(self._branches)
        for high, leaves in grouped.items():
            old = branches.get(high, {})
            branches[high] = old | {low: old.get(low, {}) | leaf for low, leaf in leaves.items()}
        return Tree(branches)

    def newer_in(self, other: "Tree") -> Iterator[tuple[str, _Entry, _Entry]]:
        """Each of `other`'s entries that is not ours: the path, our entry and its entry."""
        for high, branch in other._branches.items():
            mine = self._branches.get(high, {})
            if mine is branch or mine == branch:
                continue
            for low, leaf in branch.items():
                my_leaf = mine.get(low, {})
                if my_leaf != leaf:
                    for path, entry in leaf.items():
                        if (my_entry := my_leaf.get(path, _NEVER_WRITTEN)) is not entry:
                            yield path, my_entry, entry

    def changed(self, other: "Tree") -> list[str]:
        pairs = (*self.newer_in(other), *other.newer_in(self))
        return sorted({path for path, old, new in pairs if old.content != new.content})


class Commit(NamedTuple):
    id: str
    number: int
    parents: tuple[str, ...]
    tree: Tree
    ancestors: int
    """A bit for each ancestor's number, and for its own."""


class Graph:
    """Every commit on any host."""

    def __init__(self) -> None:
        self.commits: dict[str, Commit] = {}
        self.folders: set[str] = set()
        """Every folder that some commit has had."""
        self._numbered: list[Commit] = []

    def is_ancestor(self, ancestor: str, commit: str) -> bool:
        return _holds(self.commits[commit], self.commits[ancestor].number)

    def commit(self, parent: str | None, edits: Edits, message: str) -> str:
        number = len(self._numbered)
        name = _name(parent, sorted(edits.items()), message)
        tree = self.commits[parent].tree if parent else Tree({})
        entries = {
            path: _Entry(content, number) for path, content in edits.items() if tree.get(path) != content
        }
        self.folders.update(folder for path in entries for folder in parents(path))
        return self._add(name, (parent,) if parent else (), tree.with_entries(entries))

    def merge(
        self, ours: str, theirs: str, message: str, keep_ours: tuple[str, ...] = ()
    ) -> tuple[str, tuple[str, ...]] | None:
        """The merge and its conflicts. None when the two have no history in common."""
        if self.is_ancestor(theirs, ours):
            return ours, ()
        if self.is_ancestor(ours, theirs):
            return theirs, ()
        left, right = self.commits[ours], self.commits[theirs]
        common = left.ancestors & right.ancestors
        if not common:
            return None
        base = self._numbered[common.bit_length() - 1].tree
        shared = common.to_bytes(len(self._numbered) // 8 + 1, "little")
        entries: dict[str, _Entry] = {}
        conflicts: list[str] = []
        for path, our, their in left.tree.newer_in(right.tree):
            if shared[their.writer >> 3] >> (their.writer & 7) & 1:
                continue
            if our.writer < 0 or shared[our.writer >> 3] >> (our.writer & 7) & 1:
                entries[path] = their
                continue
            if their.content in (our.content, base.get(path)):
                content = our.content
            elif our.content == base.get(path):
                content = their.content
            else:
                conflicts.append(path)
                content = our.content if matches(path, keep_ours) else _marked(our.content, their.content)
            entries[path] = _Entry(content, len(self._numbered))
        name = _name(ours, theirs, message, [path for path in conflicts if matches(path, keep_ours)])
        return self._add(name, (ours, theirs), left.tree.with_entries(entries)), tuple(sorted(conflicts))

    def with_tree(self, parent_ids: tuple[str, ...], like: str, message: str) -> str:
        """A commit that has the files of `like`."""
        first, number, wanted = self.commits[parent_ids[0]].tree, len(self._numbered), self.commits[like].tree
        # Each version must name a commit that is in the new history as its writer.
        paths = {path for parent in parent_ids for path in self.commits[parent].tree.changed(wanted)}
        tree = first.with_entries({path: _Entry(wanted.get(path), number) for path in sorted(paths)})
        return self._add(_name(parent_ids, like, message), parent_ids, tree)

    def tied(self, ours: str, held: str) -> str:
        """`ours`, with `held` as an ancestor."""
        if self.is_ancestor(held, ours):
            return ours
        ours_tree, held_tree = self.commits[ours].tree, self.commits[held].tree
        number = len(self._numbered)
        tree = held_tree.with_entries(
            {path: _Entry(ours_tree.get(path), number) for path in held_tree.changed(ours_tree)}
        )
        return self._add(_name(ours, held, "tie"), (ours, held), tree)

    def between(self, start: str, head: str) -> list[Commit]:
        """Those that `head` holds and `start` does not, oldest first."""
        bits = self.commits[head].ancestors & ~self.commits[start].ancestors
        found: list[Commit] = []
        while bits:
            found.append(self._numbered[bits.bit_length() - 1])
            bits ^= 1 << found[-1].number
        return found[::-1]

    def brought(self, start: str, head: str, paths: Sequence[str]) -> list[str]:
        """Those of the paths that any commit since `start` has given new content."""
        trees = [commit.tree for commit in self.between(start, head)] if paths else []
        old = self.commits[start].tree
        return [path for path in paths if any(tree.get(path) not in (None, old.get(path)) for tree in trees)]

    def without(self, start: str, head: str, paths: Sequence[str]) -> str:
        """`head`, with these paths as `start` has them in every commit since."""
        old, new_ids = self.commits[start].tree, dict[str, str]()
        for commit in self.between(start, head):
            parent_ids = tuple(new_ids.get(parent, parent) for parent in commit.parents)
            if parent_ids != commit.parents or any(commit.tree.get(path) != old.get(path) for path in paths):
                # Each version must name a commit that is in the new history as its writer.
                first, number = self.commits[parent_ids[0]].tree, len(self._numbered)
                changed = (path for path in first.changed(commit.tree) if path not in paths)
                tree = first.with_entries({path: _Entry(commit.tree.get(path), number) for path in changed})
                new_ids[commit.id] = self._add(_name(commit.id, parent_ids, paths), parent_ids, tree)
        return new_ids.get(head, head)

    def _add(self, name: str, parent_ids: tuple[str, ...], tree: Tree) -> str:
        if name not in self.commits:
            ancestors = 1 << len(self._numbered)
            for parent in parent_ids:
                ancestors |= self.commits[parent].ancestors
            self.commits[name] = Commit(name, len(self._numbered), parent_ids, tree, ancestors)
            self._numbered.append(self.commits[name])
        return name


def has_markers(content: str) -> bool:
    return any(line.startswith(("<<<<<<< ", ">>>>>>> ")) for line in content.split("\n"))


def _marked(ours: str | None, theirs: str | None) -> str | None:
    if ours is None or theirs is None:  # Against a deletion, git keeps the edited file as it is.
        return theirs if ours is None else ours
    return f"<<<<<<< ours\n{ours.rstrip()}\n=======\n{theirs.rstrip()}\n>>>>>>> theirs\n"


def _holds(commit: Commit, number: int) -> bool:
    return bool(commit.ancestors >> number & 1)


@lru_cache(maxsize=4096)
def _address(path: str) -> tuple[int, int]:
    return divmod(zlib.crc32(path.encode()) % _FANOUT**2, _FANOUT)


def _name(*parts: object) -> str:
    return hashlib.sha1(repr(parts).encode(), usedforsecurity=False).hexdigest()
