"""What a look at the pull request shows to be new, under way or open."""

from ..protocol.forge import CiJob, Comment
from .state import ForgeState, Seen

_OTHER_JOBS_MS = 10 * 60_000
"""How long a failure waits for the other jobs, so that one round can answer them all."""
_FIRST_JOB_MS = 60_000
_EARLIER_JOBS_MS = 5 * 60_000
_LATE_JOBS_MS = 10_000
"""Jobs are listed some time after a push, and not all at once. Until then, none failing proves nothing."""


def key_of(job: CiJob, head: str) -> str:
    return f"job:{head}:{job.name}"


def new_comments(state: ForgeState, seen: Seen) -> list[Comment]:
    """Whoever wrote them."""
    return [
        each
        for each in seen.view.comments
        if each.is_current and each.id not in state.answered and each.id not in state.passed_over
    ]


def new_failures(state: ForgeState, seen: Seen) -> list[CiJob]:
    return [job for job in jobs_that(seen, "failed") if key_of(job, seen.view.head) not in state.answered]


def jobs_that(seen: Seen, state: str) -> list[CiJob]:
    return [job for job in seen.view.jobs if job.state == state]


def failures_are_due(seen: Seen, now_ms: int) -> bool:
    return not jobs_that(seen, "pending") or now_ms - seen.jobs_since_ms >= _OTHER_JOBS_MS


def ci_is_under_way(seen: Seen, now_ms: int) -> bool:
    names, age_ms = {job.name for job in seen.view.jobs}, now_ms - seen.head_since_ms
    return bool(
        jobs_that(seen, "pending")
        or now_ms - seen.jobs_since_ms < _LATE_JOBS_MS
        or (not names and age_ms < _FIRST_JOB_MS)
        or (seen.earlier_jobs - names and age_ms < _EARLIER_JOBS_MS)
    )


def open_threads(state: ForgeState, seen: Seen) -> set[str]:
    """Those that have had their round, and are neither resolved nor outdated by it."""
    current = (each for each in seen.view.comments if each.is_current and each.id in state.answered)
    return {each.thread for each in current if each.thread is not None}
