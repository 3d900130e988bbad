"""200 tasks on real processes, 20 at once. segue is killed and resumed, and agents are killed at random.

After the last kill one process finishes the run, so that a leak has time to show.
"""

import json
import os
import random
import time
from collections import Counter
from contextlib import closing, suppress
from statistics import median
from typing import NamedTuple

import psutil

from segue.actors.protocol.coordinator_events import TaskCompleted
from segue.actors.store.trace_file import TraceReader
from support.project import WRITE_OWN_FILE, Project, eventually

from .graphs import layers, tasks_in
from .measuring import MEGABYTE, Row

KILLS = 25
ATTEMPTS = 4
"""An agent on its task's last attempt is spared."""
WORK = f"sleep $((5 + $$ % 15)); {WRITE_OWN_FILE}"
SAMPLE_EVERY_S = 0.2
AGENT_KILLS_PER_S = 0.25


class Sample(NamedTuple):
    threads: int
    descriptors: int
    children: int
    megabytes: float


def sample(pid):
    process = psutil.Process(pid)
    memory = process.memory_info().rss / MEGABYTE
    return Sample(process.num_threads(), process.num_fds(), len(process.children()), memory)


def started_within(project):
    """Every process of the run has the project's folder as its HOME."""
    every = psutil.process_iter(["environ", "status", "cmdline"])
    ours = (each for each in every if (each.info["environ"] or {}).get("HOME") == str(project.folder))
    return [each for each in ours if each.info["status"] != psutil.STATUS_ZOMBIE]


def kill_a_working_agent(project, dice):
    sleeping = [each for each in started_within(project) if each.info["cmdline"][:1] == ["sleep"]]
    launches = project.agent_log("launch")
    tries = Counter(entry["task"] for entry in launches)
    agents = {entry["pid"] for entry in launches if tries[entry["task"]] < ATTEMPTS}
    for process in dice.sample(sleeping, len(sleeping)):
        with suppress(psutil.Error):
            if agent := next((each for each in process.parents() if each.pid in agents), None):
                agent.kill()
                return 1
    return 0


def watch(project, process, for_s, dice):
    """The samples of one segue process, and how many agents were killed meanwhile."""
    samples, killed, due = [], 0, time.monotonic() + for_s
    while process.poll() is None and time.monotonic() < due:
        with suppress(psutil.Error):
            samples.append(sample(process.pid))
        if dice.random() < AGENT_KILLS_PER_S * SAMPLE_EVERY_S:
            killed += kill_a_working_agent(project, dice)
        time.sleep(SAMPLE_EVERY_S)
    return samples, killed


def measure(folder):
    graph, dice = layers(5, 40), random.Random(os.urandom(8))
    with closing(Project(folder)) as project:
        project.script({"*": WORK})
        defaults = {"checks": ['test -s "$SEGUE_TASK.txt"'], "attempts": ATTEMPTS}
        plan = project.plan(*tasks_in(graph), max_parallel=20, defaults=defaults, integrate={})
        process, agents_killed = project.start("run", plan, "--no-wait"), 0
        eventually(project.traces)
        for _ in range(KILLS):
            agents_killed += watch(project, process, dice.uniform(0.5, 4), dice)[1]
            assert process.poll() is None, project.segue("status", exit=None).stdout[-2000:]
            process.kill()
            process.wait()
            process = project.start("resume", "--no-wait")
        samples, killed = watch(project, process, 1800, dice)
        agents_killed += killed
        assert process.poll() == 0, project.segue("status", exit=None).stdout[-2000:]

        events = (event for step in TraceReader(*project.traces()).steps() for event in step.events)
        assert Counter(event.task for event in events if type(event) is TaskCompleted) == Counter(list(graph))
        branch = json.loads(project.segue("status", "--json").stdout)["integration"]["branch"]
        assert project.files_at(branch) == {"README.md", *(f"{id}.txt" for id in graph)}
        note = f"every task completed once; segue killed {KILLS} times, agents {agents_killed} times"
        launches = len(project.agent_log("launch"))
        yield Row("launches, beside tasks and kills", launches, len(graph) + agents_killed, "", 1, note=note)

        fifth = len(samples) // 5  # The first fifth is start-up, and in the last the work runs out.
        early, late = samples[fifth : 2 * fifth], samples[3 * fifth : 4 * fifth]
        for at, name in enumerate(Sample._fields):
            sizes = [median(each[at] for each in part) for part in (late, early)]
            note = f"peak {max(each[at] for each in samples):.0f} in {len(samples)} samples"
            yield Row(f"{name}, late beside early", *(max(size, 1) for size in sizes), "", note=note)

        before = len(started_within(project))
        project.segue("clean", "--workspaces", "--yes")
        time.sleep(1)
        yield Row("processes after clean, beside before", len(started_within(project)), before, "", 0)
