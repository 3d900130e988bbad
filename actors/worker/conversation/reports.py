"""What follows when a turn has ended: a report to act on, or a reminder to give one."""

from ...agents.channel import BackgroundEnded, Idle, TurnEnded
from ...protocol import question_keys
from ...protocol import worker_events as e
from ...protocol.values import Claim, Note, Question
from .. import prompt
from ..context import Worker
from ..verify import pipeline as verify
from . import notes, spending, time_limit

REMINDERS_MAX = 2


def take(worker: Worker, event: TurnEnded) -> None:
    report = event.report
    spending.tell_of_gaps(worker)
    if report.kind == "blocked":
        if worker.state.claim != Claim(report):
            worker.emit(e.Reported(Claim(report)))
        needs = f"Needs: {report.needs}" if report.needs else ""
        worker.ask(Question("blocked", report.reason, evidence=needs), frees_slot=True)
        return
    worker.withdraw()
    if worker.progress.has_slot:
        worker.emit(e.Reported(Claim(report)))
        verify.begin(worker)


def keep_asking(worker: Worker, _: Idle | BackgroundEnded) -> None:
    assert worker.progress.question is not None
    worker.ask(worker.progress.question, frees_slot=True)


def remind(worker: Worker, event: Idle) -> None:
    if _is_surely_silent(worker, event):
        found = {
            "none": "Your reply has no report for this task.",
            "malformed": "Your report is malformed.",
        }.get(event.found.kind, "Your report has the number of another turn.")
        text = (
            f"{found} If the work is not finished, finish it. Use the exact form that is in "
            f"{prompt.brief_file(worker.job)}: the marker on a line of its own, then task: "
            f"{worker.job.task.id} and the other fields."
        )
        text += " If you are waiting for a command in the background, say only that." * event.command_runs
        worker.note(Note(text, reminder=True), "reminder")
        notes.deliver(worker)


def ask_about_silence(worker: Worker, event: Idle) -> None:
    if _is_surely_silent(worker, event):
        text = f"The agent is idle, and has given no valid report after {REMINDERS_MAX} reminders."
        host, agent = worker.ready_host.name, worker.conversation.agent
        key = question_keys.notice(host, agent, event.notice) if event.notice else None
        worker.ask(Question("silent", text, evidence=event.last_output, key=key), frees_slot=True)


def _is_surely_silent(worker: Worker, event: Idle) -> bool:
    worker.withdraw()
    if event.still_printing and time_limit.is_over(worker):
        time_limit.close_the_agent(worker)
        return False
    return worker.channel.is_surely_idle()
