"""The plans that the benchmarks run."""

import json


def layers(depth, width):
    """Each task's id, with its parents: two neighbours in the layer above."""
    return {
        f"t{layer}x{at}": [f"t{layer - 1}x{(at + step) % width}" for step in (0, 1)] if layer else []
        for layer in range(depth)
        for at in range(width)
    }


def tasks_in(graph):
    return [{"id": id, "objective": "Do it.", "after": after} for id, after in graph.items()]


def plan_text(graph, at_once, **defaults):
    return json.dumps(
        {"name": "bench", "max_parallel": at_once, "defaults": defaults, "tasks": tasks_in(graph)}
    )


def write_plan(folder, graph, at_once, **defaults):
    path = folder / f"plan-{len(graph)}.json"
    path.write_text(plan_text(graph, at_once, **defaults))
    return path
