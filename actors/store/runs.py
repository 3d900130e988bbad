"""Finds runs: by id, by a trace's path, or as this repository's latest."""

import contextlib
import os
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..errors import SegueError, repository_moved
from ..protocol.values import RunEnvironment
from .folder import TRACE, RunFolder, homes
from .trace_file import TraceReader


class _Beginning(msgspec.Struct):
    started_ms: int
    environment: RunEnvironment = msgspec.field(name="setting")


class ListedRun(NamedTuple):
    folder: RunFolder
    started_ms: int
    environment: RunEnvironment


def all_folders() -> list[RunFolder]:
    folders: list[RunFolder] = []
    for home in homes():
        with contextlib.suppress(OSError):
            folders += map(RunFolder, (home / "runs").iterdir())
    return folders


def all_runs() -> list[ListedRun]:
    """Newest first. One whose first line cannot be read is left out: naming it says what is wrong."""
    runs: list[ListedRun] = []
    for folder in all_folders():
        try:
            with open(folder.trace, "rb") as file:
                beginning = msgspec.json.decode(file.readline(), type=_Beginning)
        except (OSError, msgspec.DecodeError, ValueError):
            continue
        runs.append(ListedRun(folder, beginning.started_ms, beginning.environment))
    return sorted(runs, key=lambda run: run.started_ms, reverse=True)


def runs_here(folder: Path | None = None) -> list[ListedRun]:
    """Those of the repository that holds `folder`. Reads git's files, since starting git costs more."""
    roots = _roots((folder or Path.cwd()).resolve())
    # A repository that has moved may have left a link.
    resolved = cache(os.path.realpath)
    return [
        run
        for run in all_runs()
        if run.environment.checkout in roots or resolved(run.environment.repository) in roots
    ]


def _roots(folder: Path) -> set[str]:
    for root in (folder, *folder.parents):
        marker = root / ".git"
        if marker.is_dir():
            return {str(root)}
        if marker.is_file():
            directory = (root / marker.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
            linked = directory.parent.name == "worktrees"
            return {str(root), str(directory.parents[2])} if linked else {str(root)}
    return set()


def find_trace(run: str | None) -> Path:
    """`run` is a run's id, its folder, its trace or its plan. None is this repository's latest run."""
    if run is None:
        return _latest().trace
    named = RunFolder.named(run).trace
    if "/" not in run and os.path.isfile(named):
        return named
    path = Path(os.path.expanduser(run)).absolute()
    if os.path.isfile(path):
        if path.suffix == ".jsonl":
            return path
        plan_path = str(path.resolve())
        return next(
            (each.folder.trace for each in all_runs() if each.environment.plan_path == plan_path), path
        )
    if os.path.isfile(path / TRACE):
        return path / TRACE
    close = get_close_matches(run, [each.environment.run for each in all_runs()], n=1)
    fix = (
        f"Did you mean {close[0]}?"
        if close
        else f"`segue runs` lists the runs. For a task: `segue why {run}`."
    )
    raise SegueError(f"There is no run or trace {run}.", fix)


def find_run(run: str | None) -> RunFolder:
    """For a command that writes, which a copied or a simulated trace does not allow."""
    trace = find_trace(run).resolve()
    environment = TraceReader(trace).header.environment
    if (folder := own_folder(trace, environment)) is None:
        what = "a simulated run" if environment.simulated else f"a copy of the run in {environment.folder}"
        raise SegueError(f"{trace} is {what}, so it can only be read.", "`segue replay` tells its story.")
    return folder


def own_folder(trace: Path, environment: RunEnvironment) -> RunFolder | None:
    """None for a copied or a simulated trace."""
    folder = RunFolder(Path(os.path.realpath(environment.folder)))
    return folder if not environment.simulated and folder.trace == trace.resolve() else None


def is_live(trace: Path) -> bool:
    return trace.name == TRACE and RunFolder(trace.parent).is_live


def _latest() -> RunFolder:
    runs = runs_here()
    if not runs:
        _refuse_if_moved_here(Path.cwd())
        fix = "Start one with `segue run PLAN`, or name one: `segue runs --all` lists them."
        raise SegueError(
            "This repository has no run." if _roots(Path.cwd()) else "This folder is in no repository.", fix
        )
    live = [run for run in runs if run.folder.is_live]
    if len(live) > 1:
        names = ", ".join(run.environment.run for run in live)
        raise SegueError(f"Several runs of this repository are live: {names}.", "Name the one that you mean.")
    return (live or runs)[0].folder


def _refuse_if_moved_here(folder: Path) -> None:
    """A repository is known by the branches of a run that has lost its own."""
    lost = [run.environment for run in all_runs() if not os.path.isdir(run.environment.repository)]
    if not lost or not _roots(folder):
        return
    from ..git.user_checkout import find_checkout, git  # Slow to import, and `status` must be quick.

    branches = git(folder, "for-each-ref", "--format=%(refname)", "refs/heads/segue/") or ""
    for environment in lost:
        if f"refs/heads/segue/{environment.run}/" in branches:
            moved = repository_moved(environment.repository, str(find_checkout(folder).main))
            raise SegueError(
                moved.problem, f"{moved.fix}\n`segue status {environment.run}` reads it as it is."
            )
