"""Lays the dependency graph out in columns, left to right. A large graph gets dots instead of boxes."""

from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from ....actors.agents.rows import width
from ....actors.plan.graph import waves
from ....actors.plan.model import Plan
from ..text import fit_middle, one_line

_BOXES_MAX = 40
_EDGES_MAX = 3000
_LABEL_CELLS_MAX = 24
_WIDTH = 1080
_MARGIN = 12

Slot = str | tuple[str, int]
"""A task, or the place at which a task's edges pass through a later column."""


class Node(NamedTuple):
    task: str
    label: str
    x: float
    y: float


class Edge(NamedTuple):
    parent: str
    child: str
    path: str


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    edges_left_out: int
    boxed: bool
    node_width: int
    node_height: int
    width: float
    height: float


def lay_out(plan: Plan) -> Graph:
    boxed = len(plan.tasks) <= _BOXES_MAX
    labels = {task.id: fit_middle(one_line(task.id), _LABEL_CELLS_MAX) for task in plan.tasks}
    node_width = max(172, 48 + 9 * max(map(width, labels.values()), default=0)) if boxed else 13
    node_height, pitch, rows_max = (52, 68, 8) if boxed else (13, 21, 24)
    layers: list[list[Slot]] = [list(wave) for wave in waves(plan)]
    pairs = [(parent, task.id) for task in plan.tasks for parent in task.after]
    routes = _routes(layers, pairs[:_EDGES_MAX], detour=boxed)
    _untangle(layers, routes)
    columns = [column for layer in layers for column in _wrapped(layer, rows_max)]

    gap_min, gap_max = (44, 110) if boxed else (16, 120)
    spare = (_WIDTH - 2 * _MARGIN - node_width * len(columns)) / max(len(columns) - 1, 1)
    stride = node_width + min(max(spare, gap_min), gap_max)
    sizes = [[pitch if isinstance(slot, str) else pitch // 3 for slot in column] for column in columns]
    height = max(map(sum, sizes), default=0) + _MARGIN
    places: dict[Slot, tuple[float, float]] = {}
    for number, (column, heights) in enumerate(zip(columns, sizes, strict=True)):
        top = (height - sum(heights)) / 2
        for slot, size in zip(column, heights, strict=True):
            places[slot] = (round(_MARGIN + number * stride), round(top + size / 2))
            top += size
    return Graph(
        [Node(id, label, places[id][0], places[id][1] - node_height / 2) for id, label in labels.items()],
        [Edge(*pair, _path([places[slot] for slot in route], node_width)) for pair, route in routes.items()],
        len(pairs) - len(routes),
        boxed,
        node_width,
        node_height,
        round(2 * _MARGIN + node_width + stride * max(len(columns) - 1, 0)),
        height,
    )


def _routes(
    layers: list[list[Slot]], pairs: list[tuple[str, str]], detour: bool
) -> dict[tuple[str, str], list[Slot]]:
    """With `detour`, an edge gets room in each column that it crosses, so that it runs behind no box."""
    depth = {slot: number for number, layer in enumerate(layers) for slot in layer}
    routes: dict[tuple[str, str], list[Slot]] = {}
    for parent, child in pairs:
        passes = [(parent, number) for number in range(depth[parent] + 1, depth[child])] if detour else []
        for slot in passes:
            if slot not in layers[slot[1]]:
                layers[slot[1]].append(slot)
        routes[parent, child] = [parent, *passes, child]
    return routes


def _untangle(layers: list[list[Slot]], routes: dict[tuple[str, str], list[Slot]]) -> None:
    """Puts each slot near the middle of those that lead to it."""
    parents: defaultdict[Slot, list[Slot]] = defaultdict(list)
    for route in routes.values():
        for parent, child in pairwise(route):
            parents[child].append(parent)
    offsets: dict[Slot, float] = {}
    for layer in layers:
        layer.sort(key=lambda slot: fmean([offsets[parent] for parent in parents[slot]] or [0]))
        offsets |= {slot: row - len(layer) / 2 for row, slot in enumerate(layer)}


def _wrapped(layer: list[Slot], rows_max: int) -> list[list[Slot]]:
    count = -(-sum(isinstance(slot, str) for slot in layer) // rows_max)
    rows = -(-len(layer) // count)
    return [layer[start : start + rows] for start in range(0, len(layer), rows)]


def _path(points: list[tuple[float, float]], node_width: int) -> str:
    curves = [
        f"{x0 + node_width:g} {y0:g}C{(x0 + node_width + x1) / 2:g} {y0:g} "
        f"{(x0 + node_width + x1) / 2:g} {y1:g} {x1:g} {y1:g}"
        for (x0, y0), (x1, y1) in pairwise(points)
    ]
    return "M" + "L".join(curves)
