"""A user's repository, with its own SEGUE_HOME and HOME, in which the real `segue` command runs."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.git import REF_FORMAT

AGENT = Path(__file__).with_name("agent.py")
SEGUE = (sys.executable, "-m", "segue.cli")
WRITE_OWN_FILE = 'echo "$SEGUE_TASK" > "$SEGUE_TASK.txt"'


class Project:
    def __init__(self, folder: Path):
        self.folder = folder
        self.root = folder / "repo"
        self.home = folder / "state"
        self.plan_file = folder / "plan.json"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "SEGUE_HOME": str(self.home)}
        self.env |= {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", **REF_FORMAT}
        self._started = []
        self.root.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit({"README.md": "A project.\n"})
        self.script()

    def git(self, *words, cwd=None):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        argv = ("git", *identity, *words)
        return subprocess.run(
            argv, cwd=cwd or self.root, env=self.env, check=True, capture_output=True, text=True
        ).stdout.rstrip("\n")

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-qm", "Add files")

    def files_at(self, ref):
        return set(self.git("ls-tree", "-r", "--name-only", "-z", ref).split("\0")) - {""}

    def script(self, turns=None):
        """What the scripted agent does; see agent.py. By default each task writes ID.txt."""
        turns = {"*": WRITE_OWN_FILE, **(turns or {})}
        script = {key: [each] if isinstance(each, str) else each for key, each in turns.items()}
        (self.folder / "script.json").write_text(json.dumps(script))

    def plan(self, *tasks, **top):
        """Writes a plan for the scripted agent. A task is a dict, or only its id."""
        tasks = [{"objective": "Do it.", **({"id": t} if isinstance(t, str) else t)} for t in tasks]
        agents = {"scripted": {"command": self.agent_command}, **top.pop("agents", {})}
        defaults = {"agent": "scripted", **top.pop("defaults", {})}
        plan = {"backend": "local", "agents": agents, "defaults": defaults, "tasks": tasks, **top}
        self.plan_file.write_text(json.dumps(plan))
        return self.plan_file

    @property
    def agent_command(self):
        return [sys.executable, "-IS", str(AGENT), str(self.folder), "{prompt}"]

    def segue(self, *words, exit=0, **options):
        """`exit=None` accepts any exit code. A traceback is never accepted."""
        options = {"cwd": self.root, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 120, **options}
        done = subprocess.run((*SEGUE, *map(str, words)), capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert exit in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, *words, exit=0):
        return json.loads(self.segue(*words, "--json", exit=exit).stdout)

    def run(self, *tasks, exit=0, **top):
        return self.json("run", self.plan(*tasks, **top), "--no-wait", exit=exit)

    def start(self, *words, **options):
        """In the background. It is killed at the end of the test."""
        options = {"env": self.env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options}
        argv = (*SEGUE, *map(str, words))
        self._started.append(subprocess.Popen(argv, cwd=self.root, stdin=subprocess.DEVNULL, **options))
        return self._started[-1]

    def agent_log(self, event=None):
        log = self.folder / "log"
        entries = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        return [entry for entry in entries if event in (None, entry["event"])]

    def traces(self):
        return sorted(self.home.glob("runs/*/trace.jsonl"))

    def close(self):
        for process in self._started:
            process.kill()
            process.communicate()
        for trace in self.traces():
            with trace.open("rb") as file:
                socket = file.readline().partition(b'"socket":"')[2].partition(b'"')[0]
            if socket:
                subprocess.run(("tmux", "-S", socket, "kill-server"), capture_output=True)


def tasks_of(result):
    return {task["id"]: task for task in result["tasks"]}


def eventually(condition, patience_s=60):
    due = time.monotonic() + patience_s
    while not (value := condition()):
        if time.monotonic() > due:
            pytest.fail(f"It never came true: {condition}")
        time.sleep(0.05)
    return value
