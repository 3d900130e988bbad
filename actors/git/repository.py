"""The Repository port on real git."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import assert_never

from msgspec.structs import replace

from ..errors import repository_moved
from ..policy.masking import NO_SECRETS
from ..process import open_files
from ..process.syncing import sync_file_systems
from ..protocol import repository as port
from ..protocol.failure import Failure
from ..protocol.repository import Operation, Place, Result
from . import (
    advance,
    branch_off,
    collect,
    commands,
    disk,
    dropped_work,
    files,
    freshness,
    judges,
    linear,
    provision,
    real_paths,
    refs,
    resolutions,
    salvage,
    setup_store,
    shared_state,
    worktrees,
)
from .keyed_lock import KeyedLock
from .logs import Mask
from .pointing.pointer import Pointer
from .shell import GitError, Shell
from .text import short_name
from .workdir import Workdir


class GitRepository:
    """`root` is this machine's repository, and `store` the run's folder for what `Keep` and `Diff` keep.

    Copies come from `checkout`, another worktree of the repository, or else from `root`.
    A log goes through `mask` before it is stored.
    """

    def __init__(
        self,
        root: Path,
        store: Path,
        shell_for: Callable[[Place], Shell],
        checkout: Path | None = None,
        mask: Mask = NO_SECRETS.mask,
    ) -> None:
        self._mask = mask
        self._root = str(root.absolute())
        self._source = str((checkout or root).absolute())
        self._run_name = str(store.absolute())
        self._store = files.Store(store)
        ours = (f"{store.absolute().parent}/{name}/*" for name in ("workspaces", "scratch"))
        self._pointer = Pointer((self._root, self._source, *ours))
        self._shell_for = shell_for
        self._locks = KeyedLock()
        self._interrupted: set[str] = set()
        self._latest_wait: dict[str, port.AwaitTips] = {}
        """A wait ends the one before it."""

    def perform(self, place: Place, operation: Operation) -> Result:
        """Safe to call from any thread."""
        if isinstance(operation, port.Interrupt):
            self._interrupted.add(operation.name)
        elif isinstance(operation, port.AwaitTips):
            self._latest_wait[place.path] = operation
        result: Result = port.Done()
        parts = port.parts_of(operation)
        for part in parts:
            result = self._in_turn(place, part, syncs=part is parts[-1] and _writes(operation))
            if isinstance(result, Failure):
                break
        if place.host is not None:
            return result
        if isinstance(result, Failure) and result.kind != "unknown" and not Path(self._root).is_dir():
            moved = repository_moved(self._root)
            return Failure(result.kind, f"{moved.problem} {moved.fix}")
        return disk.excused(result, Path(place.path), Path(self._root))

    def _in_turn(self, place: Place, operation: Operation, syncs: bool) -> Result:
        key = short_name(repr((self._run_name, place.host, _subject(place, operation))))
        try:
            with self._locks.take(key):
                workdir = Workdir(self._shell_for(place), place.path, key)
                result = self._perform(workdir, operation)
                if syncs:
                    self._sync(workdir, place, operation)
                return result
        except GitError as error:
            return error.failure
        except OSError as error:
            if error.errno in open_files.ERRORS:
                return GitError(open_files.shortage(str(error)), "unknown").failure
            return (disk.full if error.errno in disk.ERRORS else GitError)(str(error)).failure

    def _sync(self, workdir: Workdir, place: Place, operation: Operation) -> None:
        """The trace is about to say that it is done."""
        made = operation.path if isinstance(operation, port.Checkout) else place.path
        if place.host is None:
            sync_file_systems(map(Path, (place.path, made, self._run_name, f"{self._root}/.git/objects")))
        else:
            workdir.run(f'find_common\nsync_folders . "$common" {quote(made)}')

    def _collect(self, workdir: Workdir, operation: port.Collect) -> port.Collected:
        work = collect.collect(workdir, operation, self._source)
        if comparison := port.comparison_after(operation, work):
            with suppress(GitError):  # The Worker then asks for it by itself, and learns what is wrong.
                return replace(work, differences=freshness.compare(workdir, comparison))
        return work

    def _perform(self, workdir: Workdir, operation: Operation) -> Result:
        match operation:
            case port.Resolve():
                return refs.resolve(workdir, operation)
            case port.Merge():
                return resolutions.merge(workdir, operation)
            case port.Linearise():
                return linear.linearise(workdir, operation)
            case port.MoveBranch():
                return refs.move_branch(workdir, operation)
            case port.InspectBranch():
                return refs.inspect_branch(workdir, operation)
            case port.Checkout():
                return worktrees.checkout(workdir, operation)
            case port.RemoveCheckout():
                return worktrees.remove_checkout(workdir, operation)
            case port.Advance():
                return advance.advance(workdir, operation)
            case port.BranchOff():
                return branch_off.branch_off(workdir, operation)
            case port.Provision():
                home = Workdir(self._shell_for(Place(self._source)), self._source, workdir.key)
                return provision.provision(workdir, operation, home, self._pointer)
            case port.Run():
                return commands.run(
                    workdir,
                    operation,
                    lambda: operation.name in self._interrupted,
                    self._pointer,
                    self._store,
                    self._mask,
                )
            case port.Interrupt():
                commands.settled_survey(workdir)
                return port.Done()
            case port.EmptySetupStore():
                return setup_store.empty(workdir, operation)
            case port.Collect():
                return self._collect(workdir, operation)
            case port.CompareWithCommit():
                return freshness.compare(workdir, operation)
            case port.Borrow():
                return freshness.borrow(workdir, operation)
            case port.FindJudges():
                return judges.find(workdir, operation)
            case port.FindDropped():
                return dropped_work.find(workdir, operation)
            case port.Restore():
                return judges.restore(workdir, operation)
            case port.NoteSharedState():
                return shared_state.note(workdir, operation)
            case port.Audit():
                return shared_state.audit(workdir, operation)
            case port.Salvage():
                return salvage.salvage(workdir, operation)
            case port.Diff():
                return files.diff(workdir, operation, self._store)
            case port.Put():
                return files.put(workdir, operation, self._store)
            case port.Keep():
                return files.keep(workdir, operation, self._store)
            case port.FindRealPaths():
                return real_paths.find(workdir, operation)
            case port.Push():
                return refs.push(workdir, operation)
            case port.Fetch():
                return refs.fetch(workdir, operation)
            case port.FetchBranch():
                return refs.fetch_branch(workdir, operation)
            case port.AwaitTips():
                return refs.await_tips(
                    workdir, operation, lambda: self._latest_wait[workdir.path] is not operation
                )
            case port.InOrder():
                raise AssertionError("Its parts are performed.")
            case _:
                assert_never(operation)


def _writes(operation: Operation) -> bool:
    """What `Diff` and `Keep` write, the store syncs."""
    reads = port.Resolve | port.InspectBranch | port.AwaitTips | port.Diff | port.Keep | port.Push
    return not isinstance(operation, reads | port.FindRealPaths | port.RemoveCheckout | port.EmptySetupStore)


def _subject(place: Place, operation: Operation) -> object:
    """Operations with one subject take turns."""
    match operation:
        case port.Checkout() | port.RemoveCheckout():
            return operation.path
        case port.Run(purpose="plain"):
            return (place.path, operation)
        case (
            port.Advance()
            | port.BranchOff()
            | port.Provision()
            | port.Collect()
            | port.Run()
            | port.Interrupt()
            | port.Salvage()
            | port.Borrow()
            | port.Restore()
        ):
            return place.path
        case port.MoveBranch():
            return ("branch", operation.branch)
        case _:
            return (place.path, operation)
