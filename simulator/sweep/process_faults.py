"""The faults that strike segue itself, at any step: a crash, a torn trace, a reboot, sleep, a clock jump."""

from ...actors.protocol.step import Step
from ..driver import Driver
from ..world import facts
from ..world.world import World
from .checker import Checker

_FAULTS = ("crash", "reboot", "sleep", "clock-jump")
_HOUR_MS = 3_600_000
_BOOT_MS = 30_000
_TORN_BYTES_MAX = 4000


class ProcessFaults:
    def __init__(self, driver: Driver, world: World, checker: Checker) -> None:
        self._driver = driver
        self._world = world
        self._checker = checker
        self._may_strike = any(map(world.may_strike, _FAULTS))
        self._jumps: list[tuple[int, int]] = []
        """Of the clock: when, and by how much."""

    def stepped(self, step: Step) -> None:
        if not self._may_strike:
            return
        driver, world, timeline = self._driver, self._world, self._driver.timeline
        if world.strikes("crash", step.actor):
            down_ms = self._length_ms()
            self.crash(down_ms, world.extent(1, _TORN_BYTES_MAX) if world.strikes("torn-trace") else 0)
        elif world.backend == "local" and world.strikes("reboot", step.actor):
            world.tmux.reboot()
            self.crash(_BOOT_MS + self._length_ms(), world.extent(0, _TORN_BYTES_MAX))
        elif world.strikes("sleep", step.actor):
            length_ms = self._length_ms()
            self._checker.truth.frozen.append([timeline.now_ms, timeline.now_ms + length_ms])
            driver.sleep(length_ms)
        elif world.strikes("clock-jump", step.actor):
            by_ms = world.extent(-2 * _HOUR_MS, 2 * _HOUR_MS)
            timeline.epoch_ms += by_ms
            self._jumps.append((timeline.now_ms, by_ms))

    def has_misdated_a_limit(self) -> bool:
        """Whether a notice named a time of day that the clock had passed before it was set back."""
        for hit in self._world.facts if self._jumps else ():
            if isinstance(hit, facts.LimitHit):
                moved_ms = 0
                for at_ms, by_ms in reversed([jump for jump in self._jumps if jump[0] <= hit.at_ms]):
                    moved_ms += by_ms
                    if hit.until_ms + moved_ms < at_ms:
                        return True
        return False

    def crash(self, down_ms: int, lose_bytes: int = 0) -> None:
        timeline = self._driver.timeline
        self._checker.truth.frozen.append([timeline.now_ms, timeline.now_ms + down_ms])
        self._driver.kill(lose_bytes)
        self._checker.crashed()
        timeline.after(down_ms, self._driver.start)

    def _length_ms(self) -> int:
        """From milliseconds to an hour, with every order of magnitude as likely."""
        return int(1.0152 ** self._world.extent(0, 1000))
