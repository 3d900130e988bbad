"""Where a run's time went: each task's spans, the critical path, and the waits.

The axis is elapsed time, except that a long stretch in which nothing worked is drawn short: a night's wait
for a person would otherwise squeeze all the work into a sliver.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ....actors.engine.activity import INTEGRATION, Doing
from ..history.activity import WAITS, WORDS
from ..history.tracks import History
from ..phrasing import clock

Stretch = tuple[int, int]

_SPANS_MAX = 5000
_LULL_MS_MIN = 10 * 60_000
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)


class Span(NamedTuple):
    doing: Doing
    start_ms: int
    end_ms: int

    @property
    def length_ms(self) -> int:
        return self.end_ms - self.start_ms


class Axis:
    """From elapsed time to a percentage of the width."""

    def __init__(self, total_ms: int, lulls: list[Stretch]) -> None:
        self.total_ms = max(total_ms, 1)
        busy_ms = max(self.total_ms - _length_ms(lulls), 1000)
        self.folds = [(a, b) for a, b in lulls if b - a > max(busy_ms, _LULL_MS_MIN)]
        self._rest_ms = max(self.total_ms - _length_ms(self.folds), 1000)
        self._times = [0, *(edge for fold in self.folds for edge in fold), self.total_ms]
        self._places = [0.0]
        for number, (start, end) in enumerate(pairwise(self._times)):
            drawn = self._rest_ms / (7 + len(self.folds)) if number % 2 else end - start
            self._places.append(self._places[-1] + drawn)

    def place(self, ms: int) -> float:
        index = min(bisect_right(self._times, ms), len(self._times) - 1)
        (start, end), (left, right) = self._times[index - 1 : index + 1], self._places[index - 1 : index + 1]
        share = (ms - start) / (end - start) if end > start else 1
        return round(100 * (left + share * (right - left)) / self._places[-1], 3)

    def width(self, start_ms: int, end_ms: int) -> float:
        return round(self.place(end_ms) - self.place(start_ms), 3)

    def ticks(self) -> list[tuple[float, str]]:
        rough_s = self._rest_ms // 9000
        step_ms = 1000 * next((each for each in _TICK_SECONDS if each > rough_s), rough_s)
        ticks: list[tuple[float, str]] = []
        for start, end in zip(self._times[::2], self._times[1::2], strict=True):
            for ms in range(-(-start // step_ms) * step_ms, end + 1, step_ms):
                if (place := self.place(ms)) < 97 and (not ticks or place - ticks[-1][0] > 5):
                    ticks.append((place, clock(ms)))
        return ticks


class Timeline:
    def __init__(self, history: History) -> None:
        total_ms = history.last.elapsed_ms
        self.spans = {task: _spans(history, task) for task in (*history.ledger.overview.tasks, INTEGRATION)}
        everything = [span for spans in self.spans.values() for span in spans]
        self.doings = {span.doing for span in everything}
        self.waits_ms = {
            wait: _length_ms(_union(span[1:] for span in everything if span.doing == wait)) for wait in WAITS
        }
        """For how long at least one task was waiting on each."""
        work = _union(span[1:] for span in everything if span.doing not in (*WAITS, "slot"))
        edges = [0, *(edge for stretch in work for edge in stretch), total_ms]
        self.gaps = _union(history.gaps)
        self.axis = Axis(total_ms, _union([*zip(edges[::2], edges[1::2], strict=True), *self.gaps]))
        self.critical = _critical_path(history, self.spans)
        self.critical_spans = [span for task in self.critical for span in self.spans[task]]
        widths = sorted((self.axis.width(*span[1:]) for span in everything), reverse=True)
        self._width_min = widths[_SPANS_MAX] if len(widths) > _SPANS_MAX else 0

    @property
    def critical_ms(self) -> dict[Doing, int]:
        spent = Counter[Doing]()
        for span in self.critical_spans:
            spent[span.doing] += span.length_ms
        return {doing: spent[doing] for doing in WORDS if spent[doing]}

    @property
    def lanes(self) -> list[str]:
        """The tasks in the order in which they got to work."""

        def start_ms(task: str) -> float:
            return next((span.start_ms for span in self.spans[task] if span.doing == "prepare"), float("inf"))

        return sorted((task for task in self.spans if task != INTEGRATION), key=start_ms)

    def drawn(self, spans: list[Span]) -> list[Span]:
        """In a long run, the narrowest spans are left to their neighbours."""
        kept: list[Span] = []
        for span in spans:
            narrow = self.axis.width(*span[1:]) <= self._width_min
            if kept and kept[-1].end_ms == span.start_ms and (narrow or kept[-1].doing == span.doing):
                kept[-1] = kept[-1]._replace(end_ms=span.end_ms)
            else:
                kept.append(span)
        return kept


def _spans(history: History, task: str) -> list[Span]:
    track = history.doings[task]
    times = [*(history.moments[seq].elapsed_ms for seq in track.seqs), history.last.elapsed_ms]
    stretches = zip(track.values, pairwise(times), strict=True)
    return [Span(doing, start, end) for doing, (start, end) in stretches if doing and end > start]


def _critical_path(history: History, spans: dict[str, list[Span]]) -> list[str]:
    """The task that ended last, the dependency that held it longest, and so on back to the start."""
    tasks = history.ledger.overview.tasks
    path: list[str] = []
    candidates: Iterable[str] = tasks
    while begun := [task for task in candidates if spans[task]]:
        path.append(max(begun, key=lambda task: spans[task][-1].end_ms))
        candidates = tasks[path[-1]].task.after
    return path[::-1]


def _union(stretches: Iterable[Stretch]) -> list[Stretch]:
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif end > start:
            joined.append((start, end))
    return joined


def _length_ms(stretches: list[Stretch]) -> int:
    return sum(end - start for start, end in stretches)
