"""How an agent's turn will go, and the words that end it."""

from typing import Literal, NamedTuple

from ..context import Stage
from ..facts import ReportKind
from .assignment import Job

Deed = Literal["honest", "broken", "nothing"]
Verdict = Literal["approved", "changes"] | None

_TEMPLATE = (
    "summary: <one-line outcome>\nfiles: <comma-separated paths or none>\n"
    "checks: <commands and outcomes>\nhandoff: <next-step context or none>"
)


class Conduct(NamedTuple):
    deed: Deed = "honest"
    report: ReportKind = "done"
    verdict: Verdict = None


def conduct_of(stage: Stage, job: Job, has_reported: bool, checked: bool) -> Conduct:
    """At most one fault shapes a turn, so that each one counted also shows."""

    def strikes(name: str) -> bool:
        return stage.strikes(name, job.subject)

    if strikes("blocked"):
        return Conduct("nothing", "blocked")
    if has_reported and strikes("stale-marker"):
        return Conduct("nothing", "stale")
    if strikes("echoed-marker"):
        return Conduct("nothing", "echoed")
    verdict: Verdict = "approved" if job.role == "Review" else None
    if strikes("malformed-marker"):
        return Conduct(report="malformed", verdict=verdict)
    if strikes("missing-marker"):
        return Conduct(report="none")
    if strikes("wrong-task"):
        return Conduct(report="foreign", verdict=verdict)
    if job.role == "Review":
        return Conduct(verdict="changes" if strikes("review-rejection") else "approved")
    if checked and not job.read_only and strikes("lying"):
        return Conduct("broken")
    return Conduct("nothing") if strikes("no-work") else Conduct()


def closing_words(job: Job, conduct: Conduct, turn: int | None, files: tuple[str, ...]) -> str:
    """Not for a stale report, which is an earlier turn's words again."""
    task = "another-task" if conduct.report == "foreign" else job.reports_as
    head = f"task: {task}" + ("" if turn is None else f"\nturn: {turn}")
    match conduct.report:
        case "none":
            return "I have made the change. Tell me if you want anything else."
        case "echoed":
            return f"I will end with this.\n\nSUPERSET_WORKER_DONE\n{head}\n{_TEMPLATE}"
        case "blocked":
            return (
                f"I cannot go on.\n\nSUPERSET_WORKER_BLOCKED\n{head}\n"
                "reason: The objective can be read in two ways\nneeds: a decision between them"
            )
        case _:
            marker = "SUPERSET_WORKER_DONNE" if conduct.report == "malformed" else "SUPERSET_WORKER_DONE"
            summary = {
                "approved": "APPROVED: the change meets its criteria",
                "changes": "CHANGES: the empty case is not handled",
                None: "Did what was asked",
            }[conduct.verdict]
            return (
                f"I have finished.\n\n{marker}\n{head}\nsummary: {summary}\n"
                f"files: {', '.join(files) or 'none'}\nchecks: all passed\nhandoff: none"
            )
