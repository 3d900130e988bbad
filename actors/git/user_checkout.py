"""What segue learns from the git repository that it is started in."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from ..errors import SegueError
from ..policy.git_environment import without_repository
from ..process import open_files
from ..process.machine_errors import not_utf8
from ..protocol.values import RunEnvironment

GIT_VERSION_MIN = (2, 30)
"""The first whose `rev-parse` knows `--end-of-options`."""


class Checkout(NamedTuple):
    root: Path
    main: Path
    """The repository's main checkout, when `root` is another worktree of it."""


def git(folder: Path, *words: str) -> str | None:
    """Its output, or None when it fails."""
    done = _git(folder, words)
    return done.stdout.rstrip("\n") if done.returncode == 0 else None


def _git(folder: Path, words: tuple[str, ...]) -> "subprocess.CompletedProcess[str]":
    try:
        return subprocess.run(
            ("git", "--no-optional-locks", "-C", str(folder), *words),
            env=without_repository(os.environ),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        if error.errno in open_files.ERRORS:
            raise
        raise SegueError("git is not installed, or not on PATH.", "Install git, and try again.") from None


def require_recent_git(said: str) -> None:
    """`said` is what `git --version` prints."""
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    if version and version < GIT_VERSION_MIN:
        least = ".".join(map(str, GIT_VERSION_MIN))
        raise SegueError(
            f"{said} is too old for segue.", f"Install git {least} or later, and put it on PATH."
        )


def find_checkout(folder: Path) -> Checkout:
    require_recent_git(git(Path("/"), "--version") or "")
    done = _git(folder, ("rev-parse", "--show-toplevel", "--git-common-dir"))
    if done.returncode != 0:
        if "not a git repository" not in done.stderr:
            raise SegueError(f"git cannot use {folder}: {done.stderr.strip()}", "Run segue in a work tree.")
        fix = (
            "Run segue inside the repository that the plan is for, or make one with `git init` and a commit."
        )
        raise SegueError(f"{folder} is not in a git repository.", fix)
    top, common, *more = done.stdout.rstrip("\n").split("\n")
    if more:
        problem = f"The path of the repository that holds {str(folder)!r} has a line break in it."
        raise SegueError(problem, "Rename that folder, and try again.")
    if not os.path.isdir(top):  # Its name was changed in decoding.
        raise not_utf8(os.path.realpath(folder))
    root, directory = Path(top).resolve(), (folder / common).resolve()
    return Checkout(root, directory.parent if directory.name == ".git" else root)


def started_in(environment: RunEnvironment) -> Path:
    """The worktree in which the run was started, or the main checkout once that is gone."""
    return Path(environment.checkout if os.path.isdir(environment.checkout) else environment.repository)


def pin_base(checkout: Checkout, base: str | None) -> str:
    commit = git(
        checkout.root, "rev-parse", "--verify", "-q", "--end-of-options", f"{base or 'HEAD'}^{{commit}}"
    )
    if commit is not None:
        return commit
    if base is None:
        raise SegueError("This repository has no commit yet.", "Make a first commit, and try again.")
    raise SegueError(
        f"The plan's base, {base}, is not a branch, tag or commit of this repository.",
        "Fetch it, correct `base`, or leave it out to start from the commit that is checked out.",
    )


def branch_in_the_way(checkout: Checkout) -> SegueError | None:
    if git(checkout.root, "show-ref", "--verify", "-q", "refs/heads/segue") is None:
        return None
    fix = "Rename it, for example with `git branch -m segue segue-work`."
    return SegueError("A branch named `segue` is in the way of segue's own, `segue/RUN/TASK`.", fix)


def uncommitted(checkout: Checkout) -> list[str]:
    listing = git(checkout.root, "status", "--porcelain", "--no-renames", "-z") or ""
    return [entry[3:] for entry in listing.split("\0") if entry]
