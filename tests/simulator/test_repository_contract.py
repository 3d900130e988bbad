"""The same operations and edits, on real git and on the model: every reply and every file must agree.

SEGUE_CONTRACT_EXAMPLES=N tries N fresh stories in place of the usual few. SEGUE_LIVE_SUPERSET, the path of a
logged-in `superset` whose host service has a workspace, also plays them through its terminals.
"""

import itertools
import os
import re
import tempfile
from pathlib import Path
from shlex import quote

import msgspec
import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from segue.actors.protocol import repository as port
from segue.actors.protocol.failure import Failure
from segue.simulator.world.git.graph import has_markers
from segue.simulator.world.git.repository import ModelRemote, ModelRepository
from support.git import FILES, Project, commit, files_in, git, running_processes, write
from support.git_terminal import terminal_host

PATHS = ("a.txt", "b.txt", "src/c.txt", "src/new é.txt", "gen/x", "gen/y", "build/out", "run.log", ".env")
UNKNOWN = "f" * 40


class Pair:
    """Both sides. Stories speak the model's commit ids, and name a commit by how far back it was made."""

    def __init__(self, folder, processes, host):
        self.real = real = Project(folder, processes, host=host)
        self.commands = {}
        self.numbers = itertools.count()
        remote, store = ModelRemote(), {}
        self.model, self.clone = (
            ModelRepository(str(root), remote, store, self.play, ignored=("**/*.log",))
            for root in (real.root, real.folder / "clone")
        )
        self.ids = {self.model.initial_commit(FILES): real.base}
        self.clone.initial_commit(FILES)
        self.starts = {}
        git(real.folder, "init", "-q", "--bare", "--template=", "remote")
        git(real.folder, "clone", "-q", "--template=", "root", "clone")
        real.hook("pre-commit", "[ ! -e gen/y ] || { echo no gen/y; exit 1; }")
        self.model.pre_commit = lambda files: "no gen/y" if "gen/y" in files else None
        write(real.root, {".env": "secret\n"})
        self.model.write(self.model.root, ".env", "secret\n")

    def play(self, command, files):
        return self.commands[command]

    def path(self, name):
        return str(self.real.folder / name)

    def commit_at(self, age):
        """Never one with markers: what git makes of those depends on merging within a file."""
        clean = [name for name in self.ids if not any(map(has_markers, self.model.tree(name).values()))]
        return UNKNOWN if age is None else clean[-1 - age % len(clean)]

    def translated(self, value):
        if isinstance(value, msgspec.Struct):
            return type(value)(*map(self.translated, msgspec.structs.astuple(value)))
        if isinstance(value, dict):
            return {self.translated(key): self.translated(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(map(self.translated, value))
        return self.ids.get(value, value)

    def note(self, modelled, real):
        if modelled not in self.ids:
            assert real not in self.ids.values(), "only the model made a new commit"
            self.ids[modelled] = real
            assert git(self.real.root, "ls-tree", "-rz", "--name-only", real).split("\0")[:-1] == list(
                self.model.tree(modelled)
            )

    def both(self, name, operation):
        model = self.clone if name == "clone" else self.model
        modelled = model.perform(self.path(name), operation)
        real = self.real.perform(self.path(name), self.translated(operation))
        assert type(real) is type(modelled), (operation, real, modelled)
        if isinstance(real, Failure):
            assert real.kind == modelled.kind, (operation, real, modelled)
        elif isinstance(operation, port.Diff):
            headers = [len(re.findall("^diff --git ", kept.text, re.MULTILINE)) for kept in (real, modelled)]
            assert headers[0] == headers[1]
        else:
            if hasattr(real, "commit"):
                self.note(modelled.commit, real.commit)
            assert real == self.translated(modelled), operation
        return modelled

    def compare_files(self):
        def plain(files):
            kept = (item for item in files.items() if not item[0].startswith(port.EXCHANGE))
            return {path: "markers" if has_markers(text) else text for path, text in kept}

        for path, worktree in self.model.worktrees.items():
            assert plain(files_in(path)) == plain(worktree), path

    # The steps of a story.

    def open(self, name, age):
        start = self.commit_at(age)
        self.both("root", port.MoveBranch(name, start))
        self.both("root", port.Checkout(self.path(name), start, name))
        self.provision(name, "first", ())
        if worktree := self.model.worktree(self.path(name)):
            self.starts.setdefault(name, worktree.head)

    def scratch(self, name, age):
        self.both("root", port.Checkout(self.path(name), self.commit_at(age)))

    def remove(self, name):
        self.both("root", port.RemoveCheckout(self.path(name)))

    def provision(self, name, folder, copy):
        self.both(name, port.Provision(folder, copy))

    def edit(self, name, edits):
        if worktree := self.model.worktree(self.path(name)):
            worktree.apply(contents(edits))
            write(self.path(name), contents(edits))

    def work(self, name, edits):
        """An edit, then `git add -A` and a commit."""
        self.edit(name, edits)
        worktree, message = self.model.worktree(self.path(name)), f"Work {next(self.numbers)}"
        if worktree and worktree.changes():
            self.note(self.model.commit(self.path(name), message), commit(self.path(name), {}, message))

    def run(self, name, purpose, edits, code):
        lines = [
            f"rm -f {quote(path)}"
            if text is None
            else f"mkdir -p {Path(path).parent}; printf %s {quote(text)} >{quote(path)}"
            for path, text in contents(edits).items()
        ]
        command = "; ".join([*lines, "echo out", "echo err >&2", f"exit {code}"])
        self.commands[command] = code, "out\nerr\n", contents(edits)
        self.both(name, port.Run(command, purpose, 60_000))

    def collect(self, name, commits=True, branch=None, scope=(), protect=()):
        start, message = self.starts.get(name) or self.commit_at(0), f"Collect {next(self.numbers)}"
        message = message if commits else None
        self.both(name, port.Collect(start, message, branch, scope, protect, PATHS[:1], tidy=bool(scope)))

    def merge(self, base, ages, keep_ours, repair):
        commits, message = tuple(map(self.commit_at, ages)), f"Merge {next(self.numbers)}"
        operation = port.Merge(self.commit_at(base), commits, message, keep_ours)
        merged = self.both("root", operation)
        assert self.both("root", operation) == merged
        if repair and isinstance(merged, port.Merged):
            self.both("root", port.Checkout(self.path("s"), merged.commit))
            self.starts["s"] = merged.commit

    def move(self, branch, age, expected):
        expect = self.model.tip(branch) if expected == "tip" else expected and self.commit_at(expected)
        self.both("root", port.InspectBranch(branch, self.commit_at(age)))
        save_as = f"saved-{next(self.numbers)}" if age % 2 else None
        self.both("root", port.MoveBranch(branch, self.commit_at(age), expect or None, save_as))
        self.both("root", port.InspectBranch(save_as or branch, self.commit_at(0)))

    def advance(self, name, age):
        self.both(name, port.Advance(self.commit_at(age)))

    def look(self, name, ref, age):
        self.both(name, port.Resolve(ref))
        self.both(name, port.Diff(self.commit_at(age), self.commit_at(0), 10_000))
        self.both("root", port.AwaitTips({"x": "", "spare": self.commit_at(age)}, 0))

    def hand_over(self, name, other, text):
        self.both(name, port.Put((port.InputFile(".segue/first/out.md", text),)))
        kept = self.both(name, port.Keep(".segue/first/out.md", 5))
        self.both(other, port.Keep(".segue/first/in.md", 5))
        digest = getattr(kept, "digest", "0" * 64)
        self.both(other, port.Put((port.InputFile(".segue/first/in.md", digest=digest),)))

    def send(self, pushed, fetched):
        self.both("root", port.Push(self.path("remote"), "x", self.commit_at(pushed)))
        self.both("clone", port.Fetch(self.path("remote"), {self.commit_at(fetched): "x"}))
        self.both("clone", port.Resolve(self.commit_at(pushed)))


def contents(edits):
    """Versions are numbered, and 0 deletes. No two paths share a line, so git finds no renames."""
    return {path: f"{path} {version}\n" if version else None for path, version in edits.items()}


def step(action, *arguments):
    return st.tuples(st.just(action), *arguments)


def one(*values):
    return st.sampled_from(values)


names = one("x", "y", "x", "y", "x", "s")
ages = one(0, 1, 2, 0, 1, 2, 3, 5, -1, None)
edits = st.dictionaries(one(*PATHS), st.integers(0, 2), min_size=1, max_size=3)
patterns = one((), (), ("src/**", "a.txt"), ("*.txt", "gen"))
working = st.one_of(
    step("edit", names, edits),
    step("work", names, edits),
    step("run", names, one("check", "setup", "check", "plain"), edits, one(0, 3)),
    step("collect", names, one(True, True, False), one(None, None, "x"), patterns, one((), (), ("b.txt",))),
)
joining = st.one_of(
    step("merge", ages, st.lists(ages, max_size=3), patterns, st.booleans()),
    step("advance", names, ages),
    step("provision", names, one("first", "second"), one((), (".env",))),
)
others = st.one_of(
    step("open", one("x", "y"), ages),
    step("scratch", one("s", "s", "x", "root"), ages),
    step("remove", one("s", "y", "root")),
    step("move", one("spare", "spare", "y", "main"), ages, one("tip", None, 1)),
    step("look", names, one("HEAD", "x", "spare"), ages),
    step("hand_over", names, names, st.text(max_size=8)),
    step("send", ages, ages),
)
steps = one(working, working, working, joining, joining, others).flatmap(lambda group: group)

TOUR = [
    ("provision", "x", "first", (".env",)),
    ("run", "x", "setup", {"gen/x": 1}, 0),
    ("work", "x", {"a.txt": 1}),
    ("collect", "x", True, "x", ("a.txt",)),
    ("run", "x", "check", {"b.txt": 2, "build/out": 1}, 3),
    ("edit", "y", {"a.txt": 2, "src/new é.txt": 1, "b.txt": 0}),
    ("collect", "y"),
    ("merge", 0, [1], (), True),
    ("collect", "s", False),
    ("advance", "x", 0),
    ("move", "main", 0, "tip"),
    ("hand_over", "x", "y", "näïve\r\n\0"),
    ("send", 0, 0),
    ("look", "x", "y", 1),
    ("remove", "y"),
]


def play(story, host=None):
    with tempfile.TemporaryDirectory() as folder, running_processes(Path(folder, "registry")) as processes:
        pair = Pair(Path(folder), processes, host)
        for action, *arguments in [("open", "x", 0), ("open", "y", 0), *story]:
            getattr(pair, action)(*arguments)
            pair.compare_files()


@pytest.mark.parametrize(("way", "examples"), [("directly", 6), ("bash", 0), ("superset", 2)])
def test_real_git_and_the_model_agree(way, examples):
    asked = int(os.environ.get("SEGUE_CONTRACT_EXAMPLES", 0))
    phases = [Phase.explicit]
    if asked or examples:
        phases += [Phase.generate, Phase.shrink] if way == "directly" else [Phase.generate]

    @settings(
        max_examples=asked or examples or 1,
        phases=phases,
        derandomize=not asked,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(story=st.lists(steps, min_size=12, max_size=30))
    @example(story=TOUR)
    def agree(host, story):
        play(story, host)

    if way == "directly":
        agree(None)
    else:
        with terminal_host(way) as host:
            agree(host)
