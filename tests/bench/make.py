"""A plan of 24 tasks, 6 deep, on the local backend, beside `make -j4` on the same graph."""

import json
from contextlib import closing

from support.project import SEGUE, WRITE_OWN_FILE, Project

from .graphs import layers, tasks_in
from .measuring import Row, cost_of, load

WORK = f"sleep 20; {WRITE_OWN_FILE}"
CHECK = 'test -s "$SEGUE_TASK.txt"'


def makefile(graph):
    recipe = "".join(f"\texport SEGUE_TASK=$@; {line.replace('$', '$$')}\n" for line in (WORK, CHECK))
    rules = "".join(f"{id}: {' '.join(parents)}\n{recipe}" for id, parents in graph.items())
    return f"all: {' '.join(graph)}\n{rules}"


def measure(folder):
    graph = layers(6, 4)
    with closing(Project(folder)) as project:
        project.script({"*": WORK})
        plan = project.plan(*tasks_in(graph), max_parallel=4, defaults={"checks": [CHECK]})
        ours = cost_of((*SEGUE, "run", plan, "--no-wait", "--json"), cwd=project.root, env=project.env)
        assert json.loads(ours.stdout)["state"] == "completed"
    note = f"{ours.cpu_s:.1f} CPU s in segue and the programs that it calls; {load()}"
    (folder / "Makefile").write_text(makefile(graph))
    theirs = cost_of(("make", "-j4"), cwd=folder)
    yield Row("wall time", ours.wall_s, theirs.wall_s, "s", at_most=1.05, note=note)
