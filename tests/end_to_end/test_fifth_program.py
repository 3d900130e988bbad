"""A copy of segue gets one more file, and so one more agent program."""

import shutil
import sys
from pathlib import Path

from support.project import tasks_of

ROOT = Path(__file__).parents[2]
FIXTURES = Path(__file__).with_name("fixtures")


def test_one_file_adds_a_program_that_completes_a_task(project):
    plan = project.plan("a", defaults={"agent": "acme"}, permissions={"allow": ["touch made.txt"]})
    assert "no agent" in project.segue("validate", plan, exit=2).stderr

    copy = project.folder / "installed/segue"
    for package in ("actors", "cli", "simulator"):
        shutil.copytree(ROOT / package, copy / package)
    shutil.copy(FIXTURES / "acme.py", copy / "actors/agents/programs")
    project.env["PYTHONPATH"] = str(copy.parent)
    assert "npm install -g @acme/cli" in project.segue("run", plan, exit=2).stderr
    assert '"acme"' in project.segue("init", "--schema").stdout

    executable = project.folder / "bin/acme-cli"
    executable.parent.mkdir()
    executable.write_text(f"#!/bin/sh\nexec '{sys.executable}' -IS '{FIXTURES}/acme_cli.py' \"$@\"\n")
    executable.chmod(0o755)
    project.env["PATH"] += f":{executable.parent}"
    task = tasks_of(project.json("run", plan, "--no-wait"))["a"]

    assert (task["status"], task["agent"], task["attempts"]) == ("completed", "acme", 1)
    assert task["claimed"]["summary"] == "From the hook."
    assert "made.txt" in project.files_at(task["commit"])
