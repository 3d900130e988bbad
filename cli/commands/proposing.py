"""The `--pr` part of `segue integrate`: says what would be published, asks, and does it."""

from ...actors.engine.summary import Integration, RunSummary
from ...actors.operations.report.proposal import proposal_of
from ...actors.operations.report.pull_request import PullRequest
from ...actors.operations.run.steering import steer
from ...actors.store.folder import RunFolder
from ...actors.store.trace_file import TraceReader
from ..exits import NEEDS_PERSON, exit_code
from ..output import consent, harmless, notice
from ..views.pull_request import body_of, title_of
from ..views.status.warnings import kinds_in_brief
from ..views.text import counted


def propose(
    request: PullRequest,
    folder: RunFolder,
    summary: RunSummary,
    title: str | None,
    rounds: int | None,
    yes: bool,
) -> str | None:
    """Gives the pull request's URL. With `rounds`, the run follows it from then on."""
    landing = summary.integration
    if exit_code(summary.state) == NEEDS_PERSON or not (landing and landing.branch and landing.commit):
        why = "the run has not ended" if exit_code(summary.state) == NEEDS_PERSON else "nothing was merged"
        notice(f"No pull request is opened, since {why}.")
        return None
    if any(each.branch == landing.branch and each.state == "moved" for each in summary.stale_branches):
        notice(f"{landing.branch} has moved. Only its verified commit, {landing.commit[:12]}, is proposed.")
    url, pushed = request.done.url, (request.done.commit, summary.following and summary.following.pushed)
    if url is not None and landing.commit in pushed and rounds is None:
        return url
    _point_out(request, summary, landing)
    source = "" if landing.host == "local" else f" from host {landing.host}"
    opening = f"open a pull request against {request.base or 'its default branch'} that describes the work"
    question = (
        f"Push {landing.branch}{source} to {request.remote}, and {f'update {url}' if url else opening}?"
    )
    if rounds is not None:
        question += (
            f" segue will follow it and push again without asking, for up to {counted(rounds, 'round')}: "
            "agents answer failing CI, conflicts, and comments by people with write access. "
            "It never forces and never merges."
        )
        if not landing.checks:
            question += (
                " The plan has no [integrate] checks, so nothing checks their work before it is pushed."
            )
    if not consent(question, yes):
        notice("Nothing was pushed.")
        return None
    if url is None or rounds is None:  # Otherwise the run pushes, on top of what others have.
        ledger = TraceReader(folder.trace).fold()
        proposal = proposal_of(ledger, summary)
        request.push(ledger, landing.branch, landing.commit)
        url = request.open(landing.branch, harmless(title or title_of(proposal)), body_of(proposal))
    if rounds is not None:
        steer(folder, request.consent_to_follow(rounds))
    return url


def _point_out(request: PullRequest, summary: RunSummary, landing: Integration) -> None:
    if missing := [task.id for task in summary.tasks if not task.commit or task.id in landing.left_out]:
        notice(f"The branch lacks {counted(len(missing), 'task')}: {', '.join(missing)}.")
    if unpushed := request.unpushed_commits(landing.onto):
        notice(f"It also holds {counted(unpushed, 'commit')} of yours that {request.remote} does not have.")
    if summary.warnings:
        notice(
            f"The run has {kinds_in_brief(summary.warnings)}. The pull request gives those about the work."
        )
