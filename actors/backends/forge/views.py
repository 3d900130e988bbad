"""From GitHub's account of a pull request to segue's."""

from collections.abc import Iterator
from typing import Literal

from ...protocol.forge import CiJob, Comment, PullRequestView
from . import shapes

_JobState = Literal["pending", "passed", "failed", "stopped"]

_STATES: dict[str, Literal["merged", "closed"]] = {"MERGED": "merged", "CLOSED": "closed"}
_MERGES: dict[str, Literal["clean", "conflicts"]] = {"MERGEABLE": "clean", "CONFLICTING": "conflicts"}
_JOB_STATES: dict[str, _JobState] = {
    **dict.fromkeys(("SUCCESS", "NEUTRAL", "SKIPPED"), "passed"),
    **dict.fromkeys(("FAILURE", "TIMED_OUT", "STARTUP_FAILURE", "ERROR"), "failed"),
    **dict.fromkeys(("PENDING", "EXPECTED"), "pending"),
}
_SUMMARY_CHARS_MAX = 2_000
_TEXT_CHARS_MAX = 8_000


def view_of(found: shapes.PullRequest) -> PullRequestView:
    commits = (node.commit for node in found.commits.items)
    head = next((commit for commit in commits if commit.oid == found.head_ref_oid), None)
    opinions = found.latest_opinionated_reviews.items if found.latest_opinionated_reviews else []
    return PullRequestView(
        _STATES.get(found.state, "open"),
        None if found.is_cross_repository else found.head_ref_name,
        found.head_ref_oid,
        found.base_ref_name,
        _MERGES.get(found.mergeable, "unknown"),
        _jobs(head.status_check_rollup) if head else (CiJob("the checks of the new head", "pending"),),
        (*_reviews(found), *_threads(found), *_conversation(found, head)),
        awaits_review=found.review_decision in ("REVIEW_REQUIRED", "CHANGES_REQUESTED")
        or bool(found.review_requests and found.review_requests.total_count)
        or any(opinion.state == "CHANGES_REQUESTED" for opinion in opinions),
    )


def _jobs(rollup: shapes.Rollup | None) -> tuple[CiJob, ...]:
    """A job that was run again is listed for each run. The one with the highest id counts."""
    if rollup is None:
        return ()
    contexts = sorted(rollup.contexts.items, key=lambda each: getattr(each, "database_id", 0) or 0)
    jobs = {job.name: job for job in map(_job, contexts)}
    if rollup.contexts.page_info and rollup.contexts.page_info.has_next_page:
        state = _JOB_STATES.get(rollup.state, "stopped")
        jobs[""] = CiJob("the checks after the first 100", "stopped" if state == "failed" else state)
    return tuple(jobs.values())


def _job(context: shapes.CheckRun | shapes.StatusContext) -> CiJob:
    if isinstance(context, shapes.StatusContext):
        state = _JOB_STATES.get(context.state, "stopped")
        return CiJob(context.context, state, None, (context.description or "")[:_SUMMARY_CHARS_MAX])
    run = context.check_suite.workflow_run
    state = (
        _JOB_STATES.get(context.conclusion or "", "stopped") if context.status == "COMPLETED" else "pending"
    )
    summary = "\n".join(filter(None, (context.title, context.summary))) if state == "failed" else ""
    return CiJob(
        f"{run.workflow.name} / {context.name} ({run.event})" if run else context.name,
        state,
        context.database_id if run else None,
        summary[:_SUMMARY_CHARS_MAX],
    )


def _reviews(found: shapes.PullRequest) -> Iterator[Comment]:
    """An approval asks for nothing, and takes back what its author said before it."""
    reviews = found.reviews.items if found.reviews else []
    approved_at = {
        each.author.login: n for n, each in enumerate(reviews) if each.author and each.state == "APPROVED"
    }
    for n, review in enumerate(reviews):
        stands = review.author and n > approved_at.get(review.author.login, -1)
        if stands and review.state in ("COMMENTED", "CHANGES_REQUESTED"):
            yield from _comment(review, review.commit is not None and review.commit.oid == found.head_ref_oid)


def _threads(found: shapes.PullRequest) -> Iterator[Comment]:
    for thread in found.review_threads.items:
        place = f"{thread.path}:{thread.line}" if thread.line else thread.path
        for said in () if thread.is_resolved else thread.comments.items:
            if said.state != "PENDING":  # gh's user sees their own drafts.
                yield from _comment(said, not thread.is_outdated, thread.id, place)


def _conversation(found: shapes.PullRequest, head: shapes.Commit | None) -> Iterator[Comment]:
    """Both times are in UTC, so they compare as text."""
    for said in found.comments.items:
        yield from _comment(said, head is not None and said.created_at >= head.committed_date)


def _comment(
    said: shapes.Said, is_current: bool, thread: str | None = None, place: str = ""
) -> Iterator[Comment]:
    if said.author and said.author.kind != "Bot" and said.body.strip() and not said.is_minimized:
        yield Comment(said.id, said.author.login, said.body[:_TEXT_CHARS_MAX], is_current, thread, place)
