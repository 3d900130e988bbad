"""A checked merge as a line of commits. See actors/git/linear.py."""

from ....actors.protocol.repository import Line
from .graph import Graph


def linearise(graph: Graph, checked: str, line: Line) -> str:
    parent, onto = line.parent, line.onto
    if onto is None:
        return _extended(graph, parent, line.holds, [each.commit for each in line.landings], checked)
    if graph.is_ancestor(onto, parent) or graph.is_ancestor(parent, onto):
        return _extended(graph, parent if graph.is_ancestor(onto, parent) else onto, (), [checked], checked)
    if not line.rewrite:
        return graph.with_tree((parent, onto), checked, "Merge")
    commits = [parent]
    while not graph.is_ancestor(earlier := graph.commits[commits[-1]].parents[0], onto):
        commits.append(earlier)
    return _extended(graph, onto, (), commits[::-1], checked)


def _extended(graph: Graph, tip: str, holds: tuple[str, ...], commits: list[str], checked: str) -> str:
    merged = tip
    for held in holds if len(commits) > 1 else ():
        merged = graph.tied(merged, held)
    for number, commit in enumerate(commits, 1):
        if number < len(commits):
            merged, conflicts = graph.merge(merged, commit, "Merge") or (merged, ())
            if conflicts:
                merged = graph.commit(
                    merged, {path: graph.commits[checked].tree.get(path) for path in conflicts}, "Resolve"
                )
        like = merged if number < len(commits) else checked
        if graph.commits[tip].tree.changed(graph.commits[like].tree):
            tip = graph.with_tree((tip,), like, f"Land {commit}")
    return tip
