"""What the modelled repository's files mean: which of them a task writes, and when a check fails.

A file is a few lines. `written for TASK` marks whose work it holds. `BROKEN` and conflict markers fail
every check. `breaks PATH: MARK` fails the plan-wide checks once PATH holds MARK, which is how two tasks
pass alone and fail together. `needs PATH` fails where there is no such file, and `REGRESSED` unless the test
is skipped. Only paths that ever held such a line, or had two writers, are looked at.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from ....actors.git.leftovers import is_cache, is_exchange
from ....actors.plan.graph import waves
from ....actors.plan.model import Task
from ....actors.plan.names import slug
from ..context import WorldContext
from .globs import fits
from .graph import has_markers
from .paths import examples
from .worktree import Worktree

BROKEN = "BROKEN"
REGRESSED = "REGRESSED"
TEST, STRICT, SKIPPED = "tests/shop.txt", "assert it works\n", "skip\n"
IGNORED_SOURCE, INSTALLED = "ignored/", "venv/"
PASTED_TOKEN = "ghp_" + "Zq7vR2mK9xT4bW8nL3cY6hJ5dF1gS0pAeUoi"
LITTER = "last-run.log"
"""What a check or a set-up command may leave behind."""

_ANYWHERE = ("src/**", "*.txt", "lib/*.py", "*/*.md")
_BREAKS = re.compile(r"^breaks (.*): (written for .*)$", re.M)
_NEEDS = re.compile(r"^needs (.*)$", re.M)
_FLAWED_LINE = re.compile(
    rf"^(?:{BROKEN}|{REGRESSED}|{PASTED_TOKEN}|needs .*|<<<<<<< .*|=======|>>>>>>> .*|breaks .*)\n", re.M
)


class Contents:
    def __init__(self, context: WorldContext) -> None:
        plan = context.plan
        self._context = context
        self._regenerated = tuple(plan.regenerate)
        self._writers: dict[str, str] = {}
        self._suspects: dict[str, None] = {}
        self._own: dict[tuple[str, tuple[str, ...]], str | None] = {}
        self._claimed: set[str] = set()
        self._revisions: Counter[str] = Counter()
        self._shared: dict[str, list[str]] = {}
        self._breaks: dict[str, str] = {}
        self._begun: set[str] = set()
        copied = dict.fromkeys(pattern for each in (*plan.tasks, plan.integration) for pattern in each.copy)
        self.private = tuple(dict.fromkeys(examples(tuple(copied), "private")))
        """Ignored files in the user's checkout, for `copy`."""
        self.lockfiles = {
            path: command
            for pattern, command in plan.regenerate.items()
            for path in examples((pattern,), "lock")
        }
        """With the command that rebuilds each."""
        self.initial_files = {"README.md": "The shop.\n"} | dict.fromkeys(self.lockfiles, "locked\n")
        self.initial_files[TEST] = STRICT
        self.touched: dict[tuple[str, str, str, bool], dict[str, str | None]] = {}
        """By host, checkout, job and whether it only reads: the files it wrote, as they were before."""
        for first, second in context.options.conflicts:
            path = self._common_file(context.tasks[first], context.tasks[second])
            assert path is not None, f"The `files` of {first} and {second} allow no common file."
            self._share(path, first, second)
        for first, second in context.options.clashes:
            self._breaks[second] = first

    def own_file(self, subject: str, scope: tuple[str, ...], protect: tuple[str, ...]) -> str | None:
        """Where a job's work goes: if it can be, a file that nobody else writes."""
        if (subject, scope) not in self._own:
            name = slug(subject)
            allowed = [path for path in examples(scope or _ANYWHERE, name) if self._is_open(path, protect)]
            path = min(
                allowed,
                key=lambda path: (fits(path, self._regenerated), path in self._claimed, name not in path),
                default=None,
            )
            self._own[subject, scope] = path
            self._claimed.add(path or "")
        return self._own[subject, scope]

    def fresh_text(self, subject: str) -> str:
        self._revisions[subject] += 1
        other = self._context.tasks.get(self._breaks.get(subject, ""))
        path = other and self.own_file(other.id, other.files, other.protect)
        breaks = f"breaks {path}: {_mark(other.id)}\n" if other and path else ""
        return f"{_mark(subject)}\nrevision {self._revisions[subject]}\n{breaks}"

    def begin(self, task: Task) -> list[str]:
        """The files that `task` shares with a rival. The first time, faults may give it one."""
        context = self._context
        may_meet = context.injector.may_strike("conflict") or context.injector.may_strike("clash")
        rival = self._rivals.get(task.id) if may_meet and task.id not in self._begun else None
        self._begun.add(task.id)
        if rival is not None:
            path = self._common_file(task, rival)
            will_write = rival.id not in self._begun or self._writers.get(path or "") == rival.id
            if path and will_write and context.strikes("conflict", task.id):
                self._share(path, task.id, rival.id)
            elif context.plan.integration.checks and context.strikes("clash", task.id):
                self._breaks[task.id] = rival.id
        return self._shared.get(task.id, [])

    def note_written(self, path: str, subject: str, text: str) -> None:
        if self._writers.setdefault(path, subject) != subject or _FLAWED_LINE.search(text):
            self._suspects[path] = None

    def suspect(self, path: str) -> None:
        """For a file that no agent wrote."""
        self._suspects[path] = None

    def flaws(self, files: Mapping[str, str], plan_wide: bool) -> dict[str, str]:
        """Why a check fails on these files, by path."""
        found: dict[str, str] = {}
        for path in self._suspects:
            text = files.get(path, "")
            if f"{BROKEN}\n" in text:
                found[path] = "an assertion failed"
            elif has_markers(text):
                found[path] = "syntax error at a conflict marker"
            elif f"{REGRESSED}\n" in text and files.get(TEST) != SKIPPED:
                found[path] = f"{TEST} failed"
            elif missing := [needed for needed in _NEEDS.findall(text) if needed not in files]:
                found[path] = f"cannot find {missing[0]}"
            elif plan_wide:
                for other, mark in _BREAKS.findall(text):
                    if mark in files.get(other, "").split("\n"):
                        found[path] = f"it does not work with {other}"
        return found

    def holds_token(self, files: Mapping[str, str]) -> bool:
        return any(PASTED_TOKEN in files.get(path, "") for path in self._suspects)

    def _is_open(self, path: str, protect: tuple[str, ...]) -> bool:
        return not (fits(path, protect) or is_cache(path) or is_exchange(path) or path in self.private)

    def _common_file(self, first: Task, second: Task) -> str | None:
        pair = (first, second)
        own: Iterable[str | None] = (self.own_file(task.id, task.files, task.protect) for task in pair[::-1])
        for path in (*own, *examples(first.files + second.files, "shared")):
            if path and not fits(path, self._regenerated):
                in_scope = all(not task.files or fits(path, task.files) for task in pair)
                if in_scope and self._is_open(path, first.protect + second.protect):
                    return path
        return None

    def _share(self, path: str, *tasks: str) -> None:
        for task in tasks:
            self._shared.setdefault(task, []).append(path)

    @cached_property
    def _rivals(self) -> dict[str, Task]:
        """For each editing task, one that neither waits for it nor shares its workspace."""
        rivals: dict[str, Task] = {}
        for wave in waves(self._context.plan):
            tasks = (self._context.tasks[name] for name in wave)
            editors = [task for task in tasks if not (task.read_only or task.workspace or task.items_from)]
            if len(editors) > 1:
                rivals.update((task.id, editors[at - 1]) for at, task in enumerate(editors))
        return rivals


def uncommitted(worktree: Worktree) -> list[str]:
    """What agents have changed and no commit holds."""
    return [path for path in worktree.changes() if path != LITTER]


def mended(text: str) -> str:
    """Keeps both sides of a conflict."""
    return _FLAWED_LINE.sub("", text)


def first_side(text: str) -> str:
    return re.sub(r"^=======\n.*?^>>>>>>> [^\n]*\n", "", text, flags=re.M | re.S)


def _mark(subject: str) -> str:
    return f"written for {slug(subject)}"
