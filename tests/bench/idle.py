"""The CPU of segue, git and tmux while 20 local workers think for five minutes, beside one core."""

import json
import subprocess
import time
from contextlib import closing

import psutil

from support.project import Project, eventually

from .measuring import Row, load

WORKERS = 20
THINKING_S = 300
# As an agent's spinner does, it changes the screen every second.
THINK = f'for second in $(seq {THINKING_S + 120}); do echo "Thinking for $second s" >&2; sleep 1; done'


def cpu_s(process):
    """With that of the children which it has waited for."""
    return sum(process.cpu_times()[:4])


def measure(folder):
    with closing(Project(folder)) as project:
        project.script({"*": THINK})
        plan = project.plan(*(f"t{number}" for number in range(WORKERS)), max_parallel=WORKERS)
        segue = psutil.Process(project.start("run", plan, "--no-wait").pid)
        eventually(lambda: len(project.agent_log("launch")) == WORKERS, 120)
        with project.traces()[0].open() as trace:
            socket = json.loads(trace.readline())["setting"]["socket"]
        asked = subprocess.check_output(("tmux", "-S", socket, "display-message", "-p", "#{pid}"))
        processes = (segue, psutil.Process(int(asked)))
        before = [cpu_s(each) for each in processes]
        time.sleep(THINKING_S)
        own_s, server_s = (cpu_s(each) - then for each, then in zip(processes, before, strict=True))
        assert {task["status"] for task in project.json("status", exit=None)["tasks"]} == {"running"}
    note = f"{server_s:.1f} s of it in the tmux server; {load()}"
    yield Row("CPU", own_s + server_s, THINKING_S, "s", at_most=0.03, note=note)
