"""Reuses accepted repairs in the model, which merges whole files. See actors/git/resolutions.py."""

from collections.abc import Iterable

from ....actors.protocol.repository import MergedStart, Resolution
from .graph import Graph


def with_starts_held(graph: Graph, ours: str, theirs: str, starts: Iterable[MergedStart]) -> str:
    for start in starts:
        if graph.is_ancestor(start.commit, theirs) and all(
            graph.is_ancestor(each, ours) for each in start.made_of
        ):
            ours = graph.tied(ours, start.commit)
    return ours


def resolved(
    graph: Graph, marked: str, conflicts: tuple[str, ...], resolution: Resolution
) -> tuple[str, tuple[str, ...]]:
    """The merge with the repair's changes, and the conflicts that are left."""

    def sides(commit: str, path: str) -> set[str | None]:
        return {graph.commits[parent].tree.get(path) for parent in graph.commits[commit].parents}

    new, old, repaired = (
        graph.commits[each].tree for each in (marked, resolution.marked, resolution.repaired)
    )
    shared = (path for path in conflicts if path in resolution.conflicts)
    same = [path for path in shared if sides(marked, path) == sides(resolution.marked, path)]
    others = [path for path in old.changed(repaired) if path not in same and path not in conflicts]
    if not same or any(new.get(path) not in (old.get(path), repaired.get(path)) for path in others):
        return marked, conflicts
    like = graph.commit(marked, {path: repaired.get(path) for path in (*same, *others)}, "Reuse")
    left = tuple(path for path in conflicts if path not in same)
    return graph.with_tree(graph.commits[marked].parents, like, "Merge"), left
