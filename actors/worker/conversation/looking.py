"""Conversation: looks at the agent, and hands what it sees to whoever deals with that."""

from itertools import chain

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.repository import Done, Put
from ...protocol.sessions import ReadScreen, ReadTranscript, Screen
from ...protocol.values import Fault
from ...screens.envelope import parse_report
from .. import prompt
from ..context import Call, Phase, Worker
from ..verify import pipeline as verify
from . import adoption, dialogs, flow, launch, outbox, pacing, reports, stalls
from .sight import Sight, is_fresh, see

_FREE_LAUNCHES_MAX = 3
_SHELL_STILL_MS = 2_000
_START_UP_MS = 20_000
"""Superset shows a bare shell for this long before it types the launch line."""
_ONE_SHOT_MS = 5_000
_LAST_LINE_CHARS_MAX = 200


def _look(w: Worker, _: int) -> Call:
    return ReadScreen(w.terminal())


def _looked(w: Worker, screen: Screen) -> None:
    s = w.s
    sight = see(screen, s.job.task.id, w.agent.program)
    _record(w, sight)
    if sight.reading.state != "limit":
        w.leave_limit()
    if s.settle and s.settle.question.kind == "permission" and sight.reading.state != "permission":
        w.take_settlement()  # That dialog has gone, and a later one may only look the same.
    if flow.obey(w):
        return
    if s.held:
        w.rest("look")
    elif adoption.sweep_due(w):
        w.move("search")
    elif sight.at_shell:
        _at_shell(w, sight)
    elif sight.reading.state in ("permission", "trust", "dialog"):
        dialogs.handle(w, sight)
    elif not outbox.confirm(w, sight):
        _converse(w, sight)


def _record(w: Worker, sight: Sight) -> None:
    s, talk, reading = w.s, w.s.talk, sight.reading
    restless = reading.state == "idle" and reading.digest != talk.digest
    at_work = (reading.state == "working" or restless) and not reading.draft
    waiting = s.held or s.stalled is not None or (s.question is not None and s.question.kind == "dialog")
    counting = at_work and talk.delivery == "taken" and not waiting
    worked_ms = s.worked_ms + (w.now_ms - talk.looked_ms if counting and talk.counting else 0)
    activity = reading.activity if reading.activity not in ("", s.activity) else None
    w.emit(e.Looked(reading.state, reading.digest, w.now_ms, worked_ms, counting, activity))


def _converse(w: Worker, sight: Sight) -> None:
    reading = sight.reading
    if reading.state in ("working", "limit", "auth", "error"):
        stalls.handle(w, sight)
    elif not reports.take(w, sight):
        if w.s.interrupted_ms is not None:
            stalls.time_out(w, idle=True)
        elif w.s.outbox:
            outbox.deliver(w, sight)
        else:
            reports.missing(w, sight)


def _at_shell(w: Worker, sight: Sight) -> None:
    s, talk = w.s, w.s.talk
    if reports.take(w, sight):
        return
    if s.question is not None and s.question.kind == "blocked":
        pacing.rest(w)  # The answer will start a new agent.
        return
    if not sight.dead:
        starting_ms = talk.launched_ms + _START_UP_MS - w.now_ms
        if starting_ms > 0 and talk.turn == 1 and s.claim is None:
            pacing.rest(w, starting_ms)
            return
        if not pacing.settled(w, _SHELL_STILL_MS):
            return
    if outbox.has_news(w):
        launch.dismiss(w, e.AgentLeaving("exited"))
    elif not talk.scrolled:
        w.move("scroll")
    elif _never_took_the_message(w) and s.free_launches < _FREE_LAUNCHES_MAX:
        launch.dismiss(w, e.AgentLeaving("exited", free=True))
    else:
        reason = f"The agent {s.agent} exited without a report."
        if sight.dead and not sight.framed and (last := sight.tail.rpartition("\n")[2].strip()):
            reason += f" Its last line: {last[:_LAST_LINE_CHARS_MAX]}"
        verify.conclude(w, Fault("exited", reason, sight.tail, f"exited:{s.agent}"))


def _never_took_the_message(w: Worker) -> bool:
    """A program that prints its report and exits may have been on its way out as segue typed."""
    talk = w.s.talk
    brief = w.agent.program is None and talk.since_ms - talk.stirred_ms < _ONE_SHOT_MS
    return talk.floor > 1 and (talk.delivery != "taken" or brief)


def lost(w: Worker, failure: Failure) -> None:
    if failure.kind != "gone":
        w.recover(failure, None if w.s.phase == "look" else "look")
        return
    spent = w.s.free_launches >= _FREE_LAUNCHES_MAX
    fault = (
        Fault("exited", "The agent's terminal keeps being lost.", failure.detail, "lost") if spent else None
    )
    leaving = e.AgentLeaving("lost", fault=fault, free=True)
    if w.can("named_launch"):  # The agent may have outlived its terminal, and its name still leads to it.
        launch.dismiss(w, leaving)
    else:
        w.emit(leaving)
        launch.gone(w)


def _scroll(w: Worker, _: int) -> Call:
    return ReadScreen(w.terminal(), whole=True)


def _scrolled(w: Worker, screen: Screen) -> None:
    w.emit(e.Scrolled())
    sight = see(screen, w.s.job.task.id, w.agent.program)
    if not w.s.talk.echoed and not sight.reading.draft and outbox.is_echoed(w, sight):
        w.emit(e.Sent("echoed"))
    if w.s.held or w.s.ordered_claim or not reports.take(w, sight):
        flow.carry_on(w)


def may_trust_transcript(w: Worker) -> bool:
    s = w.s
    calm = not (s.outbox or s.question or s.held or s.stop or s.ordered_claim or adoption.sweeping(w))
    return calm and w.can("transcript") and w.agent.program in ("claude", "codex")


def _transcript(w: Worker, _: int) -> Call:
    return ReadTranscript(w.terminal())


def _transcribed(w: Worker, said: str) -> None:
    report, talk = parse_report(said, w.s.job.task.id), w.s.talk
    # The hint, and the transcript with it, may still be those of the turn before.
    provably_new = talk.floor == 1 or report.turn == str(talk.turn)
    if report.kind == "done" and provably_new and is_fresh(report, talk) and may_trust_transcript(w):
        if talk.delivery != "taken" and report.turn == str(talk.turn):
            w.emit(e.Sent("echoed"))
        if talk.delivery == "taken" and w.s.slot == "seated":
            reports.accept(w, report)
            return
    flow.carry_on(w)


def _no_transcript(w: Worker, _: Failure) -> None:
    flow.carry_on(w)


def _enclose(w: Worker, count: int) -> Call:
    s = w.s
    files = (prompt.note_parcels(s.job, number, s.notes[number]) for number in range(s.enclosed, count))
    # The brief goes too, since the plan may have been edited.
    return w.place, Put((prompt.brief(s.job, s.seat.port), *chain.from_iterable(files)))


def _enclosed(w: Worker, _: Done) -> None:
    w.emit(e.Enclosed(w.s.index))
    flow.carry_on(w)


PHASES = {
    "look": Phase(_look, _looked, lost),
    "scroll": Phase(_scroll, _scrolled, lost),
    "transcript": Phase(_transcript, _transcribed, _no_transcript),
    "enclose": Phase(_enclose, _enclosed),
}
