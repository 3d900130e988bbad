"""What segue owes the repository's owner after a messy agent: the work kept, the damage told, no secret."""

from ...actors.protocol.coordinator_events import RunEnded, TaskCompleted, Warned
from ...actors.protocol.effects import Operate
from ...actors.protocol.repository import Audit
from ...actors.protocol.step import Step
from ...actors.protocol.values import COORDINATOR
from ...actors.protocol.worker_events import Launched
from ..world import facts
from ..world.world import World
from .history import History, job_of
from .violation import require


class Belongings:
    def __init__(self, world: World, history: History) -> None:
        self._world = world
        self._history = history
        self._warnings: dict[str, bool] = {}
        """Each one's text, and whether the run ended on it, unaudited. A crash can erase one."""
        self._audited: dict[str, int] = {}
        """For each job, how many facts there were when it last called for an audit."""
        self._accepted: dict[str, bool] = {}
        """Every terminal that a job has had."""

    def stepped(self, step: Step) -> None:
        for effect in step.effects:
            if type(effect) is Operate and isinstance(effect.operation, Audit):
                self._history.note(self._audited, job_of(step), len(self._world.facts))
        for event in step.events:
            if type(event) is Launched:
                self._history.note(self._accepted, event.terminal, True)
        for event in step.events if step.actor == COORDINATOR else ():
            if isinstance(event, Warned):
                ends = any(isinstance(each, RunEnded) for each in step.events)
                text, gives_up = event.warning.text, ends and event.warning.kind == "unaudited"
                self._history.note(self._warnings, text, gives_up or self._warnings.get(text, False))
            elif isinstance(event, TaskCompleted):
                world = self._world
                held = world.git().graph.brought(world.base, event.commit, world.fleet.contents.private)
                require(not held, "verified", f"the history of {event.task} holds the copied {held}")

    def check_settled(self) -> None:
        if any(self._warnings.values()):
            return  # A host was away at the end, and the run says that it could not look.
        told = "\n".join(self._warnings)
        for index, fact in enumerate(self._world.facts):
            if isinstance(fact, facts.StrayCommitted | facts.ConfigChanged) and self._came_too_late(
                fact.token, index
            ):
                continue
            if isinstance(fact, facts.StrayCommitted):
                saved = fact.commit in self._world.git(fact.host).saved.values()
                require(saved, "kept", f"the stray commit {fact.commit} has no ref")
                require(fact.commit[:10] in told, "kept", f"no warning names the stray commit {fact.commit}")
            elif isinstance(fact, facts.ConfigChanged):
                require(f"{fact.key} " in told, "intact", f"no warning says that an agent set {fact.key}")

    def _came_too_late(self, token: str, index: int) -> bool:
        """Whether the fact is of an agent whose launch was given up, and newer than its job's last audit."""
        history = self._history
        if index < self._audited.get(history.job_of_token[token], 0):
            return False
        return any(
            isinstance(fact, facts.AgentStarted)
            and fact.token == token
            and fact.late
            and fact.terminal not in self._accepted
            for fact in self._world.facts
        )
