"""`on_dbos.py PLAN FOLDER`: one workflow of three steps a task, on SQLite in WAL mode.

The workflow takes the tasks in dependency order. With steps that do nothing that is DBOS's quickest form: a
workflow for each task adds writes, and threads only contend for SQLite's one writer.
"""

import contextlib
import json
import sqlite3
import sys
import time
from pathlib import Path

from dbos import DBOS

plan = json.loads(Path(sys.argv[1]).read_text())
database = f"{sys.argv[2]}/dbos.sqlite"


def pragma(text):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        return connection.execute(f"PRAGMA {text}").fetchone()[0]


@DBOS.step()
def nothing():
    return 1


@DBOS.workflow()
def whole_plan():
    return sum(nothing() for _ in plan["tasks"] for _ in ("prepare", "work", "verify"))


pragma("journal_mode=WAL")
DBOS(config={"name": "bench", "system_database_url": f"sqlite:///{database}", "log_level": "ERROR"})
DBOS.launch()
began, began_cpu = time.perf_counter(), time.process_time()
steps = whole_plan()
wall_s, cpu_s = time.perf_counter() - began, time.process_time() - began_cpu
assert steps == 3 * len(plan["tasks"]) and pragma("journal_mode") == "wal"
DBOS.destroy()
print(json.dumps({"wall_s": wall_s, "cpu_s": cpu_s, "steps": steps}))
