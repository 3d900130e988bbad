"""A seed's folder: the user's repository, the plan, the workers' script, and the ledger of what all did."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from .habits import HABITS

HERE = Path(__file__).parent
SECRET = "MadeUp4Kq81Zr7Tw3Xv90b"

_GIT_CONFIG = """\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
"""
_HOOK = (
    r"""printf '#!/bin/sh\nprintf "hooked\\t-\\t%%s\\n" "$PWD" >>"$ROOT/ledger"\n' >$hook; chmod +x $hook"""
)
_REPOSITORY = r"""
git init -q --template= kit; (cd kit; echo kit >kit.c; commit kit.c)
git init -q --template= repo; cd repo; mkdir -p .git/hooks .git/info src far; : >.git/info/exclude
printf '%s\n' .env data/ local/ lib/ '*.gen.py' build/ node_modules/ __pycache__/ >.gitignore
for file in README docs.txt notes.txt changes.txt src/app.txt far/away.txt; do echo $file >$file; done
commit .
for branch in spike idea; do git checkout -qb $branch main; make $branch.txt; commit $branch.txt; done
git checkout -q main; git tag v1
"""
_SHAPES = {
    "submodule": 'git submodule -q add "$ROOT/kit" kit; git commit -qm Kit',
    "linked": "git worktree add -q -b feature ../feature; cd ../feature; git submodule -q update --init",
    "sparse": "git sparse-checkout set --skip-checks src work kit",
    "hooks": f"hook=$(git rev-parse --git-common-dir)/hooks/pre-commit; {_HOOK}",
    "ignored-hooks": f"mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; hook=.husky/_/pre-commit; {_HOOK}; "
    "git config core.hooksPath .husky/_",
    "stash": "make notes.txt; git stash push -qm 'Put aside'",
    "dirty": "make README; make src/staged.txt; git add src/staged.txt; make untracked.txt",
    "secret": f"printf 'API_KEY={SECRET}\\nPOSTGRES_PASSWORD=postgres\\n' >.env",
}
"""In the order in which they are made."""
_REPAIR = """\
WHO=repair-$$
work() { both=$(grep -v '^[<=>|]' changes.txt); echo "$both" >changes.txt; git add changes.txt; }
mend() { git commit -qam Merge; }
"""


class Stage:
    def __init__(self, root, scenario):
        self.root, self.scenario = root, scenario
        self.checkout = root / ("feature" if "linked" in scenario.shapes else "repo")
        self.git_folder = root / "repo" / ".git"
        self.home = root / "state"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(root),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "SEGUE_HOME": str(self.home),
            "ROOT": str(root),
            "MAIN": str(self.checkout),
            "TOOLS": str(HERE / "tools.sh"),
            "COLUMNS": "1000",
        }

    def build(self):
        for name in ("asks", "moments", "done", "agents"):
            (self.root / name).mkdir()
        for moment in self.scenario.acts:
            (self.root / "moments" / moment).touch()
        (self.root / ".gitconfig").write_text(_GIT_CONFIG)
        (self.root / "plan.json").write_text(json.dumps(_plan(self.scenario), indent=1))
        (self.root / "workers.sh").write_text(_workers(self.scenario))
        shapes = [lines for shape, lines in _SHAPES.items() if shape in self.scenario.shapes]
        built = self.as_user("\n".join(("set -e", _REPOSITORY, *shapes, "make data/shop.db")), self.root)
        assert built.returncode == 0, built.stderr

    def as_user(self, lines, cwd=None, **variables):
        argv = ("sh", "-c", f'. "$TOOLS"; WHO=user\n{lines}')
        env = self.env | variables
        return subprocess.run(argv, cwd=cwd or self.checkout, env=env, capture_output=True, text=True)

    def git(self, *words, cwd=None, stdin=""):
        """What it printed, which is nothing if it failed. It leaves the index as it is."""
        argv = ("git", "--no-optional-locks", *words)
        options = {"capture_output": True, "encoding": "utf-8", "errors": "replace", "input": stdin}
        return subprocess.run(argv, cwd=cwd or self.checkout, env=self.env, **options).stdout

    def noted(self, kind):
        """Who noted what."""
        rows = (line.split("\t", 2) for line in (self.root / "ledger").read_text().splitlines())
        return [(row[1], row[2]) for row in rows if row[0] == kind and len(row) == 3]


def _plan(scenario):
    def check(who):
        return [shlex.join(("sh", str(HERE / "check.sh"), who))]

    tasks = [
        {"id": task.id, "objective": "Do it.", "after": task.after, "checks": check(task.who)}
        | {"workspace": task.workspace, "files": ["work/**"] if scenario.in_checkout else []}
        for task in scenario.tasks
    ]
    return {
        "backend": "local",
        "agents": {"scripted": {"command": ["sh", str(HERE / "agent.sh"), "{prompt}"]}},
        "defaults": {"agent": "scripted", "attempts": 2, "verify": scenario.verify},
        "copy": [".env"] if "secret" in scenario.shapes else [],
        "setup": ["mkdir -p build; echo built >build/out.js"] if "setup" in scenario.shapes else [],
        "tasks": tasks,
    } | ({"integrate": {"checks": check("landing")}} if scenario.integrates else {})


def _workers(scenario):
    """Each step is taken once, so that a successor goes on where the last agent stopped."""
    cases = []
    for task in scenario.tasks:
        work = ["[ -s $DIR/main.txt ] || make $DIR/main.txt"]
        work += ["once conflict && make changes.txt"] * scenario.conflicts
        work += [f"once {name} && {{ {HABITS[name].does}; note habit {name}; }}" for name in task.habits]
        mend = [f"once mend-{name} && {{ {HABITS[name].mends}; }}" for name in task.habits if task.mends]
        cases += [
            f"work:{shlex.quote(task.id)})",
            f"WHO={task.who} IGNORES_HANGUP={'yes' * task.ignores_hangup}",
            *("work() {", *work, 'moment "work.$WHO"', "}"),
            *("mend() {", *mend, ":", "} ;;"),
        ]
    return "\n".join(('case "$SEGUE_ROLE:$SEGUE_TASK" in', *cases, "*)", _REPAIR, "esac", ""))
