"""Shows a person the difference between two commits. Nothing in the repository changes.

The work may bring a `.gitattributes` that passes its files off as binary, or names a program to show them.
So git runs in an empty folder with no index, where it finds no attributes.
"""

import contextlib
import os
import shlex
import subprocess
import tempfile
from collections.abc import Generator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..policy.git_environment import without_repository
from .user_checkout import git

_GIT = (
    "git",
    "--no-replace-objects",
    "-c",
    f"core.attributesFile={os.devnull}",
    "-c",
    "core.fsmonitor=false",
)
_WHOLE = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=none")


class FileCount(NamedTuple):
    path: str
    added: int | None
    """None for a binary file."""
    removed: int | None


class Patch(NamedTuple):
    files: list[FileCount]
    text: str
    """Whole lines."""
    is_cut: bool


class Comparison(NamedTuple):
    start: str
    commit: str
    heading: str = ""


def git_folder(repository: str) -> str | None:
    """None when git cannot read it. A folder that has lost its `.git` must not answer for one further up."""
    if not (os.path.exists(f"{repository}/.git") or os.path.exists(f"{repository}/HEAD")):
        return None
    return git(Path(repository), "rev-parse", "--absolute-git-dir")


def has_commit(folder: str, commit: str) -> bool:
    return git(Path(folder), "cat-file", "-e", "--end-of-options", f"{commit}^{{commit}}") is not None


def fetch(folder: str, remote: str, branch: str) -> None:
    """Only objects arrive. The caller sees whether the commit did."""
    options = ("-q", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules", "--refmap=")
    git(Path(folder), "fetch", *options, "--end-of-options", remote, f"refs/heads/{branch}")


def page(folder: str, comparisons: Sequence[Comparison], stat: bool) -> int:
    """On this process's own terminal, with the user's pager and colours. Gives git's exit code."""
    diffs = [("diff", *_WHOLE, *["--stat"] * stat, each.start, each.commit, "--") for each in comparisons]
    with _without_attributes(folder) as (empty, env):
        if len(diffs) == 1:
            return subprocess.call((*_GIT, *diffs[0]), cwd=empty, env=env)
        headings = (("printf", r"%s\n", each.heading) for each in comparisons)
        steps = (f"{shlex.join(a)}\ngit {shlex.join(b)}\n" for a, b in zip(headings, diffs, strict=True))
        Path(empty, "diffs").write_text("set -e\n" + "echo\n".join(steps), encoding="utf-8")
        under_one_pager = ("--paginate", "-c", "alias.segue-diffs=!exec sh ./diffs", "segue-diffs")
        return subprocess.call((*_GIT, *under_one_pager), cwd=empty, env=env)


def read(folder: str, comparison: Comparison, bytes_max: int) -> Patch | None:
    """Every file's counts, and the patch's beginning. None when git fails."""
    options = ("-r", "-M", "--numstat", *["-p"] * bool(bytes_max), *_WHOLE)
    argv = (*_GIT, "-c", "core.quotePath=false", "diff-tree", *options, *comparison[:2], "--")
    with (
        _without_attributes(folder) as (empty, env),
        subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=empty,
            env=env,
        ) as process,
    ):
        assert process.stdout is not None
        files = [_file_count(line) for line in takewhile(b"\n".__ne__, process.stdout)]
        patch = process.stdout.read(bytes_max + 1)
        if is_cut := len(patch) > bytes_max:
            process.kill()
            patch = patch[: patch.rfind(b"\n", 0, bytes_max) + 1]
    return Patch(files, patch.decode(errors="replace"), is_cut) if is_cut or not process.returncode else None


def _file_count(line: bytes) -> FileCount:
    added, removed, path = line.decode(errors="replace").removesuffix("\n").split("\t", 2)
    return FileCount(path, None, None) if added == "-" else FileCount(path, int(added), int(removed))


@contextlib.contextmanager
def _without_attributes(folder: str) -> Generator[tuple[str, dict[str, str]]]:
    """The folder to run git in, and its environment."""
    with tempfile.TemporaryDirectory(prefix="segue-") as empty:
        places = {"GIT_DIR": folder, "GIT_WORK_TREE": empty, "GIT_INDEX_FILE": f"{empty}/index"}
        yield empty, without_repository(os.environ) | places | {"GIT_ATTR_NOSYSTEM": "1"}
