"""What follows from a look. It is worked out again after each answer, until nothing more has to be asked.

The forge may lag behind a push, and git does not. So before segue acts on a look, or ends by it, it fetches
the branch, and goes on only if that is where the forge says.
"""

from ..backends.forge import calls
from ..protocol import forge_events as events
from ..protocol import messages
from ..protocol.forge import CiJob, Comment
from ..protocol.repository import FetchBranch, Fetched, Push
from ..protocol.values import COORDINATOR, Source
from ..text import first_few
from . import requests, signals
from .appliers import MERGE_PREFIX
from .context import Forge
from .state import Seen, Sight

_LOGS_MAX = 5
_NAMED_MAX = 3


def decide(forge: Forge) -> None:
    watch, seen, sight = forge.watch, forge.watch.seen, forge.watch.sight
    assert seen is not None and sight is not None
    if seen.view.branch != watch.branch:
        forge.end("gave_up", f"The pull request is not for this repository's branch {watch.branch}.")
    elif seen.view.state != "open":
        forge.end(seen.view.state)
    elif watch.offered is None:
        forge.wait("the work that is under way")
    elif (comments := _comments_of_writers(forge, seen, sight)) is None:
        return
    elif watch.offered != watch.pushed:
        _deliver(forge, seen, sight, comments)
    else:
        _judge(forge, seen, sight, comments)


def _comments_of_writers(forge: Forge, seen: Seen, sight: Sight) -> list[Comment] | None:
    """None while an author's access is being asked for."""
    comments = signals.new_comments(forge.state, seen)
    for author in dict.fromkeys(each.author for each in comments):
        if author not in sight.may_write:
            forge.ask("permission", author, calls.permission(forge.watch.consent.pull_request, author))
            return None
        if not sight.may_write[author]:
            forge.emit(events.CommentsPassedOver(author, tuple(c.id for c in comments if c.author == author)))
    return signals.new_comments(forge.state, seen)


def _fetched(forge: Forge, sight: Sight, branch: str) -> Fetched | None:
    """None while it is being fetched."""
    watch = forge.watch
    assert watch.offered is not None
    if branch not in sight.branches:
        since = watch.pushed if branch == watch.branch else None
        forge.operate("fetch", branch, FetchBranch(watch.consent.remote, branch, watch.offered, since))
    return sight.branches.get(branch)


def _own_branch(forge: Forge, sight: Sight) -> Fetched | None:
    """None too when a person has taken the branch over."""
    found, branch = _fetched(forge, sight, forge.watch.branch), forge.watch.branch
    if found is not None and found.was_rewritten:
        forge.end("gave_up", f"Someone has rewritten {branch} on the remote, and segue leaves it as it is.")
        return None
    return found


def _deliver(forge: Forge, seen: Seen, sight: Sight, comments: list[Comment]) -> None:
    """Comments on the present head get their round first, since the push would make them stale."""
    watch = forge.watch
    assert watch.offered is not None
    if (own := _own_branch(forge, sight)) is None:
        return
    if own.relation in ("same", "ahead"):
        forge.emit(events.CommitPushed(watch.offered))
        forge.look()
    elif comments and own.tip == seen.view.head and watch.rounds < watch.consent.rounds:
        _begin_round(forge, seen, sight, own, comments, [], None)
    elif own.relation == "behind":
        forge.operate(
            "push", watch.offered, Push(watch.consent.remote, watch.branch, watch.offered, force=False)
        )
    else:
        _begin_round(forge, seen, sight, own, [], [], None)


def _judge(forge: Forge, seen: Seen, sight: Sight, comments: list[Comment]) -> None:
    view, now_ms = seen.view, forge.decision.now_ms
    failures = signals.new_failures(forge.state, seen)
    has_work = comments or view.merge == "conflicts" or (failures and signals.failures_are_due(seen, now_ms))
    failed_jobs = signals.jobs_that(seen, "failed")
    if not has_work and signals.ci_is_under_way(seen, now_ms):
        forge.wait("CI")
    elif not has_work and not failed_jobs and (awaited := _awaited_of_people(forge, seen)):
        forge.wait(awaited, for_person=True)
    elif (own := _own_branch(forge, sight)) is None:
        return
    elif own.tip != view.head:
        forge.wait("the forge to show the latest push")
    elif has_work:
        _prepare_round(forge, seen, sight, own, comments, failures)
    elif failed_jobs:
        forge.end(
            "gave_up", f"CI still fails ({_names(failed_jobs)}), and the follow-up gave nothing to push."
        )
    elif view.merge == "unknown":
        forge.wait("the forge to say whether it can be merged")
    else:
        forge.end("green")


def _awaited_of_people(forge: Forge, seen: Seen) -> str | None:
    if stopped := signals.jobs_that(seen, "stopped"):
        return f"someone to approve or run again: {_names(stopped)}"
    if signals.open_threads(forge.state, seen):
        return "a reviewer to resolve their comments"
    return "a review" if seen.view.awaits_review else None


def _prepare_round(
    forge: Forge, seen: Seen, sight: Sight, own: Fetched, comments: list[Comment], failures: list[CiJob]
) -> None:
    view, base = seen.view, None
    if view.merge == "conflicts":
        if (found := _fetched(forge, sight, view.base_branch)) is None:
            return
        base = None if found.relation in ("same", "behind") else Source(found.tip, view.base_branch)
    for job in failures[:_LOGS_MAX]:
        if job.log is not None and job.log not in sight.logs:
            forge.ask("log", str(job.log), calls.log(forge.watch.consent.pull_request, job.log))
            return
    if comments or failures or base:
        _begin_round(forge, seen, sight, own, comments, failures, base)
    else:
        forge.wait("the forge to see that the conflict is resolved")


def _begin_round(
    forge: Forge,
    seen: Seen,
    sight: Sight,
    own: Fetched,
    comments: list[Comment],
    failures: list[CiJob],
    base: Source | None,
) -> None:
    """What people have pushed comes first, so that the follow-ups start from it."""
    watch, head = forge.watch, seen.view.head
    theirs = None if own.relation in ("same", "behind") else Source(own.tip, watch.branch)
    merges = tuple(filter(None, (theirs, base)))
    causes = (
        theirs and "commits that others pushed",
        base and f"a conflict with {base.branch}",
        failures and f"failing CI ({_names(failures)})",
        comments and f"comments by {first_few(list(dict.fromkeys(c.author for c in comments)), _NAMED_MAX)}",
    )
    reason = ", ".join(cause for cause in causes if isinstance(cause, str))
    if failed := next((each for each in merges if MERGE_PREFIX + each.commit in watch.merges), None):
        forge.end("gave_up", f"{failed.branch} at {failed.commit[:10]} could not be merged into the work.")
    elif watch.rounds >= watch.consent.rounds:
        forge.end("gave_up", f"No round of the {watch.consent.rounds} is left for {reason}.")
    else:
        keys = (
            *(MERGE_PREFIX + each.commit for each in merges),
            *(signals.key_of(job, head) for job in failures),
            *(each.id for each in comments),
        )
        earlier = [each for each in seen.view.comments if each.id in forge.state.answered]
        work = (*requests.for_failures(failures, sight.logs), *requests.for_comments(comments, earlier))
        forge.emit(events.RoundBegun(keys, reason))
        forge.decision.send(COORDINATOR, messages.Round(merges, work))
        forge.wait("the work that is under way")


def _names(jobs: list[CiJob]) -> str:
    return first_few([job.name for job in jobs], _NAMED_MAX)
