"""When to look at an agent again. A call can cost 0.4 s of CPU, so hints choose the moments."""

from ..channel import AgentEvent
from .context import TerminalStep

_TRUSTED_HINT_MS = 12 * 60_000
"""Hooks can die, so even an agent that is said to be working gets a look."""
_QUIET_MS = 30_000
_AT_WORK_MS = 11_000
"""An agent that never commits gives no hint, so this is how late its report can be noticed."""
_SLOW_MS = 25_000
_FAST_MS = 3_000
_AFTER_COMMIT_MS = 45_000
_BUDGET_MS, _CHEAP_BUDGET_MS = 30_000, 5_000
"""docs/usage.md states how far these let a budget overshoot."""
_CHEAP_FAST_MS = 250
_CHEAP_SLOW_MS = 8_000


def first_look_ms(step: TerminalStep) -> int:
    return _CHEAP_FAST_MS if step.can("cheap_reads") else 10_000 if step.can("hints") else _FAST_MS


def _next_look_ms(step: TerminalStep) -> int:
    delay = _usual_ms(step)
    if step.session.look.state == "working" and step.owner.situation.has_budget:
        delay = min(delay, _CHEAP_BUDGET_MS if step.can("cheap_reads") else _BUDGET_MS)
    if step.session.look.counting and (left_ms := step.owner.situation.time_left_ms) is not None:
        delay = min(delay, max(left_ms, _CHEAP_FAST_MS))
    return delay


def _usual_ms(step: TerminalStep) -> int:
    session = step.session
    hint, age_ms = session.hint, step.now_ms - session.last_input_ms
    if step.can("cheap_reads"):
        if hint.unseen:
            return 50
        if hint.word.startswith("quiet") and age_ms > _FAST_MS:
            return _QUIET_MS  # Any output changes the hint.
        # A built-in program may blink at a dialog. Any other stops printing when it waits, which is a hint.
        prints = hint.word == "busy" and step.owner.agent.program is None
        return min(max(age_ms // 2, _CHEAP_FAST_MS), _QUIET_MS if prints else _CHEAP_SLOW_MS)
    if hint.unseen:
        return 0
    if hint.word == "working" and session.look.state == "working" and session.turn.delivery == "taken":
        return _TRUSTED_HINT_MS
    if hint.committed_ms is not None and step.now_ms - hint.committed_ms < _AFTER_COMMIT_MS:
        return _FAST_MS
    return min(max(age_ms // 2, _FAST_MS), _AT_WORK_MS if session.look.state == "working" else _SLOW_MS)


def rest(step: TerminalStep, at_most_ms: int | None = None) -> None:
    delay = _next_look_ms(step)
    step.sleep(delay if at_most_ms is None else min(delay, at_most_ms))


def tell(step: TerminalStep, event: AgentEvent) -> None:
    """Goes on watching, unless the Worker orders something else."""
    if not step.owner.tell(event):
        rest(step)


def settled(step: TerminalStep, for_ms: int) -> bool:
    """Whether the screen has stood still that long. If not, looks again when it would have."""
    left_ms = step.session.look.changed_ms + for_ms - step.now_ms
    if left_ms > 0:
        rest(step, left_ms)
    return left_ms <= 0
