"""`segue status` on a small, real run, beside Python importing typer and msgspec."""

import sys
from contextlib import closing
from functools import partial
from statistics import median

from support.project import SEGUE, Project

from .graphs import layers, tasks_in
from .measuring import Row, cost_of, in_turn, load


def measure(folder):
    with closing(Project(folder)) as project:
        project.run(*tasks_in(layers(3, 2)))
        cost = partial(cost_of, cwd=project.root, env=project.env)
        imports = (sys.executable, "-c", "import typer, msgspec")
        runs = in_turn(31, partial(cost, (*SEGUE, "status")), partial(cost, imports))
    walls_ms = (median(cost.wall_s for cost in each) * 1000 for each in runs)
    yield Row("wall time", *walls_ms, "ms", at_most=2, note=load())
    yield Row("CPU", *(median(cost.cpu_s for cost in each) * 1000 for each in runs), "ms")
