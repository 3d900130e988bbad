"""What follows when a turn has ended: a report to act on, or none to be found."""

from ...protocol import worker_events as e
from ...protocol.values import Claim, Note, Question
from ...screens.reading import Report
from ..context import Worker
from ..verify import pipeline as verify
from . import outbox, pacing, stalls
from .sight import Sight, is_fresh

REMINDERS_MAX = 2
_PLAIN_REPORT_STILL_MS = 400
"""Plain output has no sign that a turn has ended, other than that it stops."""
_RESTLESS_MS = 5_000
"""A program that prints on after its report, such as a heartbeat, has finished all the same."""
_IDLE_STILL_MS = 3_000


def take(w: Worker, sight: Sight) -> bool:
    """True when there is a report, and it has been dealt with."""
    s, reading = w.s, sight.reading
    report = reading.report
    if reading.state != report.kind or not is_fresh(report, s.talk) or outbox.has_news(w):
        return False
    streaming = not (sight.framed or sight.at_shell or sight.awaits_input) and s.phase == "look"
    if (
        streaming
        and w.now_ms - s.talk.since_ms < _RESTLESS_MS
        and not pacing.settled(w, _PLAIN_REPORT_STILL_MS)
    ):
        return True
    if report.kind == "blocked":
        if s.claim != Claim(report):
            w.emit(e.Reported(Claim(report)))
        needs = f"Needs: {report.needs}" if report.needs else ""
        w.ask(Question("blocked", report.reason, evidence=needs), frees_slot=True)
        pacing.rest(w)
        return True
    w.withdraw()
    if s.slot == "seated":
        accept(w, report)
    else:
        pacing.rest(w)
    return True


def accept(w: Worker, report: Report) -> None:
    w.emit(e.Reported(Claim(report)))
    verify.begin(w)


def missing(w: Worker, sight: Sight) -> None:
    s = w.s
    if s.question is not None and s.question.kind in ("blocked", "silent"):
        w.ask(s.question, frees_slot=True)
        pacing.rest(w)
        return
    w.withdraw()
    if s.talk.counting and s.worked_ms >= s.job.task.timeout_ms and s.talk.since_ms < w.now_ms:
        stalls.time_out(w, idle=False)  # It is idle, but prints on and on.
        return
    if not pacing.settled(w, _IDLE_STILL_MS):
        return
    if not s.talk.scrolled:
        w.move("scroll")
    elif s.nudges < REMINDERS_MAX:
        w.note(Note(_reminder(w, sight.reading.report), reminder=True), "reminder")
        outbox.deliver(w, sight)
    else:
        text = f"The agent is idle, and has given no valid report after {REMINDERS_MAX} reminders."
        w.ask(Question("silent", text, evidence=sight.tail), frees_slot=True)
        pacing.rest(w)


def _reminder(w: Worker, report: Report) -> str:
    found = {
        "none": "Your reply has no report for this task.",
        "malformed": "Your report is malformed.",
    }.get(report.kind, "Your report has the number of another turn.")
    return (
        f"{found} If the work is not finished, finish it. Use the exact form that your first message gave: "
        f"the marker on a line of its own, then task: {w.s.job.task.id} and the other fields."
    )
