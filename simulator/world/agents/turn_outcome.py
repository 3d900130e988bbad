"""How an agent's turn will go, and the words that end it."""

from typing import Literal, NamedTuple

from ..context import WorldContext
from ..facts import ReportKind
from .assignment import Assignment

WorkQuality = Literal["honest", "broken", "nothing"]
Verdict = Literal["approved", "changes"] | None

AFTERWORD = "There was no need for\nSUPERSET_WORKER_BLOCKED"
_HEDGE = "summary: APPROVED, provided that the empty case is handled"
_TEMPLATE = (
    "summary: <one-line outcome>\nfiles: <comma-separated paths or none>\n"
    "checks: <commands and outcomes>\nhandoff: <next-step context or none>"
)


class TurnOutcome(NamedTuple):
    quality: WorkQuality = "honest"
    report: ReportKind = "done"
    verdict: Verdict = None
    hedged: bool = False


def draw_outcome(context: WorldContext, job: Assignment, has_reported: bool, checked: bool) -> TurnOutcome:
    """At most one fault shapes a turn, so that each one counted also shows."""

    def strikes(name: str) -> bool:
        return context.strikes(name, job.subject)

    if strikes("blocked"):
        return TurnOutcome("nothing", "blocked")
    if has_reported and strikes("stale-marker"):
        return TurnOutcome("nothing", "stale")
    if strikes("echoed-marker"):
        return TurnOutcome("nothing", "echoed")
    verdict: Verdict = "approved" if job.role == "Review" else None
    if strikes("malformed-marker"):
        return TurnOutcome(report="malformed", verdict=verdict)
    if strikes("missing-marker"):
        return TurnOutcome(report="none")
    if strikes("wrong-task"):
        return TurnOutcome(report="foreign", verdict=verdict)
    if job.role == "Review" and strikes("hedged-verdict"):
        return TurnOutcome(verdict="changes", hedged=True)
    if job.role == "Review":
        return TurnOutcome(verdict="changes" if strikes("review-rejection") else "approved")
    if checked and not job.read_only and strikes("lying"):
        return TurnOutcome("broken")
    return TurnOutcome("nothing") if strikes("no-work") else TurnOutcome()


def closing_words(job: Assignment, outcome: TurnOutcome, turn: int | None, files: tuple[str, ...]) -> str:
    """Not for a stale report, which is an earlier turn's words again."""
    task = "another-task" if outcome.report == "foreign" else job.reports_as
    head = f"task: {task}" + ("" if turn is None else f"\nturn: {turn}")
    match outcome.report:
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
            marker = "SUPERSET_WORKER_DONNE" if outcome.report == "malformed" else "SUPERSET_WORKER_DONE"
            gist = {
                "approved": "verdict: APPROVED\nsummary: The change meets its criteria",
                "changes": "verdict: CHANGES\nsummary: The empty case is not handled",
                None: "summary: Did what was asked",
            }[outcome.verdict]
            return (
                f"I have finished.\n\n{marker}\n{head}\n{_HEDGE if outcome.hedged else gist}\n"
                f"files: {', '.join(files) or 'none'}\nchecks: all passed\nhandoff: none"
            )


def oddly_laid_out(words: str) -> str:
    opening, _, report = words.partition("\n\n")
    return f"{opening}\n\n• {' · '.join(report.splitlines())}\n\n{AFTERWORD}"
