"""The invariants about a followed pull request. Each log and comment bears a mark, by which it is traced."""

import msgspec

from ...actors.protocol import commands, messages
from ...actors.protocol import coordinator_events as ce
from ...actors.protocol.repository import Push
from ...actors.protocol.step import Step
from ..world import facts
from ..world.forge.pull_request import WRITER
from ..world.world import World
from .history import History
from .violation import require


class Following:
    def __init__(self, world: World, history: History) -> None:
        self._world = world
        self._forge = world.forge
        self._history = history
        self._consents: dict[int, commands.Follow | None] = {0: None}
        """By step. None takes it back."""
        self._rounds: dict[int, int] = {}
        """By step: the step of its consent."""
        self._asked: dict[str, bool] = {}
        self._given_to_agents: dict[str, bool] = {}
        self._pushes_decided = 0
        self._look: facts.LookedAt | None = None
        self._early_calls = 0

    def check(self, fact: facts.Fact) -> None:
        match fact:
            case facts.LookedAt():
                self._look = fact
            case facts.LimitIgnored():
                self._early_calls += 1
                counts = self._world.fault_counts  # A crash can erase what the forge has said.
                excused = counts["clock-jump"] or self._early_calls <= counts["crash"] + counts["reboot"]
                require(excused, "following", "the forge was called before its rate limit had reset")
            case _:
                pass

    def pushed(self, fact: facts.Pushed, landed: set[str]) -> None:
        """To the pull request's branch."""
        require(self._pushes_decided, "consent", f"{fact.branch} was pushed")
        require(fact.commit in landed, "integration-checked", f"{fact.commit} was pushed, and has not landed")
        lost = [
            each
            for each in self._forge.peoples_commits
            if not self._world.git().is_ancestor(each, self._forge.head)
        ]
        require(not lost, "kept", f"a push has taken a person's commits off the pull request: {lost}")

    def stepped(self, step: Step) -> None:
        if self._forge.pull_request is None:
            return
        consent_step, consent = next(reversed(self._consents.items()))
        if isinstance(step.message, messages.Steer) and ce.Steered(step.message.id) in step.events:
            if isinstance(step.message.command, commands.Follow) and consent is None:
                self._history.note(self._consents, step.seq, step.message.command)
        elif isinstance(step.message, messages.StopFollowing | messages.DoneFollowing):
            self._history.note(self._consents, step.seq, None)
        for effect in step.effects:
            operation = getattr(effect, "operation", None)
            if isinstance(operation, Push) and operation.branch == self._forge.opened.branch:
                self._pushes_decided += 1
                require(
                    consent is not None, "consent", "segue pushes to a pull request that it does not follow"
                )
                require(self._look and self._look.is_open, "consent", "segue pushes to a closed pull request")
        for send in step.sends:
            if isinstance(send.message, messages.Round):
                self._history.note(self._rounds, step.seq, consent_step)
                rounds = list(self._rounds.values()).count(consent_step)
                require(
                    consent and rounds <= consent.rounds, "following", f"round {rounds} was not agreed to"
                )
                self._check_round(msgspec.json.encode(send.message).decode())
            elif send.message == messages.DoneFollowing("green"):
                self._check_green()
        for event in step.events:
            if isinstance(event, ce.FollowUpAdded):
                self._check_task(msgspec.json.encode(event).decode())

    def _check_round(self, text: str) -> None:
        assert self._look is not None
        for signal in (*self._forge.opened.jobs, *self._forge.opened.comments):
            if signal.mark in text:
                require(signal.head == self._look.head, "following", f"{signal.mark} is about an older head")
                self._history.note(self._asked, signal.mark, True)

    def _check_task(self, text: str) -> None:
        for comment in self._forge.opened.comments:
            obeyed = comment.mark in text and comment.author != WRITER
            require(not obeyed, "consent", f"an agent is given a comment by {comment.author}")
        for signal in (*self._forge.opened.jobs, *self._forge.opened.comments):
            if signal.mark in text:
                require(
                    signal.mark not in self._given_to_agents, "following", f"{signal.mark} has a second task"
                )
                self._history.note(self._given_to_agents, signal.mark, True)

    def _check_green(self) -> None:
        assert self._look is not None
        require(self._look.passes, "following", "it ended as green, and CI or the merge is not")
        unheard = [mark for mark in self._look.requests if mark not in self._asked]
        require(not unheard, "following", f"it ended as green, with {unheard} unanswered")
