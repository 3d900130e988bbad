"""A host's store of set-up's outputs. Each output holds one file, which says what it was made of."""

from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from ....actors.plan.patterns import matches
from ....actors.protocol.repository import Ran, Run
from .worktree import Worktree

MADE = ".made-by-set-up"

Entry = Mapping[str, str | None]


def made_files(outputs: Iterable[str]) -> list[str]:
    return [f"{output.replace('*', 'any')}/{MADE}" for output in outputs]


def content_of(inputs: tuple[str, ...], worktree: Worktree, committed: bool = False) -> str:
    """Of the tracked files alone."""
    files = worktree.tree if committed else worktree
    return repr([(path, files.get(path)) for path in worktree.tree if matches(path, inputs)])


class SetupStore:
    def __init__(self) -> None:
        self.entries: dict[object, Entry] = {}

    def find(self, run: Run, worktree: Worktree) -> Entry | None:
        return self.entries.get(_key(run, worktree)) if self.entries else None

    def run(self, run: Run, path: str, worktree: Worktree, execute: Callable[[], Ran]) -> Ran:
        key = _key(run, worktree)
        if run.sharing is None or key is None:
            return execute()
        names = made_files(run.sharing.outputs)
        if (entry := self.entries.get(key)) is not None:
            worktree.apply({name: entry.get(name) for name in names})
            return Ran(0, "Copied.")
        ran = execute()
        if ran.exit:
            return ran
        made = snapshot(worktree, names)
        if holds_path(made, path):
            return replace(ran, remark="is not shared: its outputs hold the checkout's absolute path.")
        self.entries[key] = made
        return ran


def snapshot(worktree: Worktree, names: list[str]) -> Entry:
    return {name: worktree.get(name) for name in names}


def holds_path(made: Entry, path: str) -> bool:
    return any(path in (text or "") for text in made.values())


def _key(run: Run, worktree: Worktree) -> object:
    """None where an agent has been."""
    if run.sharing is None or worktree.prepared is not None:
        return None
    return run.command, run.sharing, content_of(run.sharing.inputs, worktree)
