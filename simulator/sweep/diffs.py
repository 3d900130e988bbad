"""What a job has really changed, from the world's commits. No actor is asked where it started."""

from collections.abc import Iterable

from ...actors.protocol import layout
from ..world import facts
from ..world.git.globs import fits
from ..world.world import World
from .history import History


class Diffs:
    def __init__(self, world: World, history: History, run: str) -> None:
        self.authors: dict[str, str] = {}
        """The job of each commit that holds an agent's changes."""
        self._git = world.git()
        self._history = history
        self._our_branches = layout.branch(run, "")
        self._in_users_workspace: set[str] = set()

    def learn(self, fact: facts.Committed) -> None:
        history = self._history
        job = history.collector[fact.path] if fact.token is None else history.job_of_token[fact.token]
        self.authors.setdefault(fact.commit, job)
        if not (fact.branch or "").startswith(self._our_branches):
            self._in_users_workspace.add(fact.commit)

    def changed(self, job: str, commit: str) -> list[str]:
        return self._git.tree(self.start(job, commit)).changed(self._git.tree(commit))

    def start(self, job: str, commit: str) -> str:
        """The newest commit under `commit` that holds nothing for which the job must answer."""
        graph, start = self._git.graph, commit
        newer, under = {commit}, list[str]()
        # Down to the commits that are somebody else's verified work, or were there before.
        while newer:
            at = max(newer, key=lambda each: graph.commits[each].number)
            newer.remove(at)
            under.append(at)
            if not self._is_settled(job, at):
                newer.update(graph.commits[at].parents)
        open_work = [each for each in under if each in self.authors and not self._is_settled(job, each)]
        for start in under:
            if not any(graph.is_ancestor(each, start) for each in open_work):
                break
        return start

    def _is_settled(self, job: str, commit: str) -> bool:
        history, author = self._history, self.authors.get(commit)
        if author is None or author == job:
            return False
        made, asking = history.jobs[author], history.jobs[job]
        # A reviewer and a repairer start from whatever they are given, as does a guest in a user's workspace.
        if asking.role not in ("work", "planning") or commit in self._in_users_workspace:
            return True
        verified = history.completed.get(made.task)
        return made.role == "repair" or (verified is not None and self._git.is_ancestor(commit, verified))


def forbidden(paths: Iterable[str], scope: tuple[str, ...], protect: tuple[str, ...]) -> list[str]:
    """An empty scope allows anything."""
    return [path for path in paths if (scope and not fits(path, scope)) or fits(path, protect)]
