import contextlib

from segue.actors.runtime.clock import BEAT_MS, AwakeClock
from support.git import wait_until


def test_it_goes_on_from_its_start_and_leaves_out_sleep():
    seconds = 100
    with contextlib.closing(AwakeClock(7_000, lambda: seconds)) as clock:
        seconds += 2
        assert clock.now_ms() == 9_000
        seconds += 8 * 3600
        assert clock.now_ms() == 9_000 + BEAT_MS


def test_a_long_quiet_spell_is_not_taken_for_sleep(monkeypatch):
    monkeypatch.setattr("segue.actors.runtime.clock.BEAT_MS", 1)
    readings = [60, *range(60, -1, -1)]
    with contextlib.closing(AwakeClock(0, lambda: readings.pop() if readings else 60)) as clock:
        wait_until(lambda: not readings)
        assert clock.now_ms() == 60_000
