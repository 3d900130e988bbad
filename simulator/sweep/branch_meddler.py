"""A person who treats the integration branch as any other, and the check that their commits are kept."""

from functools import partial

from ...actors.plan.model import THIS_MACHINE
from ...actors.protocol import layout
from ...actors.protocol.coordinator_events import BatchLanded, BatchTried, IntegrationBegun
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR
from ..driver import Driver
from ..world.git.contents import BROKEN
from ..world.git.repository import ModelRepository
from ..world.world import World
from .violation import require

FAULT = "branch-meddling"
DEEDS = ("delete", "commit", "commit", "break", "undo", "rewind", "rewrite", "check-out")
_FOLDER = "/home/person/by-hand"
_DELAY_MS_MAX = 60_000
_STAY_MS = 5 * 60_000


class BranchMeddler:
    def __init__(self, driver: Driver, world: World) -> None:
        self.commits: list[str] = []
        """Those that the person has made and not thrown away."""
        self._driver = driver
        self._world = world
        self._branch = layout.integration_branch(driver.header.environment.run)
        self._host = THIS_MACHINE
        self._made = 0

    def stepped(self, step: Step) -> None:
        for event in step.events if step.actor == COORDINATOR else ():
            if isinstance(event, IntegrationBegun):
                self._host = event.host
            if isinstance(event, BatchLanded):
                lost = [commit for commit in self.commits if not self._is_on_a_branch(commit)]
                require(not lost, "kept", f"a person's commits are on no branch: {lost}")
            if isinstance(event, BatchTried | BatchLanded) and self._world.strikes(FAULT):
                deed, delay_ms = divmod(self._world.extent(0, len(DEEDS) * _DELAY_MS_MAX - 1), _DELAY_MS_MAX)
                self._driver.timeline.after(delay_ms, partial(self.do, DEEDS[deed]))

    def do(self, deed: str) -> None:
        git, integration = self._git, self._driver.summary.integration
        if git.worktree(_FOLDER) is not None or git.tip(self._branch) is None:
            return
        if deed == "delete":
            del git.branches[self._branch]
        elif deed == "undo" and integration and integration.commit:
            git.branches[self._branch] = integration.commit
        elif deed in ("rewind", "rewrite"):
            git.branches[self._branch] = self._world.base
        tips = git.branches.values()  # What the person throws away is gone, though a ref of segue's has it.
        self.commits = [
            commit for commit in self.commits if any(git.is_ancestor(commit, tip) for tip in tips)
        ]
        if deed in ("commit", "break", "rewrite"):
            self._commit(broken=deed == "break")
        elif deed == "check-out":
            git.add_worktree(_FOLDER, self._branch)
            self._driver.timeline.after(_STAY_MS, partial(git.remove_worktree, _FOLDER))

    def _commit(self, broken: bool) -> None:
        git, self._made = self._git, self._made + 1
        path = f"by-hand/{self._made}.txt"
        git.add_worktree(_FOLDER, self._branch)
        git.write(_FOLDER, path, f"{BROKEN}\n" if broken else "By hand.\n")
        self._world.fleet.contents.suspect(path)
        self.commits.append(git.commit(_FOLDER, "By hand"))
        git.remove_worktree(_FOLDER)

    @property
    def _git(self) -> ModelRepository:
        return self._world.git(self._host)

    def _is_on_a_branch(self, commit: str) -> bool:
        """Or under a ref of segue's, once the line has been made again on another base."""
        git = self._git
        return any(git.is_ancestor(commit, tip) for tip in (*git.branches.values(), *git.saved.values()))
