"""`integrate --pr --follow` with the real `gh`, which can reach only the stand-in."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from segue.simulator.world.forge.pull_request import READER, STRANGER, WRITER
from support.project import AGENT

from .forge_stand_in import HOST, TOKEN, URL, edited
from .project import Project
from .rig import Rig

GH_VARIABLE = "SEGUE_LIVE_GH"
FOLLOW = ("integrate", "--pr", "--follow", "--yes", "--no-wait")
SSH = """#!/bin/sh
[ "$1" = -G ] && exec /usr/bin/ssh -F "$HOME/ssh_config" "$@"
for last; do :; done
exec ${last%% *} "$HOME/../remote.git"
"""
# It also kills segue, if a test has asked for that: the push has arrived, and segue cannot know.
POST_RECEIVE = """#!/bin/sh
cat >>../pushes
[ ! -e ../victim ] || kill -9 "$(cat ../victim)"
"""
KILL_AT_STEP = """
segue "$@" >/dev/null 2>&1 & echo $! >"$HOME/../victim"
while kill -0 $! 2>/dev/null && [ "$(wc -l <"$TRACE")" -lt "$STEP" ]; do sleep 0.02; done
kill -9 $! 2>/dev/null; wait $!; code=$?; rm "$HOME/../victim"; exit $code
"""
SCRIPT = {
    "a": ["echo a >a.txt; echo red >red.txt"],
    "integration.2": ["grep -q 'FAILED .failure' .segue/*/inputs/ci-failures.txt && rm red.txt"],
    "repair:*": ["sed -i '/^[<=>]\\{7\\}/d' a.txt"],
    "*": ['echo "$SEGUE_TASK" >>a.txt'],
}


class Shop(Project):
    """A finished run, whose work passes its checks and fails in CI. Its remote has an SSH host alias."""

    def __init__(self, rig):
        super().__init__(rig)
        self.root = root = rig.root
        (root / "bin/gh").symlink_to(Path(os.environ[GH_VARIABLE]).absolute())
        self.git("init", "--bare", root / "remote.git")
        for path, text in {"bin/ssh": SSH, "remote.git/hooks/post-receive": POST_RECEIVE}.items():
            (root / path).write_text(text)
            (root / path).chmod(0o755)
        (rig.home / "ssh_config").write_text(f"Host forge-at-work\n  HostName {HOST}\n")
        self.git("remote", "add", "origin", "git@forge-at-work:acme/shop.git")
        self.git("remote", "add", "upstream", f"https://{HOST}/someone-else/shop.git")
        self.git("push", "origin", "main")
        (root / "script.json").write_text(json.dumps(SCRIPT))
        command = json.dumps([sys.executable, "-IS", str(AGENT), str(root), "{prompt}"])
        result = self.run(
            f"agents.scripted.command = {command}\n"
            'defaults.agent = "scripted"\n'
            f"integrate.checks = ['git rev-parse HEAD^{{tree}} >>{root}/checked']\n"
            'tasks = [{id = "a", objective = "Add the letter a."}]\n'
        )
        self.branch, self.trace = result["integration"]["branch"], Path(result["trace"])

    def pushes(self):
        """Each is a fast-forward to a checked tree."""
        moves = [line.split()[:2] for line in self.lines("pushes") if line.endswith(self.branch)]
        for old, new in moves:
            assert self.git("rev-parse", f"{new}^{{tree}}").strip() in self.lines("checked")
            assert not old.strip("0") or self.git("merge-base", old, new).strip() == old
        return [new for _, new in moves]

    def lines(self, name):
        return (self.root / name).read_text().splitlines()

    def prompts(self):
        return {entry["task"]: entry["text"] for entry in map(json.loads, self.lines("log"))}

    def follow_and_be_killed(self, steps):
        """Until a process reaches a question or the end. Gives its exit code, and how many were killed."""
        for kills, step in enumerate(steps):
            variables = (f"TRACE={self.trace}", f"STEP={self.trace.read_bytes().count(10) + step}")
            done = self.rig.run(
                "env", *variables, "sh", "-c", KILL_AT_STEP, "sh", *FOLLOW, cwd=self.path, timeout_s=120
            )
            if done.returncode != 137:
                return done.returncode, kills
        pytest.fail("The run makes no progress between kills.")


@pytest.fixture
def shop():
    if not os.environ.get(GH_VARIABLE):
        pytest.skip(f"opt-in: set {GH_VARIABLE} to the path of gh")
    root = Path(tempfile.mkdtemp(prefix="live-")).resolve()
    files = ("-keyout", root / "key.pem", "-out", root / "cert.pem")
    names = ("-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST}")
    request = ("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *names)
    subprocess.run(request, check=True, capture_output=True)
    rig = Rig(root, server=("live.forge_stand_in", root))
    rig.environment |= {
        "GH_HOST": HOST,
        "GH_ENTERPRISE_TOKEN": TOKEN,
        "SSL_CERT_FILE": str(root / "cert.pem"),
    }
    rig.environment |= {"GH_TELEMETRY": "false", "GH_NO_UPDATE_NOTIFIER": "1"}
    with rig:
        yield Shop(rig)
    shutil.rmtree(root)


def test_red_ci_and_a_comment_get_one_push_each_and_nothing_else_gets_any(shop):
    first = shop.segue(*FOLLOW, expect_exit=3)

    opened, fixed = shop.pushes()
    assert (first["pull_request"], first["following"]["detail"]) == (URL, "a review")
    assert "red.txt" in shop.files_at(opened) and "red.txt" not in shop.files_at(fixed)
    with edited(shop.root) as forge:
        (created,) = forge.created
        assert (created["title"], created["baseRefName"]) == ("Add the letter a", "main")
        assert str(shop.root) not in created["body"]
        forge.pull_request.add_job(opened, "late", "FAILURE")
        ignored = [forge.pull_request.add_comment(fixed, author) for author in (STRANGER, READER)]
        forge.limits = 1

    assert shop.segue(*FOLLOW, expect_exit=3)["following"]["rounds"] == 1
    assert shop.pushes() == [opened, fixed]
    calls = [line.split() for line in shop.lines("requests")]
    ((refused, retried),) = (pair for pair in itertools.pairwise(calls) if pair[0][1] == "403")
    assert float(retried[0]) - float(refused[0]) >= 2

    with edited(shop.root) as forge:
        comment = forge.pull_request.add_comment(fixed, WRITER)
        forge.pull_request.awaits_review = False
    detached = shop.segue("integrate", "--pr", "--follow", "--detach")
    last = shop.segue("wait")

    assert detached["pull_request"] == URL
    assert (last["state"], last["following"]["state"]) == ("completed", "green")
    assert shop.pushes() == [opened, fixed, last["integration"]["commit"]]
    prompts = shop.prompts()
    assert list(prompts) == ["a", "integration.2", "integration.3"]
    assert f"> {comment.text} {comment.mark}" in prompts["integration.3"]
    assert not any(each.mark in text for each in ignored for text in prompts.values())
    assert shop.rig.run("segue", "replay", "--check", cwd=shop.path).returncode == 0


def test_a_failure_that_a_lagging_forge_still_shows_gets_no_push(shop):
    shop.segue(*FOLLOW, expect_exit=3)
    opened, fixed = shop.pushes()
    with edited(shop.root) as forge:
        forge.shown_head = opened
        forge.pull_request.add_job(opened, "late", "FAILURE")

    shop.rig.run("timeout", "15", "segue", "resume", cwd=shop.path)

    following = shop.segue("status")["following"]
    assert (following["detail"], following["rounds"]) == ("the forge to show the latest push", 1)
    assert shop.pushes() == [opened, fixed]


def test_a_colleagues_commit_and_a_base_that_conflicts_are_merged_in(shop):
    shop.segue(*FOLLOW, expect_exit=3)
    clone = shop.root / "colleague"
    shop.git("clone", shop.root / "remote.git", clone)
    for branch, name in (("main", "a.txt"), (shop.branch, "theirs.txt")):
        shop.git("-C", clone, "switch", branch)
        (clone / name).write_text("By a colleague.\n")
        for words in (("add", name), ("commit", "-m", "By a colleague"), ("push",)):
            shop.git("-C", clone, *words)
    with edited(shop.root) as forge:
        forge.pull_request.awaits_review = False

    last = shop.segue("resume")

    *_, theirs, merged = shop.pushes()
    assert (last["following"]["state"], last["following"]["rounds"], len(shop.pushes())) == ("green", 2, 4)
    base = shop.git("-C", clone, "rev-parse", "main").strip()
    assert shop.git("log", "-1", "--format=%P", merged).split() == [theirs, base]
    assert shop.git("show", f"{merged}:a.txt") == "a\nBy a colleague.\n"


def test_kills_repeat_nothing(shop):
    steps = (step for _ in range(20) for step in (1, 9, 12, 10, 14, 11, 16, 13, 24))

    code, kills = shop.follow_and_be_killed(steps)
    assert code == 3
    with edited(shop.root) as forge:
        forge.pull_request.add_comment(shop.pushes()[-1], WRITER)
        forge.pull_request.awaits_review = False
    code, more_kills = shop.follow_and_be_killed(steps)

    print(f"{kills + more_kills} kills")
    assert (code, kills > 5, more_kills > 1) == (0, True, True)  # How many a round takes depends on timing.
    assert len(shop.pushes()) == 3
    assert [json.loads(line)["task"] for line in shop.lines("log")] == ["a", "integration.2", "integration.3"]
    with edited(shop.root) as forge:
        assert len(forge.created) == 1
    assert shop.rig.run("segue", "replay", "--check", cwd=shop.path).returncode == 0
