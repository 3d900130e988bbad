"""Reads the terminal, and turns what it shows into one event, or into none while it leaves doubt."""

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import ReadScreen, ReadTranscript, Screen
from ...protocol.values import Question
from ..channel import (
    AwaitsCommand,
    BackgroundEnded,
    Erred,
    Exited,
    Idle,
    Limited,
    LoggedOut,
    OutOfContext,
    TurnEnded,
    Working,
)
from ..envelope import parse_report
from ..programs import PROGRAMS
from . import adoption, dialogs, messages, pacing, resuming
from .context import TerminalStep
from .observation import Observation, is_fresh, observe
from .screen.notices import is_out_of_context, is_unknown
from .screen.resets import reset_at

_PLAIN_REPORT_STILL_MS = 400
"""Plain output has no sign that a turn has ended, other than that it stops."""
_PRINTS_ON_MS = 5_000
"""A program that prints on after its report, such as a heartbeat, has finished all the same."""
_RECORD_LAG_MS, _RECORD_POLL_MS = 4_000, 400
"""A program draws its last words before it records their cost, and a finished job reads no more."""
_IDLE_STILL_MS = 3_000
_COMMAND_STILL_MS = 45_000
"""An agent may wait for a command without saying so in words that segue knows."""
_SHELL_STILL_MS = 2_000
_START_UP_MS = 20_000
"""Superset shows a bare shell for this long before it types the launch line."""
_ONE_SHOT_MS = 5_000
_TURNED_AWAY_MS = 60_000
"""A program that exits this soon may have been refused by its service."""
_UNKNOWN_SCREEN_MS = 2 * 60_000
_SUSPECT_MS = 10 * 60_000
_RETRYING_PATIENCE_MS = 30 * 60_000


def _look(step: TerminalStep, _: int) -> Call:
    return ReadScreen(step.terminal())


def _observe(step: TerminalStep, screen: Screen) -> None:
    """An agent that was taken over may go on naming an earlier task. The turn tells old from new."""
    session, program = step.session, step.owner.agent.program
    step.observed = observe(screen, step.owner.job.task.id, program, step.may_suggest)
    for task in reversed(session.earlier_tasks):
        if _worth(step, step.observed) < _worth(
            step, seen := observe(screen, task, program, step.may_suggest)
        ):
            step.observed = seen


def _worth(step: TerminalStep, seen: Observation) -> tuple[bool, bool]:
    return is_fresh(seen.reading.report, step.session.turn), seen.reading.report.kind != "none"


def _looked(step: TerminalStep, screen: Screen) -> None:
    _observe(step, screen)
    _record(step)
    resuming.learn_id(step, screen.session, step.observed.hooked.session)
    state = step.observed.reading.state
    if step.owner.obey_orders(limited=state == "limit", asks_permission=state == "permission"):
        return
    if adoption.search_is_due(step):
        step.owner.move("search")
    elif resuming.is_loading(step):
        pass
    elif step.observed.at_shell:
        (_stopped if state == "limit" else _at_shell)(step)
    elif state in ("permission", "trust", "dialog"):
        dialogs.shown(step)
    elif messages.is_unconfirmed(step):
        pass
    elif state == "working" or messages.was_put_back(step):
        _working(step)
    elif state in ("limit", "auth", "error"):
        _stopped(step)
    elif not _take_report(step):
        _without_report(step)


def _without_report(step: TerminalStep) -> None:
    reading, look = step.observed.reading, step.session.look
    if reading.background == "awaited command":
        pacing.tell(step, AwaitsCommand(step.now_ms - max(look.changed_ms, step.session.last_input_ms)))
    elif reading.background or not look.had_background or step.owner.situation.has_messages:
        prints = look.counting and look.since_ms < step.now_ms
        pacing.tell(
            step,
            Idle(
                reading.report,
                step.observed.tail,
                prints,
                bool(reading.background),
                notice=step.observed.last_notice,
            ),
        )
    elif (left_ms := look.since_ms + _IDLE_STILL_MS - step.now_ms) > 0:
        pacing.rest(step, left_ms)  # Some programs wake by themselves.
    elif is_surely_idle(step):
        pacing.tell(step, BackgroundEnded())


def _record(step: TerminalStep) -> None:
    job, look, reading = step.owner.situation, step.session.look, step.observed.reading
    state = "working" if reading.background == "awaited command" else reading.state
    prints_on = state == "idle" and reading.digest != look.digest
    at_work = (state == "working" or prints_on) and not reading.draft
    counting = at_work and step.session.turn.delivery == "taken" and job.clock_runs
    worked_ms = job.worked_ms + (step.now_ms - look.at_ms if counting and look.counting else 0)
    activity = reading.activity if reading.activity not in ("", job.activity) else None
    step.emit(
        e.Looked(state, reading.digest, step.now_ms, worked_ms, counting, activity, bool(reading.background))
    )


def _working(step: TerminalStep) -> None:
    owner, look = step.owner, step.session.look
    if step.observed.reading.draft and not messages.was_put_back(step):
        messages.await_draft(step)
    elif _shows_the_unknown(step):
        text = f"The agent {owner.agent_name} stands still at a screen that segue does not know."
        owner.ask(Question("dialog", text, step.observed.tail, "Attach, and see what it waits for."))
        pacing.rest(step)
    elif not owner.tell(Working()):
        silent_ms = step.now_ms - look.changed_ms
        if not look.suspected and silent_ms >= min(_SUSPECT_MS, owner.job.task.timeout_ms // 2):
            step.emit(e.Suspected())
        pacing.rest(step, adoption.search_gap_ms(step))


def _shows_the_unknown(step: TerminalStep) -> bool:
    """A built-in program at work shows its input box, unless a command of the user's own starts it."""
    agent = step.owner.agent
    framed_as_a_rule = agent.program is not None and agent.config is not None and not agent.config.command
    still_ms = step.now_ms - step.session.look.changed_ms
    return framed_as_a_rule and not step.observed.framed and still_ms >= _UNKNOWN_SCREEN_MS


def _stopped(step: TerminalStep) -> None:
    """By a usage limit, a login or an error."""
    owner, session, reading = step.owner, step.session, step.observed.reading
    if reading.state == "auth":
        program = owner.agent.program
        pacing.tell(step, LoggedOut(reading.notice, PROGRAMS[program].login if program else "log it in"))
    elif is_out_of_context(reading.notice):
        pacing.tell(step, OutOfContext(reading.notice, step.observed.tail))
    elif reading.retrying and step.now_ms - session.look.since_ms < _RETRYING_PATIENCE_MS:
        pacing.rest(step)
    elif reading.state == "limit":
        limited = Limited(
            reset_at(
                reading.notice, owner.wall_ms, owner.environment.utc_offset_ms, session.turn.began_wall_ms
            ),
            resumes_itself="automatically" in reading.notice or reading.retrying,
            needs_restart=reading.dialog is not None or reading.retrying or step.observed.at_shell,
            last_output=step.observed.tail,
        )
        pacing.tell(step, limited)
    else:
        still_ms = step.now_ms - session.look.changed_ms
        pacing.tell(step, Erred(reading.notice, reading.retrying, still_ms, is_unknown(reading.notice)))


def _take_report(step: TerminalStep) -> bool:
    """True when the screen holds a report that answers the latest message, and that has been dealt with."""
    seen, session = step.observed, step.session
    report = seen.reading.report
    if (
        seen.reading.state != report.kind
        or not is_fresh(report, session.turn)
        or step.owner.situation.has_news
    ):
        return False
    streaming = not (seen.framed or seen.at_shell or seen.awaits_input) and step.owner.phase == "look"
    may_go_on = streaming and step.now_ms - session.look.since_ms < _PRINTS_ON_MS
    if step.record_is_behind and step.now_ms - session.look.since_ms < _RECORD_LAG_MS:
        pacing.rest(step, _RECORD_POLL_MS)
    elif not may_go_on or pacing.settled(step, _PLAIN_REPORT_STILL_MS):
        pacing.tell(step, TurnEnded(report))
    return True


def is_surely_idle(step: TerminalStep) -> bool:
    still_ms = _COMMAND_STILL_MS if step.observed.reading.background else _IDLE_STILL_MS
    return pacing.settled(step, still_ms) and _has_read_the_scrollback(step)


def _has_read_the_scrollback(step: TerminalStep) -> bool:
    """If not, reads it: a report may have scrolled away."""
    if not step.session.look.scrollback_read:
        step.owner.move("scroll")
    return step.session.look.scrollback_read


def _at_shell(step: TerminalStep) -> None:
    if _take_report(step):
        return
    job, seen = step.owner.situation, step.observed
    if job.blocked or (
        (seen.dead or _shell_has_settled(step)) and (job.has_news or _has_read_the_scrollback(step))
    ):
        last_line = seen.tail.rpartition("\n")[2].strip() if seen.dead and not seen.framed else ""
        at_once = step.session.look.since_ms - step.session.last_input_ms < _TURNED_AWAY_MS
        notice = seen.last_notice if at_once else ""
        pacing.tell(step, Exited(last_line, seen.tail, _missed_the_message(step), notice=notice))


def _shell_has_settled(step: TerminalStep) -> bool:
    """If not, looks again when it would have."""
    starting_ms = step.session.launched_ms + _START_UP_MS - step.now_ms
    if starting_ms > 0 and step.session.turn.number == 1 and not step.owner.situation.has_reported:
        pacing.rest(step, starting_ms)
        return False
    return pacing.settled(step, _SHELL_STILL_MS)


def _missed_the_message(step: TerminalStep) -> bool:
    """A program that prints its report and exits may have been on its way out as segue typed."""
    session = step.session
    brief = step.owner.agent.program is None and session.look.since_ms - session.last_input_ms < _ONE_SHOT_MS
    return session.turn.oldest_valid > 1 and (session.turn.delivery != "taken" or brief)


def _read_failed(step: TerminalStep, failure: Failure) -> None:
    if failure.kind == "gone":
        resuming.lost(step, failure.detail)
    else:
        step.owner.recover(failure, None if step.owner.phase == "look" else "look")


def _scroll(step: TerminalStep, _: int) -> Call:
    return ReadScreen(step.terminal(), whole=True)


def _scrolled(step: TerminalStep, screen: Screen) -> None:
    step.emit(e.Scrolled())
    _observe(step, screen)
    if not step.session.turn.echoed and not step.observed.reading.draft and messages.is_echoed(step):
        step.emit(e.Sent("echoed"))
    job = step.owner.situation
    if job.held or job.has_orders or not _take_report(step):
        step.poll()


def hinted(step: TerminalStep, word: str) -> None:
    owner, session = step.owner, step.session
    step.emit(e.Hinted(word, step.now_ms))
    if owner.phase != "look" or not owner.is_resting or owner.situation.held:
        return
    if word == "idle" and _may_trust_the_transcript(step):
        owner.move("glance")
    elif word == "working" and session.look.state == "working" and session.turn.delivery == "taken":
        pacing.rest(step, adoption.search_gap_ms(step))
    else:
        owner.call_again()


def _may_trust_the_transcript(step: TerminalStep) -> bool:
    job = step.owner.situation
    calm = not (job.has_messages or job.has_question or job.held or job.has_orders)
    program = step.owner.agent.program
    exact = step.can("transcript") and program in PROGRAMS and PROGRAMS[program].has_transcript
    return calm and exact and adoption.search_gap_ms(step) is None


def _glanced(step: TerminalStep, screen: Screen) -> None:
    """A transcript has the exact words, but only the screen shows that a subagent is still at work."""
    _observe(step, screen)
    reading = step.observed.reading
    ends_in_report = reading.state in ("done", "idle") and reading.report.kind != "none"
    if ends_in_report and _may_trust_the_transcript(step):
        step.owner.move("transcript")
    else:
        _looked(step, screen)


def _transcript(step: TerminalStep, _: int) -> Call:
    return ReadTranscript(step.terminal())


def _transcribed(step: TerminalStep, said: str) -> None:
    report, turn = parse_report(said, step.owner.job.task.id), step.session.turn
    numbered = report.turn == str(turn.number)
    # The hint, and the transcript with it, may still be those of the turn before.
    provably_new = turn.oldest_valid == 1 or numbered
    if report.kind == "done" and provably_new and is_fresh(report, turn) and _may_trust_the_transcript(step):
        if turn.delivery != "taken" and numbered:
            step.emit(e.Sent("echoed"))
        if turn.delivery == "taken" and step.owner.situation.has_slot and not step.record_is_behind:
            pacing.tell(step, TurnEnded(report))
            return
    step.poll()


PHASES: dict[str, Phase[TerminalStep]] = {
    "look": Phase(
        _look, _looked, _read_failed, purpose="read the agent's terminal", metered=True, on_news="call again"
    ),
    "scroll": Phase(_scroll, _scrolled, _read_failed, metered=True),
    "glance": Phase(_look, _glanced, lambda step, _: step.poll(), metered=True),
    "transcript": Phase(_transcript, _transcribed, lambda step, _: step.poll(), metered=True),
}
