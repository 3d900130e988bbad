"""Has a release of segue write what the tests here hold later code to.

    PYTHONPATH=tests RELEASE/.venv/bin/python tests/release/record.py

It needs git and tmux. The agents are simulated or scripted.
"""

import json
import lzma
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from support.interface import command_lines, public_names
from support.project import AGENT, SEGUE, WRITE_OWN_FILE, Project, eventually

FIXTURES = Path(__file__).with_name("fixtures")
FOLDER = Path("/tmp/segue-release-0123456789abc")
"""Where the real runs are made. The killed run can be moved to any path of the same length."""
SEEDS = (1, 7, 13, 19, 84, 88, 132, 147)
"""Short runs that between them hold most kinds of message, event and effect."""


def segue(*words):
    return subprocess.run((*SEGUE, *map(str, words)), capture_output=True, text=True, check=True).stdout


def keep(name, trace):
    """The trace, and its summary after a third, two thirds and all of its steps."""
    data = trace.read_bytes()
    (FIXTURES / f"{name}.trace.xz").write_bytes(lzma.compress(data))
    steps = data.count(b"\n") - 1
    with (FIXTURES / f"{name}.summaries.jsonl").open("w") as file:
        for step in (steps // 3, 2 * steps // 3, steps):
            printed = segue("replay", trace, "--until", step, "--json")
            for beside in (trace.name, "store"):
                printed = printed.replace(f"{trace.parent}/{beside}", f"FOLDER/{beside}")
            print(json.dumps({"step": step, "summary": json.loads(printed)}), file=file)


def simulated(seed):
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.jsonl")
        segue("simulate", "--seed", seed, "--seeds", 1, "--trace", trace)
        keep(f"superset-seed-{seed}", trace)


class PortableProject(Project):
    @property
    def agent_command(self):
        return ["python3", "-IS", str(self.folder / "agent.py"), str(self.folder), "{prompt}"]


def for_real(story):
    FOLDER.mkdir()
    try:
        shutil.copy(AGENT, FOLDER)
        with closing(PortableProject(FOLDER)) as project:
            story(project)
    finally:
        shutil.rmtree(FOLDER)


def troubles(project):
    project.script(
        {
            "lies": ["true", WRITE_OWN_FILE],
            "asks": ["echo BLOCKED Which one?", WRITE_OWN_FILE],
            "exits": ["echo EXIT", WRITE_OWN_FILE],
            "reads": 'echo "Found it."',
            "review:*": ["echo CHANGES Again.", "echo APPROVED"],
        }
    )
    tasks = (
        {"id": "lies", "checks": ["test -e lies.txt"], "review": "scripted"},
        "asks",
        "exits",
        {"id": "reads", "read_only": True},
        {"id": "fails", "checks": ["false"], "attempts": 2},
        {"id": "never", "after": ["fails"]},
    )
    project.run(*tasks, integrate={"checks": ["true"]}, exit=None)
    project.segue("answer", "asks", "That one.")
    project.segue("resume", "--no-wait", exit=None)
    keep("local-troubles", *project.traces())


def killed(project):
    """One task is completed, one agent is half-way, one check is running, and one task has not begun."""

    def gate(name):
        return f"touch {FOLDER}/{name}; until [ -e {FOLDER}/go ]; do sleep 0.05; done"

    half = f"[ -e half.txt ] || echo kept-$(ls {FOLDER} | grep -cx go) > half.txt; {gate('working')}"
    project.script({"working": f"{half}; {WRITE_OWN_FILE}", "review:*": "echo APPROVED"})
    plan = project.plan(
        "done",
        {"id": "working", "after": ["done"]},
        {"id": "checking", "after": ["done"], "checks": [gate("checking")]},
        {"id": "waiting", "after": ["working", "checking"], "review": "scripted"},
        integrate={"checks": ["test -e done.txt"]},
    )
    process = project.start("run", plan)
    eventually(lambda: (FOLDER / "working").exists() and (FOLDER / "checking").exists())
    eventually(lambda: (project.json("status", exit=None)["integration"] or {}).get("landed"))
    process.kill()
    process.wait()
    project.close()
    keep("local-killed", *project.traces())

    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if member.name.endswith(".sample") else member

    with tarfile.open(FIXTURES / "killed.tar.xz", "w:xz") as archive:
        archive.add(FOLDER, ".", filter=anonymous)
    (FOLDER / "go").touch()  # Lets the check end.
    subprocess.run(("sleep", "1"), check=True)


if __name__ == "__main__":
    FIXTURES.mkdir(exist_ok=True)
    for name, entries in (("names", public_names()), ("commands", command_lines())):
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        (FIXTURES / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for seed in SEEDS:
        simulated(seed)
    for_real(troubles)
    for_real(killed)
