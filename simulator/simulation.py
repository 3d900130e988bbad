"""One simulated run: a plan, the modelled world and the deterministic driver, put together."""

from collections.abc import Iterable, Mapping

from ..actors.engine.summary import RunSummary
from ..actors.plan.model import Plan
from .driver import Driver
from .header import header_for
from .timeline import Timeline
from .world.faults import Injection
from .world.options import Generation, Options
from .world.world import World

DAY_MS = 86_400_000


class Simulation:
    def __init__(
        self,
        plan: Plan,
        seed: int = 0,
        generation: Generation = "full",
        faults: Mapping[str, float] | Iterable[str] = (),
        options: Options | None = None,
        jitter_ms: int = 0,
        replay: Iterable[Injection] | None = None,
    ) -> None:
        self.timeline = Timeline()
        self.world = World(plan, self.timeline, seed, generation, faults, options, replay=replay)
        header = header_for(plan, self.world, self.timeline, seed)
        self.driver = Driver(header, self.world, self.timeline, seed, jitter_ms)
        self.driver.queues_calls = self.world.has_slow_calls

    def run(self, for_ms: int = 30 * DAY_MS) -> RunSummary:
        """Like `segue run --no-wait`: until the run ends or only a person can move it."""
        driver = self.driver
        if not driver.running:
            driver.start()
        self.timeline.run(lambda: driver.is_over or driver.waits_for_person, self.timeline.now_ms + for_ms)
        return driver.summary
