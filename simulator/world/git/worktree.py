"""A checkout in memory: a commit, and edits on top of it."""

from collections.abc import Iterable, Iterator, Mapping

from ....actors.git.leftovers import ABSENT, Change, Leftovers, is_cache, is_exchange, parents
from ....actors.plan.patterns import matches
from .graph import Edits, Graph, Tree


class Worktree(Mapping[str, str]):
    """Reads as its files, path to content."""

    def __init__(self, graph: Graph, head: str, branch: str | None, ignored: tuple[str, ...]) -> None:
        self.head = head
        self.branch = branch
        self.edits: dict[str, str | None] = {}
        self.leftovers = Leftovers()
        self.scratch = False
        self.prepared: dict[str, str | None] | None = None
        """The edits that were here when set-up was over."""
        self.set_up_at: str | None = None
        """The commit at which set-up first ran here."""
        self.strays: list[str] = []
        """Commits that were made here on no branch."""
        self.noted: dict[str, dict[str, str]] = {}
        self.unfinished: str | None = None
        """Set it to play a worker that stopped half-way through a "merge" or a "rebase"."""
        self.links: dict[str, str] = {}
        """Ignored links to folders outside."""
        self._graph = graph
        self._ignored = ignored

    def __getitem__(self, path: str) -> str:
        content = self.edits[path] if path in self.edits else self.tree[path]
        if content is None:
            raise KeyError(path)
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(path for path in {*self.tree, *self.edits} if path in self))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def tree(self) -> Tree:
        return self._graph.commits[self.head].tree

    def apply(self, edits: Edits) -> None:
        self.edits.update(edits)

    def move_to(self, commit: str) -> None:
        """Edits that the commit does not hold stay."""
        tree = self._graph.commits[commit].tree
        self.edits = {
            path: content
            for path, content in self.edits.items()
            if content not in (self.tree.get(path), tree.get(path))
        }
        self.head = commit

    def changes(self) -> dict[str, Change]:
        """What `git status` would show, without tool caches."""
        tree = self.tree
        return {
            path: change_of(committed, content)
            for path, content in self.edits.items()
            if (committed := tree.get(path)) != content
            if committed is not None
            or not (is_exchange(path) or is_cache(path) or matches(path, self._ignored))
        }

    def real_paths(self, paths: Iterable[str]) -> dict[str, tuple[str, ...]]:
        parted = ((path, *path.partition("/")) for path in paths)
        return {
            path: (self.links[top] + slash + rest,) for path, top, slash, rest in parted if top in self.links
        }

    def untracked_folders(self) -> list[str]:
        folders = {folder for path in self.changes() for folder in parents(path)}
        if folders & self._graph.folders:
            folders -= {folder for path in self.tree for folder in parents(path)}
        return sorted(folders)


def change_of(committed: str | None, present: str | None) -> Change:
    return Change(_content_id(committed), _content_id(present))


def _content_id(content: str | None) -> str:
    return ABSENT if content is None else f"={content}"
