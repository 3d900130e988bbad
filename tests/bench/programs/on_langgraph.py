"""`on_langgraph.py PLAN FOLDER`: three nodes a task, checkpointed to SQLite before the next superstep."""

import json
import operator
import sys
import time
from pathlib import Path
from typing import Annotated, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph


class State(TypedDict):
    steps: Annotated[int, operator.add]


def nothing(_):
    return {"steps": 1}


plan = json.loads(Path(sys.argv[1]).read_text())
graph = StateGraph(State)
for task in plan["tasks"]:
    id = task["id"]
    graph.add_sequence([(f"{id}.{step}", nothing) for step in ("prepare", "work", "verify")])
    graph.add_edge([f"{parent}.verify" for parent in task["after"]] or START, f"{id}.prepare")

with SqliteSaver.from_conn_string(f"{sys.argv[2]}/checkpoints.sqlite") as saver:
    saver.setup()
    runnable = graph.compile(checkpointer=saver)
    config = {"configurable": {"thread_id": "1"}, "recursion_limit": 1000}
    began, began_cpu = time.perf_counter(), time.process_time()
    steps = runnable.invoke({"steps": 0}, config, durability="sync")["steps"]
    wall_s, cpu_s = time.perf_counter() - began, time.process_time() - began_cpu
assert steps == 3 * len(plan["tasks"])
print(json.dumps({"wall_s": wall_s, "cpu_s": cpu_s, "steps": steps}))
