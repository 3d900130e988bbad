"""One session with an agent: messages in; a status for segue, and a transcript for people, out."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from ....protocol.acp import AgentError, HolderSetup, Order, Status, ToolRequest
from ...hook_events import Json, as_table
from ...rows import without_controls
from .meter import ListPrice, Meter
from .tool_calls import ToolCalls, text_of
from .transcript import Transcript
from .values import LINE_CHARS_MAX, head, label, tail, words_of

_SAID_CHARS_MAX = 64_000
_STDERR_CHARS_MAX = 4_000
_TOOL_OUTPUT_LINES = 8
_BETWEEN_MESSAGES = object()


@dataclass
class _Turn:
    heard: int = 0
    said: str = ""
    message: object = None
    """The id of the message that the latest words belong to."""
    activity: str = ""
    stop_reason: str = ""
    error: AgentError | None = None


class Conversation:
    def __init__(self, setup: HolderSetup, list_price: ListPrice | None = None) -> None:
        self.state: Literal["starting", "working", "idle"] = "starting"
        self.session: str | None = None
        """Set if the agent can load it again."""
        self.is_loading = False
        self.requests: dict[int, ToolRequest] = {}
        """Those that are open."""
        self.ending: str | None = None
        self.transcript = Transcript()
        self._turn = _Turn()
        self._tool_calls = ToolCalls(setup)
        self.meter = Meter(setup, list_price)
        self._orders_taken = self._requests_made = 0
        self._stderr, self._has_quit = "", False

    @property
    def awaits_subagents(self) -> bool:
        """The turn lasts until they end, whatever the agent has reported."""
        return self.state == "idle" and bool(self._tool_calls.subagents)

    def status(self) -> Status:
        turn, has_ended = self._turn, self.ending is not None
        return Status(
            "working" if self.awaits_subagents else self.state,
            self._orders_taken,
            turn.heard,
            turn.activity,
            next(iter(self.requests.values()), None),
            tail(turn.said, _SAID_CHARS_MAX) if self.state == "idle" or has_ended else "",
            turn.stop_reason,
            turn.error,
            self.session,
            self.is_loading and has_ended,
            self.meter.usage,
            self.ending,
            without_controls(tail(self._stderr, _STDERR_CHARS_MAX)) if has_ended else "",
            self._has_quit,
        )

    # segue's side.

    def takes(self, order: Order) -> bool:
        """False for one that has been carried out already."""
        if order.number <= self._orders_taken or self.ending is not None:
            return False
        self._orders_taken = order.number
        return True

    def prompted(self, text: str) -> None:
        self.state, self._turn = "working", _Turn(activity="working")
        self.transcript.line("\n" + "".join(f"> {line}\n" for line in text.split("\n")))

    def answered(self, number: int, allow: bool | None) -> None:
        if self.requests.pop(number, None):
            self.transcript.line({True: "  Allowed.", False: "  Denied.", None: "  Cancelled."}[allow])

    def waits(self, activity: str) -> None:
        self._turn.activity = activity
        self.transcript.line(f"({activity})")

    # The agent's side.

    def updated(self, update: Json) -> None:
        kind, content = update.get("sessionUpdate"), update.get("content")
        self._turn.heard += 1
        if kind == "agent_message_chunk":
            self._spoke(words_of(content), label(update.get("messageId")))
        elif kind == "agent_thought_chunk":
            self._turn.activity = "thinking"
            self.transcript.stream("thought", words_of(content))
        elif kind == "user_message_chunk":  # A session that is loaded tells its past again.
            self._turn.said = ""
            if self.state == "starting":
                self.transcript.stream("user", words_of(content) + "\n")
        elif kind in ("tool_call", "tool_call_update"):
            self._called(update)
        elif kind == "usage_update":
            self.meter.priced(as_table(update.get("cost")))

    def asked(self, tool_call: Json, can_allow_once: bool) -> int:
        """Gives the request's number."""
        self._turn.heard += 1
        self._turn.message = _BETWEEN_MESSAGES
        number = self._requests_made = self._requests_made + 1
        request = replace(self._tool_calls.merge(tool_call), number=number, can_allow_once=can_allow_once)
        self.requests[number] = request
        self.transcript.line(f"? Asks permission: {request.command or request.title}")
        return number

    def turn_ended(self, result: Json) -> None:
        self.state, self._turn.stop_reason = "idle", label(result.get("stopReason"))
        self._turn.heard += 1
        self.meter.turn_ended(result)
        self.transcript.line(f"(The turn has ended: {self._turn.stop_reason or 'no reason given'})")

    def failed(self, error: AgentError) -> None:
        self.state, self._turn.error = "idle" if self.state == "working" else self.state, error
        self._turn.heard += 1
        self.transcript.line(f"! {error.message}")

    def complained(self, text: str) -> None:
        """On its stderr."""
        self._stderr = (self._stderr + text)[-2 * _STDERR_CHARS_MAX :]

    def ended(self, how: str, by_itself: bool = False) -> None:
        """The first cause stands."""
        if self.ending is None:
            self.ending, self._has_quit = how, by_itself
            self.requests.clear()
            self.transcript.line(f"{tail(self._stderr, _STDERR_CHARS_MAX)}\n! The agent {how}")

    def _spoke(self, words: str, message: str) -> None:
        turn = self._turn
        if message != turn.message and turn.said[-1:] not in ("", "\n"):
            words = f"\n{words}"  # A report's marker must start a line.
        turn.message, turn.said = message, turn.said + words
        if len(turn.said) > 2 * _SAID_CHARS_MAX:
            turn.said = turn.said[-_SAID_CHARS_MAX - 1 :]
        if "\n" in words and self.state == "working":  # A line that is still coming may end in half a secret.
            lines = tail(turn.said, LINE_CHARS_MAX).rpartition("\n")[0].rstrip()
            turn.activity = label(lines.rpartition("\n")[2]) or turn.activity
        self.transcript.stream("agent", words)

    def _called(self, update: Json) -> None:
        earlier, call = self._tool_calls.get(update), self._tool_calls.merge(update)
        if self.state != "starting":  # Those in a loaded session's past have gone.
            self._tool_calls.follow_subagents(update)
        if earlier is None:
            self._turn.message = _BETWEEN_MESSAGES
        if title := label(call.command or call.title):
            self._turn.activity = title
            if earlier is None or title != label(earlier.command or earlier.title):
                self.transcript.line(f"* {title}")
        if (status := update.get("status")) in ("completed", "failed"):
            output = head(text_of(update)).strip().splitlines()
            for line in (*output[:_TOOL_OUTPUT_LINES], *["(failed)"] * (status == "failed")):
                self.transcript.line(f"    {line}")
