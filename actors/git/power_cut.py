"""Mends what a power cut leaves of git's files on this machine, before a run goes on.

All that the trace calls done was synced. But an agent's git syncs little, so its last commit may be a branch
that names empty objects. git then fails in the whole repository, and takes an empty object for one that it
need not write again. Nothing here touches a working file, or a ref that is not the run's own.
"""

import contextlib
import json
import shutil
import zlib
from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from pathlib import Path
from string import digits

import psutil

from ..protocol import layout
from ..protocol.repository import Checkout
from ..protocol.values import Header
from .user_checkout import git

_CHUNK_BYTES = 1 << 16
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")


def mend_repository(header: Header, unfinished: Iterable[Checkout]) -> list[str]:
    """`unfinished` are the operations that have no result in the trace. Gives what was mended, in words."""
    environment = header.environment
    root = Path(environment.repository)
    if (found := git(root, "rev-parse", "--git-common-dir")) is None:
        return []
    common = root / found
    for checkout in unfinished:
        _forget_half_made(common, checkout)
    torn = _set_aside_torn_objects(
        common, header.started_ms / 1000, Path(environment.folder, "saved", "_objects")
    )
    mended = [f"git objects that were cut short ({torn}) are set aside"] * bool(torn)
    branches = f"refs/heads/{layout.branch(environment.run, '')}"
    for lock in (*common.glob("reftable/*.lock"), *common.glob("worktrees/*/reftable/*.lock")):
        _remove_if_stale(lock)
    if _is_whole(root, environment.base, environment.base):  # Or no commit would pass for whole.
        for folder in (branches, layout.saved_refs(environment.run, "")):
            if not (common / "reftable").is_dir():
                mended += _mend_refs(root, common, folder, environment.base, objects_lost=bool(torn))
            elif torn:
                mended += _mend_reftable_refs(root, folder, environment.base)
    for entry in common.glob("worktrees/*"):
        if _branch_of(entry).startswith(branches):
            mended += _mend_index(entry, objects_lost=bool(torn))
    for pattern in ("segue-ledger", "segue-shared-*"):
        for note in (*common.glob(pattern), *common.glob(f"worktrees/*/{pattern}")):
            if note.suffix != ".new" and not _is_json(note):
                note.unlink(missing_ok=True)
                mended.append(f"{note} was cut short, and is dropped")
    return mended


def _forget_half_made(common: Path, checkout: Checkout) -> None:
    """git's record of a worktree is a few small files. With one of them empty, git cannot remove it."""
    path = Path(checkout.path)
    for entry in common.glob("worktrees/*"):
        points = _text(entry / "gitdir")
        # git names the record after the folder, and adds a number when that name is taken.
        is_its = points == f"{path}/.git" if points else entry.name.rstrip(digits) == path.name.rstrip(digits)
        parts = (entry / "gitdir", entry / "commondir", entry / "HEAD", path / ".git")
        if is_its and not (entry / "index").exists() and not all(map(_text, parts)):
            shutil.rmtree(entry)
            if checkout.branch is None or not any(each.name != ".git" for each in path.glob("*")):
                shutil.rmtree(path, ignore_errors=True)
            else:  # Almost surely half a checkout, but nothing proves that no work is in it.
                path.rename(f"{path}.unfinished.{path.stat().st_ino}")


def _set_aside_torn_objects(common: Path, since_s: float, folder: Path) -> int:
    """git renames a loose object into place once it is written, so no living process is writing these."""
    torn = [file for file in common.glob("objects/??/*") if len(file.name) >= 38 and _is_torn(file, since_s)]
    for file in torn:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.move(file, folder / f"{file.parent.name}{file.name}")
    return len(torn)


def _is_torn(file: Path, since_s: float) -> bool:
    stream = zlib.decompressobj()
    try:
        if file.stat().st_mtime < int(since_s):
            return False
        with file.open("rb") as opened:
            while chunk := opened.read(_CHUNK_BYTES):
                stream.decompress(chunk)
    except OSError:
        return False
    except zlib.error:
        return True
    return not stream.eof


def _mend_refs(root: Path, common: Path, folder: str, base: str, objects_lost: bool) -> Iterator[str]:
    """A ref goes back to the last commit in its reflog that is whole."""
    for file in sorted((common / folder).rglob("*")):
        if file.suffix == ".lock":
            _remove_if_stale(file)
            continue
        tip = _text(file)
        if file.is_dir() or (len(tip) in (40, 64) and (not objects_lost or _is_whole(root, tip, base))):
            continue
        ref = file.relative_to(common).as_posix()
        logged = [word for line in _text(common / "logs" / ref).split("\n") for word in line.split()[:2]]
        whole = next((commit for commit in reversed(logged) if _is_whole(root, commit, base)), None)
        if whole is None:
            file.unlink()
        else:  # git refuses to move a ref that is broken.
            file.write_text(f"{whole}\n")
        yield _put_back(ref, whole)


def _mend_reftable_refs(root: Path, folder: str, base: str) -> Iterator[str]:
    """The same, for refs that have no files. `git reflog` would stop at a commit that is gone."""
    for ref in (git(root, "for-each-ref", "--format=%(refname)", folder) or "").split():
        tip = git(root, "rev-parse", "-q", "--verify", ref) or ""
        if not _is_whole(root, tip, base):
            logged = (git(root, "rev-parse", "-q", "--verify", f"{ref}@{{{back}}}") for back in count(1))
            earlier = filter(None, takewhile(bool, logged))
            whole = next((commit for commit in earlier if _is_whole(root, commit, base)), None)
            git(root, *_NO_HOOKS, "update-ref", *((ref, whole) if whole else ("-d", ref)))
            yield _put_back(ref, whole)


def _put_back(ref: str, whole: str | None) -> str:
    if whole is None:
        return f"{ref} named no whole commit, and is dropped"
    return f"{ref} is put back to its last whole commit, {whole[:10]}"


def _branch_of(entry: Path) -> str:
    if (entry / "reftable").is_dir():
        return git(entry, "--git-dir=.", "symbolic-ref", "-q", "HEAD") or ""
    return _text(entry / "HEAD").removeprefix("ref: ")


def _is_whole(root: Path, commit: str, base: str) -> bool:
    words = ("rev-list", "--quiet", "--objects", "--end-of-options", f"{commit}^{{commit}}", f"^{base}", "--")
    return len(commit) in (40, 64) and git(root, *words) is not None


def _mend_index(entry: Path, objects_lost: bool) -> Iterator[str]:
    """What was staged is still in the working files."""
    worktree, index = (entry / _text(entry / "gitdir")).parent, entry / "index"
    for lock in entry.glob("*.lock"):
        _remove_if_stale(lock)
    if not index.exists() or not (worktree / ".git").is_file():
        return
    if not objects_lost and git(worktree, *_NO_HOOKS, "ls-files", "--", ".git") is not None:
        return
    index.unlink()
    git(worktree, *_NO_HOOKS, "read-tree", "HEAD")
    if git(worktree, "config", "--bool", "core.sparseCheckout") == "true":
        # Or the files left out would pass for deleted.
        git(worktree, *_NO_HOOKS, "sparse-checkout", "reapply")
    yield f"the index of {worktree} is made again"


def _remove_if_stale(lock: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if lock.stat().st_mtime < psutil.boot_time():
            lock.unlink()


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace").replace("\0", "").strip()
    except OSError:
        return ""


def _is_json(file: Path) -> bool:
    try:
        json.loads(_text(file))
    except ValueError:
        return False
    return True
