"""The live driver: Pykka actors, a pool for their calls, and a trace that is synced before any call is made.

Steps are decided under one lock, which numbers them and keeps the trace in their order. A step takes
microseconds, and nothing blocks under the lock: one wait there, and every later step queues behind another.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from sortedcontainers import SortedList

from ..engine.ledger import Ledger
from ..engine.system import Delivery, System
from ..protocol.effects import Exec, Operate, Timer
from ..protocol.messages import Alarm, Outcome, Steer
from ..protocol.step import Step
from ..protocol.values import COORDINATOR, WORKER_PREFIX
from ..trace.codec import Encoder
from . import inbox
from .folder import RunFolder, disk_error
from .journal import Action, Journal
from .mailboxes import Mailboxes, Tell
from .ports import Ports
from .processes import Clock
from .trace_file import TraceWriter

Observer = Callable[[Step, Ledger], None]
"""Called for each step while no other can be taken, so it must be quick."""

_TICK_S = 0.1
_CALLS_MAX = 4096
"""The actors bound their calls. The pool makes a thread only when none is idle."""


class LiveRun:
    """For the holder of the run's lock."""

    def __init__(
        self,
        folder: RunFolder,
        ledger: Ledger,
        writer: TraceWriter,
        ports: Ports,
        clock: Clock,
        observer: Observer | None = None,
    ) -> None:
        self._folder = folder
        self._ledger = ledger
        self._ports = ports
        self._clock = clock
        self._observer = observer
        self._system = System(ledger)
        self._encoder = Encoder()
        self._journal = Journal(writer, self._journal_failed)
        self._pool = ThreadPoolExecutor(_CALLS_MAX, "segue-call")
        self._turn = threading.Lock()
        self._stirred = threading.Event()
        self._mailboxes = Mailboxes(self._take)
        self._alarms: SortedList[tuple[int, str, str, str]] = SortedList()
        self._from_outside = 0
        self._commands: set[str] = set()
        self._stopping = False
        self._error: BaseException | None = None

    def drive(self, wait: bool = True, tick: Callable[[Ledger], None] | None = None) -> None:
        """Returns when the run is over or, without `wait`, when only a person can move it."""
        try:
            self._resume()
            while self._error is None:
                self._stirred.clear()
                commands = self._new_commands()
                with self._turn:
                    for steer in commands:
                        self._tell(Delivery(COORDINATOR, steer))
                    delay_s = self._ring_alarms()
                    if not self._from_outside and (
                        self._ledger.is_over or (not wait and self._ledger.waits_for_person)
                    ):
                        break
                    if tick is not None:
                        tick(self._ledger)
                self._stirred.wait(delay_s)
        finally:
            self._stop()
        if self._error is not None:
            raise self._error

    def stir(self) -> None:
        """For a clock that has jumped: `drive` looks at its timers at once."""
        self._stirred.set()

    def _resume(self) -> None:
        with self._turn:
            deliveries, repeats = self._system.resumption()
            for delivery in deliveries:
                self._tell(delivery)
            for id, call in repeats.items():
                self._submission(self._ledger.calls[id].actor, id, call)()
            for (actor, key), (id, due_ms) in self._ledger.timers.items():
                self._alarms.add((due_ms, id, actor, key))

    def _tell(self, delivery: Delivery) -> None:
        self._from_outside += delivery.cause is None
        self._mailboxes.reserve(delivery.actor)(delivery)

    def _take(self, delivery: Delivery) -> None:
        """Runs on the actor's own thread."""
        with self._turn:
            if self._stopping:
                return
            try:
                step = self._system.step(delivery, self._clock.now_ms(), time.time_ns() // 1_000_000)
                if step is not None:
                    self._record(step)
                self._from_outside -= delivery.cause is None
                self._mailboxes.taken(delivery.actor, self._has_ended(delivery.actor))
            except BaseException as error:
                self._fail(error)

    def _record(self, step: Step) -> None:
        once_durable: list[Action] = []
        for index, effect in enumerate(step.effects):
            id = f"{step.seq}.e{index}"
            if not isinstance(effect, Timer):
                once_durable.append(self._submission(step.actor, id, effect))
            elif effect.due_ms is not None:
                self._alarms.add((effect.due_ms, id, step.actor, effect.key))
                if effect.due_ms - step.t < _TICK_S * 1000:
                    self._stirred.set()
        if isinstance(step.message, Steer):
            once_durable.append(partial(inbox.remove, self._folder, step.message.id))
        self._journal.append(self._encoder.line(step), once_durable)
        for index, send in enumerate(step.sends):
            self._tell(Delivery(send.to, send.message, f"{step.seq}.s{index}"))
        if self._observer is not None:
            self._observer(step, self._ledger)
        if self._ledger.coordinator.run.ending is not None:
            self._stirred.set()

    def _has_ended(self, actor: str) -> bool:
        worker = self._ledger.workers.get(actor.removeprefix(WORKER_PREFIX))
        return actor.startswith(WORKER_PREFIX) and worker is not None and worker.progress.phase == "ended"

    def _submission(self, actor: str, id: str, call: Exec | Operate) -> Action:
        tell = self._mailboxes.reserve(actor)
        return lambda: self._pool.submit(self._call, tell, actor, id, call)

    def _call(self, tell: Tell, actor: str, id: str, call: Exec | Operate) -> None:
        if self._stopping:
            return
        try:
            result = self._ports.execute(call) if isinstance(call, Exec) else self._ports.operate(call)
            tell(Delivery(actor, Outcome(call.ticket, result), id))
        except BaseException as error:
            self._fail(error)

    def _ring_alarms(self) -> float:
        now_ms = self._clock.now_ms()
        while self._alarms and self._alarms[0][0] <= now_ms:
            _, id, actor, key = self._alarms.pop(0)
            if self._ledger.is_owed(id):
                self._tell(Delivery(actor, Alarm(key), id))
        return min((self._alarms[0][0] - now_ms) / 1000, _TICK_S) if self._alarms else _TICK_S

    def _new_commands(self) -> list[Steer]:
        ids = [id for id in inbox.waiting(self._folder) if id not in self._commands]
        commands = [steer for id in ids if (steer := inbox.read(self._folder, id))]
        self._commands.update(steer.id for steer in commands)
        return commands

    def _journal_failed(self, error: BaseException) -> None:
        if isinstance(error, OSError):
            then = f"run `segue resume {self._folder.path.name}`. The workers are still running"
            error = disk_error(error, self._folder.trace, then)
        self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._error, self._stopping = self._error or error, True
        self._stirred.set()

    def _stop(self) -> None:
        """Calls that are cut off here have no result in the trace, so `resume` settles them."""
        with self._turn:
            self._stopping = True
        self._journal.close()
        self._ports.stop()
        self._pool.shutdown(cancel_futures=True)
        self._mailboxes.stop()
