"""When to look at an agent again. A call can cost 0.4 s of CPU, so hints choose the moments."""

from ..context import Worker

_TRUSTED_HINT_MS = 12 * 60_000
"""Hooks can die, so even an agent that is said to be working gets a look."""
_QUIET_MS = 30_000
_SLOW_MS = 25_000
_FAST_MS = 3_000
_AFTER_COMMIT_MS = 45_000
_CHEAP_FAST_MS = 250
_CHEAP_SLOW_MS = 8_000


def first_look_ms(w: Worker) -> int:
    return _CHEAP_FAST_MS if w.can("cheap_reads") else 10_000 if w.can("hints") else _FAST_MS


def next_look_ms(w: Worker) -> int:
    s, talk = w.s, w.s.talk
    delay = _usual_ms(w)
    if talk.counting and s.interrupted_ms is None:
        delay = min(delay, max(s.job.task.timeout_ms - s.worked_ms, _CHEAP_FAST_MS))
    return delay


def _usual_ms(w: Worker) -> int:
    talk = w.s.talk
    age_ms = w.now_ms - talk.stirred_ms
    if w.can("cheap_reads"):
        if talk.unseen_hint:
            return 50
        if talk.hint.startswith("quiet") and age_ms > _FAST_MS:
            return _QUIET_MS  # Any output changes the hint.
        return min(max(age_ms // 2, _CHEAP_FAST_MS), _CHEAP_SLOW_MS)
    if talk.unseen_hint:
        return 0
    if talk.hint == "working" and talk.state == "working" and talk.delivery == "taken":
        return _TRUSTED_HINT_MS
    if talk.committed_ms is not None and w.now_ms - talk.committed_ms < _AFTER_COMMIT_MS:
        return _FAST_MS
    return min(max(age_ms // 2, _FAST_MS), _SLOW_MS)


def rest(w: Worker, at_most_ms: int | None = None) -> None:
    delay = next_look_ms(w)
    w.rest("look", delay if at_most_ms is None else min(delay, at_most_ms))


def settled(w: Worker, for_ms: int) -> bool:
    """Whether the screen has stood still that long. If not, looks again when it would have."""
    left_ms = w.s.talk.changed_ms + for_ms - w.now_ms
    if left_ms > 0:
        rest(w, left_ms)
    return left_ms <= 0
