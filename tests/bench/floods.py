"""A check that prints a gigabyte and a worker that floods its screen, each beside a quiet twin."""

import json
from contextlib import closing

from support.project import SEGUE, WRITE_OWN_FILE, Project

from .measuring import Row, cost_of

FLOOD_S = 60


def run(folder, work, check):
    """segue's peak megabytes, and the trace's kilobytes."""
    folder.mkdir()
    with closing(Project(folder)) as project:
        project.script({"*": f"{work}; {WRITE_OWN_FILE}"})
        plan = project.plan({"id": "a", "checks": [check]})
        cost = cost_of((*SEGUE, "run", plan, "--no-wait", "--json"), cwd=project.root, env=project.env)
        assert json.loads(cost.stdout)["state"] == "completed"
        return cost.peak_mb, project.traces()[0].stat().st_size / 1024


def measure(folder):
    quiet = run(folder / "quiet", f"sleep {FLOOD_S}", "true")
    noise = "base64 -w 150 /dev/urandom"
    floods = {
        "a check that prints 1 GB": run(
            folder / "check", f"sleep {FLOOD_S}", f"{noise} | head -c 1000000000"
        ),
        f"a worker that floods for {FLOOD_S} s": run(
            folder / "worker", f"timeout --foreground {FLOOD_S} {noise} >/dev/tty", "true"
        ),
    }
    for name, (peak_mb, trace_kb) in floods.items():
        yield Row(f"{name}, peak memory", peak_mb, quiet[0], "MB", at_most=1.5)
        yield Row(f"{name}, trace", trace_kb, quiet[1], "KB")
