"""How a modelled workspace differs from its commit, and which of its changes are to tests."""

from ....actors.git.leftovers import is_exchange, parents
from ....actors.plan.patterns import matches
from ....actors.policy import judges
from ....actors.policy.dependencies import is_installed, is_manifest
from ....actors.protocol import repository as port
from .graph import Tree
from .worktree import Worktree


def compare(worktree: Worktree, start: Tree, operation: port.CompareWithCommit) -> port.Differences:
    """Set-up reads the manifests, and the inputs that the plan names."""
    prepared, tree = worktree.prepared or {}, worktree.tree
    others = {
        path: content
        for path, content in worktree.edits.items()
        if content not in (None, tree.get(path)) and not is_exchange(path)
    }
    set_up = [path for path, content in others.items() if prepared.get(path) == content]
    folders = {
        path: next((each for each in parents(path) if is_installed(each, ())), None) for path in others
    }
    installed = tuple(dict.fromkeys(filter(None, folders.values())))
    changed = start.changed(tree) if operation.setup else ()
    return port.Differences(
        extra=tuple(dict.fromkeys(folders[path] or path for path in others if path not in set_up)),
        setup_inputs=tuple(path for path in changed if is_manifest(path) or matches(path, operation.inputs)),
        installed=installed,
        set_up=tuple(set_up),
    )


def borrow(worktree: Worktree, source: Worktree, paths: tuple[str, ...]) -> None:
    wanted = (path for path in source.edits if not {path, *parents(path)}.isdisjoint(paths))
    worktree.apply({path: source.get(path) for path in wanted if path not in worktree})


def find_judges(start: Tree, work: Tree, operation: port.FindJudges) -> port.Judges:
    changed, brief = start.changed(work), judges.Brief(operation.checks, operation.tests, operation.objective)
    return judges.among(changed, [path for path in changed if path not in start], start, brief)
