"""A scripted agent for the local backend: `agent.py FOLDER PROMPT`.

FOLDER/script.json maps "ROLE:TASK", "ROLE:*", "TASK" or "*" to a list of shell commands, one a turn; the last
one repeats. Turns are counted across launches. After a command the agent reports DONE, with the command's
last line as its summary, unless that line is one of these:

    BLOCKED reason    reports that it is blocked
    SILENT            reports nothing
    EXIT              exits without a report
    ONESHOT           reports DONE and exits

FOLDER/log gets a JSON line for each launch and each message.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

folder, prompt = Path(sys.argv[1]), sys.argv[2]
task, role = os.environ["SEGUE_TASK"], os.environ["SEGUE_ROLE"]


def take_turn(event, text, turn):
    with (folder / "log").open("a+") as log:
        log.seek(0)
        entries = [json.loads(line) for line in log if line.endswith("\n")]
        log.write(
            json.dumps({"event": event, "task": task, "role": role, "pid": os.getpid(), "text": text}) + "\n"
        )
    earlier = sum((entry["task"], entry["role"]) == (task, role) for entry in entries)
    script = json.loads((folder / "script.json").read_text())
    commands = next(script[key] for key in (f"{role}:{task}", f"{role}:*", task, "*") if key in script)
    done = subprocess.run(
        ["sh", "-c", commands[min(earlier, len(commands) - 1)]],
        env={**os.environ, "MESSAGE": text},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )
    *said, last = done.stdout.strip().split("\n")
    print(*said, sep="\n")
    if last.startswith("BLOCKED"):
        print(f"SUPERSET_WORKER_BLOCKED\ntask: {task}\nturn: {turn}\nreason: {last[8:]}\nneeds: an answer")
    elif last not in ("SILENT", "EXIT"):
        summary = last if last not in ("", "ONESHOT") else f"Did {task}."
        print(f"SUPERSET_WORKER_DONE\ntask: {task}\nturn: {turn}\nsummary: {summary}\nfiles: none")
        print(f"checks: all pass\nhandoff: From {task}.")
    if last in ("EXIT", "ONESHOT"):
        sys.exit()
    print("> ", end="", flush=True)


take_turn("launch", prompt, 1)
for line in sys.stdin:
    if found := re.search(r"\[turn (\d+)\]", line):
        take_turn("message", line, found[1])
