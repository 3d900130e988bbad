"""A person who goes on committing to the base branch, and asks for the work to be brought onto it."""

from functools import partial

from ...actors.plan.model import THIS_MACHINE
from ...actors.protocol import commands
from ...actors.protocol.coordinator_events import BatchLanded, IntegrationBegun
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR
from ..driver import Driver
from ..world.world import World
from .person import Person
from .violation import require

FAULT = "moving-base"
_BRANCH, _FOLDER = "trunk", "/home/person/trunk"
_DELAY_MS_MAX = 60_000
_MOVES_MAX = 3


class BaseMover:
    def __init__(self, driver: Driver, world: World, person: Person) -> None:
        self._driver = driver
        self._world = world
        self._person = person
        self._host = THIS_MACHINE
        self._moves = 0

    def stepped(self, step: Step) -> None:
        for event in step.events if step.actor == COORDINATOR else ():
            if isinstance(event, IntegrationBegun):
                self._host = event.host
            elif isinstance(event, BatchLanded):
                self._check(event.commit)
                if self._moves < _MOVES_MAX and self._world.strikes(FAULT):
                    self._moves += 1
                    delay_ms = self._world.extent(0, _DELAY_MS_MAX)
                    self._driver.timeline.after(delay_ms, partial(self._move, event.commit, delay_ms))

    def _check(self, tip: str) -> None:
        integration = self._driver.summary.integration if self._moves else None
        if integration and integration.onto:
            holds = self._world.git().is_ancestor(integration.onto, tip)
            require(holds, "integration-history", f"{integration.onto} cannot be fast-forwarded to {tip}")

    def _move(self, landed: str, chance: int) -> None:
        """Half of the commits conflict with a file that has landed."""
        world, git = self._world, self._world.git(self._host)
        changed = git.tree(world.base).changed(git.tree(landed))
        path = changed[0] if changed and chance % 2 else f"upstream/{chance}.txt"
        git.add_worktree(_FOLDER, _BRANCH, world.base)
        git.write(_FOLDER, path, f"From upstream, {chance}.\n")
        world.fleet.contents.suspect(path)
        commit = git.commit(_FOLDER, "Upstream")
        git.remove_worktree(_FOLDER)
        self._person.give_command(commands.Integrate(commit, _BRANCH, rewrite=chance % 3 > 0))
