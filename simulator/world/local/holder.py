"""A scripted agent that speaks ACP, with its holder, which keeps the real account of the conversation.

The agent has the habits and the login of the modelled Codex. Its messages are made from what that would show.
"""

from functools import partial
from typing import Literal

import msgspec

from ....actors.agents.acp.account.conversation import Conversation
from ....actors.protocol.acp import AgentError, Cancel, Decide, Order, Prompt
from ....actors.protocol.usage import total
from .. import facts
from ..agents.agent import Agent
from ..agents.assignment import Assignment
from ..agents.frames import BlockKind
from ..agents.requests import Request, request_of
from ..agents.turn_outcome import TurnOutcome
from ..agents.work import Work
from ..context import SECOND_MS, WorldContext, draw
from ..terminal import EndCause
from .pane import Pane

_HANDSHAKE_MS = 120 * SECOND_MS
_LATE_WORDS_MS = (10, 400)
_INTERNAL_ERROR = -32603
_ENDINGS: dict[EndCause, str] = {
    "limited": "exited with code 1.",
    "crashed": "exited with code 1 in the middle of a turn.",
    "unresumed": "refused `session/load`: No such session",
}


class HeldAgent(Agent):
    def __init__(self, context: WorldContext, pane: Pane, job: Assignment, work: Work) -> None:
        assert pane.script.holder is not None
        super().__init__(context, pane, job, "codex", work, asks=not pane.script.holder.approves_all)
        self._pane = pane
        self._conversation = Conversation(pane.script.holder)
        self._conversation.is_loading = pane.script.holder.resume is not None
        self._last_status: bytes | None = None
        """Set once the holder has died."""
        self._notice = ""
        self._late_words = ""
        self._open_request = 0
        self._replies_told = 0

    # The holder's side.

    def status(self) -> str:
        if (
            self._last_status is None
            and self.running
            and self.context.strikes("dead-holder", self.job.subject)
        ):
            self._lose_the_holder()
            self.context.facts.append(facts.TerminalLost(self.context.now_ms, self.terminal.id))
            self._pane.finish_program(137)
        return (self._last_status or msgspec.json.encode(self._conversation.status())).decode()

    def take_order(self, text: str) -> None:
        context, order = self.context, msgspec.json.decode(text, type=Order)
        if context.strikes("torn-order", self.job.subject):
            return
        self._take(order)
        if context.strikes("repeated-order", self.job.subject):
            delay_ms = draw(context.injector.details(), (0, 30 * SECOND_MS))
            context.schedule.after(delay_ms, partial(self._take, order))

    def _take(self, order: Order) -> None:
        if self._last_status is not None or not self._conversation.takes(order):
            return
        match order:
            case Prompt(_, text):
                self._note_typed(text)
                self.take_turn(text)
            case Decide(_, request, allow):
                if self.dialog and self.context.strikes("withdrawn-request", self.job.subject):
                    self._conversation.answered(self._open_request, None)
                    self._open(request_of("uncovered", None, self.context.injector.details()))
                elif request == self._open_request:
                    self._answer(allow, "keys")
            case Cancel() if self._conversation.state == "starting":
                self._give_up("did not answer `initialize` before segue had to stop it.")
            case Cancel():
                self._answer(False, "keys")
                if not self.context.strikes("ignored-cancel", self.job.subject):
                    self.interrupt()

    def _answer(self, allow: bool, means: Literal["keys", "person"]) -> None:
        if self.dialog is not None:
            self._conversation.answered(self._open_request, allow)
            self._close(self.dialog, allow, means)

    def _give_up(self, how: str) -> None:
        self._conversation.ended(how)
        self.end("crashed")

    def _lose_the_holder(self) -> None:
        self._last_status = self._last_status or msgspec.json.encode(self._conversation.status())

    # The agent's side.

    def take_turn(self, message: str) -> None:
        self._conversation.prompted(message)
        super().take_turn(message)

    def show(self, kind: BlockKind, text: str, continued: bool = False) -> None:
        if kind == "answer":
            words = text[len(self.last_answer) :] if continued else text
            if continued and self.context.strikes("late-words", self.job.subject):
                self._late_words = words
            else:
                self._say(words)
        elif kind == "tool":
            self._conversation.updated({"sessionUpdate": "tool_call", "title": text})
        elif kind == "notice":
            self._notice = text
        super().show(kind, text, continued)

    def settle(self, approve: bool) -> None:
        """No key reaches it."""

    def end(self, cause: EndCause) -> None:
        super().end(cause)
        if cause not in _ENDINGS:
            self._lose_the_holder()
        else:
            self._conversation.ended(_ENDINGS[cause], by_itself=cause == "crashed")
            self._pane.finish_program(1)

    def _exit_with(self, last_words: str, cause: EndCause) -> None:
        self._conversation.failed(AgentError(_INTERNAL_ERROR, last_words))
        self.end(cause)

    def _start(self) -> None:
        if self.context.strikes("hung-handshake", self.job.subject):
            self._then(_HANDSHAKE_MS, partial(self._give_up, "did not answer `initialize` within 120 s."))
        else:
            self.running = True
            self._begin()

    def _begin(self) -> None:
        self._conversation.session, self._conversation.is_loading = self._pane.session, False
        super()._begin()

    def _ask_or_work(self) -> None:
        if self.context.strikes("flood", self.job.subject):
            self._give_up("was stopped for a flood of output.")
        else:
            super()._ask_or_work()

    def _goes_to_the_background(self) -> bool:
        """The holder keeps a turn open for its subagents, so to segue they are only a longer turn."""
        return False

    def _say(self, words: str) -> None:
        self._conversation.updated({"sessionUpdate": "agent_message_chunk", "content": {"text": words}})
        self.terminal.changed()

    def _open(self, request: Request | None) -> None:
        assert request is not None
        call: dict[str, object] = {"kind": "execute", "rawInput": {"command": request.command}}
        self._open_request = self._conversation.asked(call, can_allow_once=True)
        super()._open(request)

    def _end_turn(self, outcome: TurnOutcome, event: str | None) -> None:
        self.view = self.view._replace(draft="")
        if event == "Failed":
            self._conversation.failed(AgentError(_INTERNAL_ERROR, self._notice))
        else:
            self._conversation.turn_ended(
                {"stopReason": "end_turn" if event else "cancelled", "usage": self._tokens()}
            )
        if words := self._late_words:
            self._late_words = ""
            self.context.schedule.after(draw(self._dice, _LATE_WORDS_MS), partial(self._say, words))
        super()._end_turn(outcome, event)

    def _reply(self) -> None:
        super()._reply()
        if self._usage:
            cost = {"amount": total(self._usage.replies).cost_usd}
            self._conversation.updated({"sessionUpdate": "usage_update", "cost": cost})

    def _tokens(self) -> dict[str, int | None]:
        """Of the replies that it has not told of."""
        replies = self._usage.replies if self._usage else []
        used, self._replies_told = total(replies[self._replies_told :]), len(replies)
        return {
            "inputTokens": used.input_tokens,
            "outputTokens": used.output_tokens,
            "cachedReadTokens": used.cached_tokens,
        }

    def _crash(self) -> None:
        self._conversation.complained("out of memory" + self.context.leaked_secret(self.job.subject, ": "))
        self.end("crashed")
