"""What the Forge does when a call fails: it waits, longer each time, and then looks anew."""

from ..protocol import forge_events as events
from ..protocol.failure import Failure
from ..protocol.forge import RateLimited
from .context import Forge, doubled

_RETRY_MS_MIN, _RETRY_MS_MAX = 2_000, 5 * 60_000
_LIMIT_MS_MIN, _LIMIT_MS_MAX = 60_000, 61 * 60_000
"""GitHub asks for a minute when it names no time, and its limits reset within the hour."""
_MARGIN_MS = 1_000
_REFUSALS_MAX = 4
_DOING: dict[events.Call, str] = {
    "look": "Reading the pull request",
    "permission": "Asking who has write access",
    "log": "Reading a job's log",
    "fetch": "Fetching",
    "push": "Pushing",
}


def failed(forge: Forge, call: events.Call, trouble: Failure | RateLimited) -> None:
    pace = forge.watch.pace
    if isinstance(trouble, RateLimited):
        note_limit(forge, trouble)
        wait_out_limit(forge)
        return
    delay_ms = doubled(_RETRY_MS_MIN, pace.failures, _RETRY_MS_MAX)
    forge.emit(events.ForgeFailed(refused=trouble.is_final and call != "log"))
    problem = f"{_DOING[call]} failed: {trouble.detail}"
    if pace.refusals >= _REFUSALS_MAX:
        forge.end("gave_up", problem)
    elif trouble.kind == "auth":
        program = "superset" if call in ("fetch", "push") else "gh"
        forge.wait(f"you to run `{program} auth login`. {problem}", for_person=True, delay_ms=delay_ms)
    else:
        forge.wait(f"another try. {problem}", delay_ms=delay_ms)


def note_limit(forge: Forge, limit: RateLimited) -> None:
    failures, wall_ms = forge.watch.pace.failures, forge.decision.wall_ms
    named_ms = max(limit.wait_ms, limit.until_wall_ms - wall_ms)
    delay_ms = named_ms + _MARGIN_MS if named_ms else doubled(_LIMIT_MS_MIN, failures, _LIMIT_MS_MAX)
    forge.emit(events.ForgeFailed(not_before_wall_ms=wall_ms + delay_ms))


def wait_out_limit(forge: Forge) -> None:
    left_ms = forge.watch.pace.not_before_wall_ms - forge.decision.wall_ms
    forge.wait("the forge's rate limit to reset", delay_ms=min(left_ms, _LIMIT_MS_MAX))
