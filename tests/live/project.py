"""A scratch repository in a rig, driven only through the `segue` and `git` commands."""

import json

from .rig import Rig

README = "A shop.\n"


class Project:
    def __init__(self, rig: Rig):
        self.rig = rig
        self.path = rig.home / "shop"
        self.path.mkdir()
        (self.path / "README.md").write_text(README)
        self.git("init")
        self.git("add", "README.md")
        self.git("commit", "--message", "Start")

    def git(self, *words) -> str:
        done = self.rig.run("git", *words, cwd=self.path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def segue(self, *words, expect_exit=0):
        """Run a command with `--json` and return what it printed."""
        done = self.rig.run("segue", *words, "--json", cwd=self.path)
        assert done.returncode == expect_exit, f"{done.stdout}\n{done.stderr}"
        return json.loads(done.stdout)

    def run(self, plan: str, expect_exit=0):
        """With `--no-wait`, an unexpected question fails the test at once and does not hang it."""
        file = self.rig.home / "plan.toml"
        file.write_text(plan)
        return self.segue("run", file, "--backend", "local", "--no-wait", expect_exit=expect_exit)

    def files_at(self, revision: str) -> set[str]:
        return set(self.git("ls-tree", "-r", "--name-only", revision).splitlines())

    def exists_in_any_workspace(self, name: str) -> bool:
        return any(self.rig.root.rglob(name))


def tasks_of(result) -> dict[str, dict]:
    return {task["id"]: task for task in result["tasks"]}
