import json
import shutil
from pathlib import Path

import psutil

from support.endings import assert_completed


def test_the_demo_catches_a_false_claim_and_a_skip_whatever_git_is_set_to_and_leaves_nothing_running(project):
    hook = project.folder / "hooks/pre-commit"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (project.folder / ".gitconfig").write_text(
        f"[commit]\ngpgSign = true\n[core]\nhooksPath = {hook.parent}\n"
    )
    head = project.git("rev-parse", "HEAD")
    environment = project.env | {"TMPDIR": str(project.folder), "GIT_DIR": str(project.root / ".git")}

    done = project.segue("demo", "--json", env=environment)

    result = json.loads(done.stdout)
    assert_completed(result, attempts={"coupons": 2})
    assert len(result["tasks"]) == len(result["integration"]["landed"]) == 5
    assert "scripted" in done.stderr and f"segue replay {result['run']}" in done.stderr
    assert "shipping: sent back" in done.stderr
    assert "With the starting tests, `sh test.sh tests/test_shipping.py` exited 1" in (
        project.segue("why", "shipping", "--run", result["run"]).stdout
    )
    assert project.git("for-each-ref", "--format=%(objectname)") == head
    folder = str(Path(result["trace"]).parent)
    assert [
        each for each in psutil.process_iter(["cwd"]) if (each.info["cwd"] or "").startswith(folder)
    ] == []


def test_without_tmux_it_says_how_to_get_it_and_plays_the_story(project):
    tools = project.folder / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))

    done = project.segue("demo", "--json", env=project.env | {"PATH": str(tools)})

    assert "install tmux" in done.stderr
    assert json.loads(done.stdout)["state"] == "completed"
