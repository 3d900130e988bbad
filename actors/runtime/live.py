"""The live driver: carries out what the actors decide, in the order that a crash cannot spoil.

A step is stored before its messages are told, and synced before its calls are made. One sync covers all
the steps that came in during the last. The ledger is folded from the stored steps, on the driver's thread,
and is all that views see: no other thread reads an actor's state.
"""

import contextlib
import time
from collections.abc import Callable, Generator
from functools import partial

from sortedcontainers import SortedList

from ..engine.ledger import Ledger
from ..engine.system import Delivery, resumption
from ..process.garbage import seldom_collected
from ..process.processes import Clock
from ..protocol.effects import Exec, Operate, Timer
from ..protocol.messages import Alarm, Outcome, Steer
from ..protocol.step import Step
from ..protocol.values import COORDINATOR
from ..store import command_queue
from ..store.folder import RunFolder, disk_error
from ..store.trace_file import TraceWriter
from .call_pool import CallPool
from .journal import Journal
from .ports import Ports
from .supervisor import Supervisor

Observer = Callable[[Step, Ledger], None]
"""Called with each step and the ledger as it left it. The run waits meanwhile, so it must be quick."""
Action = Callable[[], object]

_TICK_S = 0.1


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
        self._writer = writer
        self._ports = ports
        self._clock = clock
        self._observer = observer
        self._journal = Journal(writer, clock, ledger.seq)
        self._actors = Supervisor(ledger, self._journal)
        self._pool = CallPool(self._journal.fail)
        self._alarms: SortedList[tuple[int, str, str, str]] = SortedList()
        self._commands: set[str] = set()
        self._stopping = False

    @seldom_collected()
    def drive(self, wait: bool = True, tick: Callable[[Ledger], None] | None = None) -> None:
        """Returns when the run is over or, without `wait`, when only a person can move it."""
        ledger, next_tick = self._ledger, 0.0
        try:
            self._resume()
            while True:
                if time.monotonic() >= next_tick or ledger.is_over:
                    next_tick = time.monotonic() + _TICK_S
                    for steer in self._new_commands():
                        self._actors.tell(Delivery(COORDINATOR, steer))
                    done = ledger.is_over or (not wait and ledger.waits_for_person)
                    if done and not self._actors.has_news_from_outside:
                        break
                    if tick is not None:
                        tick(ledger)
                self._take_steps(min(self._ring_alarms(), max(next_tick - time.monotonic(), 0)))
            with self._writing():
                self._journal.sync()
        finally:
            self._stop()

    def _resume(self) -> None:
        deliveries, repeats = resumption(self._ledger)
        for delivery in deliveries:
            self._actors.tell(delivery)
        for id, call in repeats.items():
            self._submission(self._ledger.calls[id].actor, id, call)()
        for (actor, key), timer in self._ledger.timers.items():
            self._alarms.add((timer.due_ms, timer.id, actor, key))

    def _take_steps(self, timeout_s: float) -> None:
        once_synced: list[Action] = []
        while steps := self._stored(timeout_s):  # It runs dry, since no call is made or alarm rung meanwhile.
            once_synced += [action for step in steps for action in self._follow(step)]
            timeout_s = 0
        if self._journal.failure is not None:
            raise self._journal.failure
        if once_synced:
            with self._writing():
                self._journal.sync()
        for action in once_synced:
            action()

    def _stored(self, timeout_s: float) -> list[Step]:
        with self._writing():
            return self._journal.store(timeout_s)

    def _follow(self, step: Step) -> list[Action]:
        """Does what a stored step allows, and gives what must wait for the sync."""
        self._ledger.fold(step)
        for index, send in enumerate(step.sends):
            self._actors.tell(Delivery(send.to, send.message, f"{step.seq}.s{index}"))
        once_synced: list[Action] = []
        for index, effect in enumerate(step.effects):
            id = f"{step.seq}.e{index}"
            if isinstance(effect, Timer):
                self._alarms.add((effect.due_ms, id, step.actor, effect.key))
            else:
                once_synced.append(self._submission(step.actor, id, effect))
        if isinstance(step.message, Steer):
            once_synced.append(partial(command_queue.remove, self._folder, step.message.id))
        self._actors.note_folded(step)
        if self._observer is not None:
            self._observer(step, self._ledger)
        return once_synced

    def _submission(self, actor: str, id: str, call: Exec | Operate) -> Action:
        tell, ports = self._actors.expect(actor, id), self._ports

        def make() -> None:
            if not self._stopping:
                result = ports.execute(call) if isinstance(call, Exec) else ports.operate(call)
                tell(Delivery(actor, Outcome(call.ticket, result), id))

        return partial(self._pool.submit, make)

    def _ring_alarms(self) -> float:
        """Gives the seconds until the next."""
        now_ms = self._clock.now_ms()
        while self._alarms and self._alarms[0][0] <= now_ms:
            _, id, actor, key = self._alarms.pop(0)
            if self._ledger.is_owed(id):
                self._actors.tell(Delivery(actor, Alarm(key), id))
        return (self._alarms[0][0] - now_ms) / 1000 if self._alarms else _TICK_S

    def _new_commands(self) -> list[Steer]:
        ids = [id for id in command_queue.waiting(self._folder) if id not in self._commands]
        commands = [steer for id in ids if (steer := command_queue.read(self._folder, id))]
        self._commands.update(steer.id for steer in commands)
        return commands

    @contextlib.contextmanager
    def _writing(self) -> Generator[None]:
        try:
            yield
        except OSError as error:
            then = f"run `segue resume {self._folder.path.name}`. The workers are still running"
            raise disk_error(error, self._folder.trace, then) from None

    def _stop(self) -> None:
        """No step is stored from here on. Calls that are cut off have no result, so `resume` settles them."""
        self._stopping = True
        self._writer.close()
        self._ports.stop()
        self._pool.close()
        self._actors.stop_all()
