"""A plan of 12 tasks, 3 deep, with integration, on the local backend, beside `make -j4` on the same graph."""

import json
import tempfile
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from support.project import SEGUE, WRITE_OWN_FILE, Project

from .graphs import layers, tasks_in
from .measuring import Row, cost_of, in_turn, load

WORK = f"sleep 6; {WRITE_OWN_FILE}"
CHECK = 'test -s "$SEGUE_TASK.txt"'
CHECK_OF_ALL = "test -s t0x0.txt || test -s README.md"
DEPTH = 3
GRAPH = layers(DEPTH, 4)


def makefile():
    recipe = "".join(f"\texport SEGUE_TASK=$@; {line.replace('$', '$$')}\n" for line in (WORK, CHECK))
    rules = "".join(f"{id}: {' '.join(parents)}\n{recipe}" for id, parents in GRAPH.items())
    return f"all: {' '.join(GRAPH)}\n\t{CHECK_OF_ALL}\n{rules}"


def with_segue(folder):
    with closing(Project(Path(tempfile.mkdtemp(dir=folder)))) as project:
        return run_plan(project)


def run_plan(project, **top):
    project.script({"*": WORK})
    plan = project.plan(
        *tasks_in(GRAPH),
        max_parallel=4,
        defaults={"checks": [CHECK]},
        integrate={"checks": [CHECK_OF_ALL]},
        **top,
    )
    cost = cost_of((*SEGUE, "run", plan, "--no-wait", "--json"), cwd=project.root, env=project.env)
    run = json.loads(cost.stdout)
    assert run["state"] == "completed" and len(run["integration"]["landed"]) == len(GRAPH)
    return cost


def with_make(folder):
    own = Path(tempfile.mkdtemp(dir=folder))
    (own / "Makefile").write_text(makefile())
    return cost_of(("make", "-j4"), cwd=own)


def level_overheads_s(cost):
    """From the end of the level before to the end of this one, less the work. Last, all that is left."""
    run = json.loads(cost.stdout)
    ends = [min(task["started_ms"] for task in run["tasks"])]
    for level in range(DEPTH):
        ends.append(max(task["ended_ms"] for task in run["tasks"] if task["id"].startswith(f"t{level}x")))
    levels = [(end - start) / 1000 - 6 for start, end in pairwise(ends)]
    return [*levels, cost.wall_s - (ends[-1] - ends[0]) / 1000]


def measure(folder):
    ours, theirs = in_turn(5, partial(with_segue, folder), partial(with_make, folder))
    note = (
        f"{median(cost.cpu_s for cost in ours):.1f} CPU s in segue and the programs that it calls; {load()}"
    )
    walls_s = (median(cost.wall_s for cost in costs) for costs in (ours, theirs))
    yield Row("wall time", *walls_s, "s", at_most=1.1, note=note)
    *levels, rest = map(median, zip(*map(level_overheads_s, ours), strict=True))
    by_level = ", ".join(f"{each:.2f}" for each in levels)
    yield f"overhead: {by_level} s by level; {rest:.2f} s to start and to land"
