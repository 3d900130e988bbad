"""What a task or a run has changed. The trace names the commits, and the repository has their content."""

import os
import shlex
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from ...engine.ledger import Ledger
from ...engine.summary import RunSummary, TaskSummary
from ...errors import SegueError, repository_moved
from ...git import showing
from ...git.showing import FileCount
from ...policy.masking import Secrets
from ...protocol import layout
from ...store.runs import own_folder
from .offers import results_of

LINES_MAX = 2000
LINE_CHARS_MAX = 400
BYTES_MAX = 200_000
"""These bound what a view shows of one change."""


class Change(NamedTuple):
    start: str
    commit: str
    host: str
    task: str | None = None
    """None is the whole run."""


class Excerpt(NamedTuple):
    files: list[FileCount]
    lines: list[str]
    """The patch's beginning. Secrets are masked, here and in the paths."""
    is_cut: bool

    @property
    def added(self) -> int:
        return sum(file.added or 0 for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.removed or 0 for file in self.files)


def change_of_task(task: TaskSummary, commit: str | None) -> Change | None:
    """`commit` is that of its latest work, verified or not."""
    return Change(task.start, commit, task.host or "local", task.id) if task.start and commit else None


def changes_of_run(summary: RunSummary) -> list[Change]:
    """One, unless the work lies on several branches. Then each completed task's, in order."""
    results = results_of(summary)
    if len(results) == 1:
        onto = summary.integration and summary.integration.onto if results[0].task is None else None
        return [Change(onto or summary.base, results[0].commit, results[0].host)]
    editors = (task for task in summary.tasks if task.verified and task.verified.files)
    ordered = sorted(editors, key=lambda task: task.ended_ms or 0)
    return [change for task in ordered if (change := change_of_task(task, task.commit))]


class Changes:
    """Each method raises a `SegueError` that says why a change cannot be shown. Any thread may call it."""

    def __init__(self, ledger: Ledger, trace: Path) -> None:
        self._ledger = ledger
        self._environment = ledger.header.environment
        self._is_own = own_folder(trace, self._environment) is not None
        self._folder: str | None = None

    def page(self, changes: list[Change], headings: list[str], stat: bool) -> int:
        for change in changes:
            if not self._has(change) and (source := self._published(change)):
                showing.fetch(self._git_folder(), *source)
            if not self._has(change):
                raise self._missing(change)
        pairs = zip(changes, headings, strict=True)
        comparisons = [showing.Comparison(change.start, change.commit, heading) for change, heading in pairs]
        return showing.page(self._git_folder(), comparisons, stat)

    def excerpt(self, change: Change, secrets: Secrets, bytes_max: int = BYTES_MAX) -> Excerpt:
        """With `bytes_max` 0, only the counts."""
        patch = showing.read(self._git_folder(), showing.Comparison(change.start, change.commit), bytes_max)
        if patch is None:
            raise self._missing(change)
        files = [file._replace(path=secrets.mask(file.path)) for file in patch.files]
        lines = patch.text.split("\n")[:-1]
        masked = _masked(lines[:LINES_MAX], secrets)
        shown = [line[:LINE_CHARS_MAX] + "…" * (len(line) > LINE_CHARS_MAX) for line in masked]
        return Excerpt(files, shown, patch.is_cut or len(lines) > LINES_MAX or (bool(files) and not lines))

    def _git_folder(self) -> str:
        environment = self._environment
        if not self._is_own:  # Such a trace must not get to choose a repository, and with it a pager.
            what = "A simulated run" if environment.simulated else "A copy of a trace"
            raise SegueError(f"{what} has no repository to read a diff from.")
        self._folder = self._folder or showing.git_folder(environment.repository)
        if self._folder is not None:
            return self._folder
        if not os.path.isdir(environment.repository):
            raise repository_moved(environment.repository)
        raise SegueError(
            f"git cannot read the repository {environment.repository}, which held this run's work."
        )

    def _has(self, change: Change) -> bool:
        return all(showing.has_commit(self._git_folder(), commit) for commit in (change.start, change.commit))

    def _author(self, change: Change) -> str:
        """The job that made the commit. It is empty for the integration."""
        rows = self._ledger.overview.tasks.values()
        row = next((row for row in rows if change.task == row.task.id or change.commit == row.commit), None)
        return (row and row.author) or ""

    def _published(self, change: Change) -> tuple[str, str] | None:
        """The remote and its branch."""
        author = self._author(change)
        worker = self._ledger.overview.workers.get(author)
        if worker is None or worker.job.remote is None or not worker.job.publish:
            return None
        return worker.job.remote, layout.branch(self._environment.run, author)

    def _missing(self, change: Change) -> SegueError:
        commit = change.commit[:12]
        if change.host == "local":
            problem = f"git no longer has the commit {commit}, or the one that it started from."
            return SegueError(problem, "If another clone has its branch, fetch it from there.")
        workers = self._ledger.overview.workers
        hosts = (workers[job].ready_host for job in list(workers))  # Another thread may be adding one.
        paths = (host.repository.path for host in hosts if host.name == change.host)
        there = shlex.join(("git", "-C", next(paths, "."), "diff", change.start[:12], commit))
        return SegueError(
            f"The commit {commit} is on host {change.host}, and not here.", f"There, run: {there}"
        )


def _masked(lines: list[str], secrets: Secrets) -> list[str]:
    """Without the column of signs, which would hide a secret that takes a whole line, or several."""
    signs = [line[:1] if line[:1] in "+- " else "" for line in lines]
    bare = [line[len(sign) :] for sign, line in zip(signs, lines, strict=True)]
    rows = secrets.mask("\n".join(bare)).split("\n") if lines else []
    if len(rows) != len(bare):  # Several lines have become one mask, which gets the sign of the first.
        blocks = SequenceMatcher(None, bare, rows).get_opcodes()
        signs = [
            signs[min(start + offset, max(end - 1, 0))]
            for _, start, end, new_start, new_end in blocks
            for offset in range(new_end - new_start)
        ]
    return [sign + row for sign, row in zip(signs, rows, strict=True)]
