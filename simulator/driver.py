"""The deterministic driver: the production actors on one thread, in virtual time, with a disk that can tear.

It keeps the live driver's rules. A step is appended before its sends are told, its calls wait for the
sync, messages between two actors keep their order, and a new process knows only what the disk holds.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from io import BytesIO
from random import Random

from ..actors.engine.ledger import Ledger
from ..actors.engine.summary import RunSummary, summarize
from ..actors.engine.system import Delivery, System, resumption
from ..actors.protocol.commands import Command
from ..actors.protocol.effects import Exec, Operate, Timer
from ..actors.protocol.messages import Alarm, Outcome, Steer
from ..actors.protocol.repository import Result
from ..actors.protocol.sessions import Output
from ..actors.protocol.step import Step
from ..actors.protocol.values import COORDINATOR, Header
from ..actors.trace.codec import Decoder, Encoder
from ..actors.trace.format import line_of
from .timeline import Action, Timeline
from .world.outside import REPEAT_FOR_MS, Outside

_KILLED = Output(-9)
_SYNC_MS = 2


class Driver:
    """`jitter_ms` bounds the delay of a message, and so how far the seed can reorder them."""

    def __init__(
        self, header: Header, outside: Outside, timeline: Timeline, seed: int = 0, jitter_ms: int = 0
    ) -> None:
        self.header = header
        self.outside = outside
        self.timeline = timeline
        self.disk = bytearray(line_of(header))
        self.synced_bytes = self._header_bytes = len(self.disk)
        self.ledger = Ledger(header)
        self.running = False
        self.on_step: list[Callable[[Step], None]] = []
        """Told of each step as it is taken, before it is durable."""
        self.queues_calls = False
        """Serial calls wait their turn, as in the live driver. Quick ones are left to overlap."""
        self.kills_late_calls = True
        self._serial: deque[Action] = deque()
        self._random = Random(f"{seed}/delivery")
        self._jitter_ms = jitter_ms
        self._inbox: dict[str, Steer] = {}
        self._commands = 0
        self._life = 0
        self._system = System(self.ledger)
        self._encoder = Encoder()
        self._unsynced: list[Action] = []
        self._last_due: dict[tuple[str, str], int] = {}
        self._from_outside = 0
        self._clock_offset_ms = 0
        self._asleep_until_ms = 0

    @property
    def now_ms(self) -> int:
        """The run's clock, which stands still while segue is down or asleep."""
        now_ms, awake_ms = self.timeline.now_ms, self._asleep_until_ms
        return (now_ms if now_ms > awake_ms else awake_ms) - self._clock_offset_ms

    @property
    def is_over(self) -> bool:
        return self.running and not self._from_outside and self.ledger.is_over

    @property
    def waits_for_person(self) -> bool:
        return self.running and not self._from_outside and self.ledger.waits_for_person

    @property
    def summary(self) -> RunSummary:
        return summarize(self.ledger, None, live=True)

    def start(self) -> None:
        assert not self.running
        self.running, self._asleep_until_ms, self._from_outside = True, 0, 0
        self._clock_offset_ms = self.timeline.now_ms - self.ledger.t
        self._system, self._encoder, self._last_due = System(self.ledger), Encoder(), {}
        deliveries, repeats = resumption(self.ledger)
        for delivery in deliveries:
            self._from_outside += delivery.cause is None
            self._later(0, partial(self._take, delivery))
        for id, call in repeats.items():
            self._call(self.ledger.calls[id].actor, id, call)
        for (actor, key), timer in self.ledger.timers.items():
            self._set_alarm(actor, timer.id, key, timer.due_ms)
        for steer in self._inbox.values():
            self._post("inbox", Delivery(COORDINATOR, steer))

    def kill(self, lose_bytes: int = 0) -> None:
        """`kill -9`. As in a power cut, up to `lose_bytes` that were not synced never reach the disk."""
        self.running, self._unsynced = False, []
        self._life += 1
        self._serial.clear()
        del self.disk[max(len(self.disk) - lose_bytes, self.synced_bytes) :]
        self.ledger, decoder = Ledger(self.header), Decoder("the simulated trace")
        for step in decoder.folded(BytesIO(self.disk[self._header_bytes :])):
            self.ledger.fold(step)
        self.synced_bytes = self._header_bytes + decoder.whole_bytes
        del self.disk[self.synced_bytes :]

    def sleep(self, length_ms: int) -> None:
        self._asleep_until_ms = max(self._asleep_until_ms, self.timeline.now_ms) + length_ms
        self._clock_offset_ms += length_ms

    def steer(self, command: Command) -> str:
        """Gives the command's id. It waits in the inbox until a step that applies it is durable."""
        self._commands += 1
        steer = self._inbox[f"c{self._commands}"] = Steer(f"c{self._commands}", command)
        if self.running:
            self._post("inbox", Delivery(COORDINATOR, steer))
        return steer.id

    def _later(self, delay_ms: int, action: Action) -> None:
        """On the run's clock, and only in this process's life."""
        self._await(self._life, self.now_ms + delay_ms, action)

    def _await(self, life: int, due_ms: int, action: Action) -> None:
        offset_ms, awake_ms = self._clock_offset_ms, self._asleep_until_ms
        wake_ms = due_ms + offset_ms if due_ms + offset_ms > awake_ms else awake_ms
        self.timeline.at(wake_ms, partial(self._arrive, life, offset_ms, due_ms, action))

    def _arrive(self, life: int, offset_ms: int, due_ms: int, action: Action) -> None:
        if life != self._life:
            return
        if offset_ms == self._clock_offset_ms:
            action()
        else:
            self._await(life, due_ms, action)

    def _post(self, sender: str, delivery: Delivery) -> None:
        self._from_outside += delivery.cause is None
        due_ms = self.now_ms
        if self._jitter_ms:
            pair = (sender, delivery.actor)
            due_ms += int(self._random.random() ** 4 * self._jitter_ms)
            due_ms = self._last_due[pair] = max(due_ms, self._last_due.get(pair, 0))
        self._await(self._life, due_ms, partial(self._take, delivery))

    def _take(self, delivery: Delivery) -> None:
        self._from_outside -= delivery.cause is None
        step = self._system.step(delivery, self.now_ms, self.timeline.wall_ms)
        if step is None:
            return
        self.disk += self._encoder.line(step)
        for index, send in enumerate(step.sends):
            self._post(step.actor, Delivery(send.to, send.message, f"{step.seq}.s{index}"))
        for index, effect in enumerate(step.effects):
            id = f"{step.seq}.e{index}"
            if not isinstance(effect, Timer):
                self._once_durable(partial(self._call, step.actor, id, effect))
            else:
                self._set_alarm(step.actor, id, effect.key, effect.due_ms)
        if type(step.message) is Steer:
            self._once_durable(partial(self._forget, step.message.id))
        for observe in self.on_step:
            observe(step)

    def _forget(self, command: str) -> None:
        self._inbox.pop(command, None)

    def _once_durable(self, action: Action) -> None:
        if not self._unsynced:
            self._later(_SYNC_MS, self._sync)
        self._unsynced.append(action)

    def _sync(self) -> None:
        self.synced_bytes = len(self.disk)
        actions, self._unsynced = self._unsynced, []
        for action in actions:
            action()

    def _set_alarm(self, actor: str, id: str, key: str, due_ms: int) -> None:
        self._await(self._life, due_ms, partial(self._take, Delivery(actor, Alarm(key), id)))

    def _call(self, actor: str, id: str, call: Exec | Operate) -> None:
        if not (self.queues_calls and isinstance(call, Exec) and call.serial):
            self._make(actor, id, call)
            return
        self._serial.append(partial(self._make, actor, id, call, queued=True))
        if len(self._serial) == 1:
            self._serial[0]()

    def _make(self, actor: str, id: str, call: Exec | Operate, queued: bool = False) -> None:
        life, answered = self._life, False

        def reply(result: Output | Result) -> None:
            nonlocal answered
            if life == self._life and not answered:
                answered = True
                self._post("calls", Delivery(actor, Outcome(call.ticket, result), id))
                if queued:
                    self._serial.popleft()
                    if self._serial:
                        self._later(0, self._serial[0])

        if isinstance(call, Exec):
            if self.kills_late_calls:
                self._later(call.timeout_ms + (REPEAT_FOR_MS if call.unless else 0), partial(reply, _KILLED))
            self.outside.execute(call, reply)
        else:
            self.outside.operate(call, reply)
