"""The channel to an ACP agent. It talks to the agent's holder, which outlives segue.

There is one order under way at most. It is on record before it is sent, and it is sent again, under the same
number, until a status shows that the holder has taken it. Until then no event is told, so a status from
before a message can never pass for the answer to it.

Usage comes from the program's own records where it keeps any: they have each reply as it comes, and its
model. The protocol has tokens only at a turn's end, and some programs give only those of the last reply.
"""

from collections.abc import Callable

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.acp import (
    Cancel,
    Decide,
    HolderReading,
    LaunchHolder,
    Order,
    Prompt,
    ReadStatus,
    SendOrder,
    Status,
)
from ...protocol.phase import Call, Phase
from ...protocol.reports import State
from ...protocol.sessions import CloseTerminal, Terminal
from ...protocol.usage import Reading
from ...protocol.values import HOSTS
from ..channel import Channel, Closed, Lost, NotResumed, Owner, PermissionAsked, Started, Used, Working
from ..envelope import turn_message
from ..programs import has_records
from . import meaning
from .state import METER_PREFIX, AcpState, Holder

_NOTE_CHARS_MAX = 20_000
_ACTIVITY_CHARS_MAX = 200
_AT_ONCE_MS, _FAST_MS, _SLOW_MS, _QUIET_MS = 50, 250, 8_000, 30_000
_LATE_WORDS_MS = 500
"""An agent may send its last words just after the end of the turn, and they may change its report."""
_RECORD_LAG_MS = 4_000
_START_MS = 10_000
"""A start counts as work for this long. One that hangs does not, and the holder puts an end to it."""
_BUDGET_MS = 5_000
_SUSPECT_MS = 10 * 60_000


class AcpChannel(Channel[AcpState]):
    CAN_BE_TAKEN_OVER = True

    __slots__ = ("_asked", "_readings", "_status")

    def __init__(self, owner: Owner, state: AcpState) -> None:
        super().__init__(owner, state)
        self._status = Status()
        """What this step's read showed."""
        self._readings: tuple[Reading, ...] = ()
        self._asked = ""

    @property
    def _holder(self) -> Holder:
        return self.state.running

    @property
    def _terminal(self) -> Terminal:
        return Terminal(self.owner.ready_host.id, self.owner.surroundings.workspace.id, self._holder.terminal)

    # The Worker's orders.

    def start(self) -> None:
        self.owner.emit(e.LaunchIntended(self.owner.new_token(), at_wall_ms=self.owner.wall_ms))
        self.owner.move("launch")

    def poll(self) -> None:
        self.owner.move("status")

    def wait(self, at_most_ms: int) -> None:
        self.sleep(min(self._next_look_ms(), at_most_ms))

    def sleep(self, for_ms: int | None) -> None:
        self.owner.rest("status", for_ms)

    def say(self, words: Callable[[int], str], is_news: bool) -> None:
        owner, turn = self.owner, self._holder.turn + 1
        line = f"Coordinator: '{turn_message(turn, words(_NOTE_CHARS_MAX))} '"
        oldest_valid = turn if is_news else self._holder.oldest_valid_turn
        owner.emit(e.Typed(line, turn, oldest_valid, owner.now_ms, owner.wall_ms))
        self._order(Prompt(self._next_number, line))

    def decide(self, verdict: e.Verdict, why: str) -> None:
        request = self._status.request
        assert request is not None
        self.owner.emit(e.Pressed((), self._asked, verdict, self.owner.now_ms, why))
        self._order(Decide(self._next_number, request.number, verdict in ("allow", "approved")))

    def interrupt(self, grace_ms: int) -> None:
        self._order(Cancel(self._next_number))

    def close(self) -> None:
        self.owner.move("close")

    @property
    def is_at_rest(self) -> bool:
        return self._holder.look.state in ("idle", "exited") and self._holder.is_order_taken

    @property
    def can_be_interrupted(self) -> bool:
        """Before its session has begun, that would end it."""
        return self._status.state != "starting"

    @property
    def has_records(self) -> bool:
        agent = self.owner.launched_agent
        return agent is not None and has_records(agent) and self.state.usage_source != "protocol"

    def metered(self, readings: tuple[Reading, ...]) -> None:
        super().metered(readings)
        self._readings = readings

    def attach(self) -> None:
        owner = self.owner
        owner.send(
            HOSTS, m.Watch(owner.job.id, owner.ready_host.name, self._terminal, owner.surroundings.branch)
        )

    def detach(self) -> None:
        self.owner.send(HOSTS, m.Unwatch(self.owner.job.id))

    def hinted(self, word: str) -> None:
        owner = self.owner
        owner.emit(e.Hinted(word, owner.now_ms))
        if owner.phase == "status" and owner.is_resting and not owner.situation.held:
            owner.call_again()

    # Calls.

    def _launch(self, _: int) -> Call:
        launch = self.owner.launch_request(self.state.token)
        cost_usd = sum(self.state.costs_usd.values(), 0.0) if launch.resume else 0.0
        return LaunchHolder(launch, self.owner.agent.program, cost_usd)

    def _launched(self, terminal: str) -> None:
        self.owner.tell(Started(terminal))
        self.attach()
        self.sleep(0 if self.owner.situation.has_orders else _FAST_MS)

    @property
    def _next_number(self) -> int:
        """The status counts the orders of earlier jobs too."""
        latest = self._holder.order
        return max(self._status.orders_taken, latest.number if latest else 0) + 1

    def _order(self, order: Order) -> None:
        self.owner.emit(e.HolderOrdered(order, self.owner.now_ms))
        self.owner.move("order")

    def _send(self, _: int) -> Call:
        assert self._holder.order is not None
        return SendOrder(self._terminal, self._holder.order)

    def _sent(self, _: object) -> None:
        self.sleep(self._pace_ms())

    def _read(self, _: int) -> Call:
        return ReadStatus(self._terminal)

    def _close(self, _: int) -> Call:
        return CloseTerminal(self._terminal)

    def _closed(self, _: object) -> None:
        self.owner.tell(Closed())

    # From a status to an event.

    def _was_read(self, reading: HolderReading) -> None:
        owner, holder = self.owner, self._holder
        status = self._status = reading.status
        self._take_note(status, is_last=reading.lost is not None or status.ending is not None)
        state = meaning.state_of(status, holder.is_order_taken, holder.order)
        if status.load_failed and state == "exited":  # A login or a limit is no fault of the session's.
            owner.tell(NotResumed(f"The agent {status.ending}"))
            return
        if reading.lost is not None:
            # After a power cut, a report may have reached the disk without its work. So none is taken.
            owner.tell(Lost(reading.lost, may_live_on=True))
            return
        self._record(status, state)
        if owner.obey_orders(limited=state == "limit", asks_permission=state == "permission"):
            return
        if not holder.is_order_taken and status.ending is None:
            owner.move("order")
            return
        if state == "idle":
            if not self._has_settled():
                self.sleep(_LATE_WORDS_MS)
                return
            self._tell_usage(is_due=True)
        event = meaning.event_of(status, state, holder, owner)
        if isinstance(event, PermissionAsked):
            self._asked = event.subject
        if not owner.tell(event):
            if isinstance(event, Working) and self._has_been_silent():
                owner.emit(e.Suspected())
            self.sleep(self._next_look_ms())

    def _take_note(self, status: Status, is_last: bool) -> None:
        """Of what holds even when the holder has gone."""
        owner, holder = self.owner, self._holder
        if status.id is not None and status.id != holder.session:
            owner.emit(e.SessionNamed(status.id, owner.agent_name))
        self._tell_usage(is_due=is_last)
        if holder.order and not holder.is_order_taken and status.orders_taken >= holder.order.number:
            owner.emit(e.Sent("taken"))

    def _tell_usage(self, is_due: bool) -> None:
        """Records that have said nothing when it `is_due` are not waited for."""
        awaits_records = self.has_records and not is_due
        if self._status.usage and not (awaits_records or self._is_in_records):
            self.owner.tell(Used(METER_PREFIX + self._holder.terminal, self._status.usage))

    @property
    def _is_in_records(self) -> bool:
        return bool(self._readings) or self.state.usage_source == "records"

    def _has_settled(self) -> bool:
        """After a turn's end. A finished job reads no more, and a record may be written late."""
        is_missing = self.has_records and self._status.usage is not None and not self._is_in_records
        is_behind = is_missing or any(reading.is_behind for reading in self._readings)
        still_ms = self.owner.now_ms - self._holder.look.changed_ms
        return still_ms >= (_RECORD_LAG_MS if is_behind else _LATE_WORDS_MS)

    def _record(self, status: Status, state: State) -> None:
        owner, holder, job = self.owner, self._holder, self.owner.situation
        start_hangs = status.state == "starting" and owner.now_ms - holder.last_input_ms > _START_MS
        counting = state == "working" and holder.is_order_taken and job.clock_runs and not start_hangs
        worked_ms = job.worked_ms + (
            owner.now_ms - holder.look.at_ms if counting and holder.look.counting else 0
        )
        digest = f"{status.state}.{status.orders_taken}.{status.heard}"
        activity = status.activity[:_ACTIVITY_CHARS_MAX]
        news = activity if activity not in ("", job.activity) else None
        owner.emit(e.Looked(state, digest, owner.now_ms, worked_ms, counting, news))

    def _has_been_silent(self) -> bool:
        silent_ms = self.owner.now_ms - self._holder.look.changed_ms
        return not self._holder.look.suspected and silent_ms >= min(
            _SUSPECT_MS, self.owner.job.task.timeout_ms // 2
        )

    def _pace_ms(self) -> int:
        return min(max((self.owner.now_ms - self._holder.last_input_ms) // 2, _FAST_MS), _SLOW_MS)

    def _next_look_ms(self) -> int:
        """The holder prints at every change, and so its terminal's hint changes."""
        holder, delay_ms = self._holder, self._pace_ms()
        if holder.hint_unseen:
            delay_ms = _AT_ONCE_MS
        elif holder.hint.startswith("quiet") and delay_ms > 4 * _FAST_MS:
            delay_ms = _QUIET_MS
        if holder.look.state == "working" and self.owner.situation.has_budget:
            delay_ms = min(delay_ms, _BUDGET_MS)
        if holder.look.counting and (left_ms := self.owner.situation.time_left_ms) is not None:
            delay_ms = min(delay_ms, max(left_ms, _FAST_MS))
        return delay_ms

    PHASES = {
        "launch": Phase(_launch, _launched, purpose="launch the agent", stoppable=False),
        "status": Phase(
            _read, _was_read, purpose="read the agent's status", metered=True, on_news="call again"
        ),
        "order": Phase(_send, _sent, _sent),  # Whatever became of the call, the next status tells.
        "close": Phase(_close, _closed, refused=_closed, stoppable=False, metered=True),
    }
