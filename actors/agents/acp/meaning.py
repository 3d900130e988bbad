"""What a holder's status means to the Worker."""

from ...protocol.acp import Order, Prompt, Status
from ...protocol.reports import NO_REPORT, Report, State
from ..channel import (
    AgentEvent,
    Erred,
    Exited,
    Idle,
    Limited,
    LoggedOut,
    OutOfContext,
    Owner,
    TurnEnded,
    Working,
)
from ..envelope import parse_report, stated_turn
from ..programs import PROGRAMS, acp_traits
from ..terminal.screen.notices import is_out_of_context, is_unknown, named_trouble, other_notice
from ..terminal.screen.resets import reset_at
from .permissions import permission_asked
from .state import Holder

_AUTH_REQUIRED = -32000
_TAIL_LINES, _TAIL_CHARS_MAX = 25, 3000
_NOTICE_CHARS_MAX, _SAID_NOTICE_CHARS_MAX = 1000, 300
_UNFINISHED = ("cancelled", "max_tokens", "max_turn_requests", "refusal")
"""A turn that stopped for one of these reasons may have stopped in the middle of its report."""


def state_of(status: Status, is_order_taken: bool, order: Order | None = None) -> State:
    # Only a prompt makes the last turn's trouble old news, and an agent that has ended takes no other order.
    is_current = is_order_taken or (status.ending is not None and not isinstance(order, Prompt))
    if is_current and (trouble := _trouble(status)):
        return trouble  # Some agents exit after it.
    if status.ending is not None:
        return "exited"
    if status.request is not None:
        return "permission"
    if status.state != "idle" or not is_order_taken:
        return "working"
    return "idle" if status.error is None else "error"


def _trouble(status: Status) -> State | None:
    if status.error is None:
        return "limit" if named_trouble(_notice(status)) == "limit" else None
    named = named_trouble(f"{status.error.code} {status.error.message}")
    # Hand-written agents use this code, JSON-RPC's first for a server's errors, for anything at all.
    has_no_session = status.state == "starting" and status.error.code == _AUTH_REQUIRED
    return named or ("auth" if has_no_session else None)


def _notice(status: Status) -> str:
    """What may be the program's own word on why it has stopped. Its model's words are none."""
    if status.error is not None:
        return status.error.message[:_NOTICE_CHARS_MAX]
    if status.has_quit and status.state != "idle":
        return _last_line(status)
    said = status.said.strip()
    is_one_line = status.state == "idle" and len(said) < _SAID_NOTICE_CHARS_MAX and "\n" not in said
    return said if is_one_line and "SUPERSET_WORKER_" not in said and reset_at(said, 0, 0) is not None else ""


def _last_line(status: Status) -> str:
    return status.stderr.strip().rpartition("\n")[2][:_NOTICE_CHARS_MAX] if status.has_quit else ""


def event_of(status: Status, state: State, holder: Holder, owner: Owner) -> AgentEvent:
    program = PROGRAMS.get(owner.agent.program or "")
    notice = _notice(status)
    match state:
        case "working":
            return Working()
        case "permission":
            assert status.request is not None
            return permission_asked(status.request, acp_traits(owner.agent.program))
        case "auth":
            return LoggedOut(notice, program.login if program else "log it in")
        case "limit":
            offset_ms = owner.environment.utc_offset_ms
            reset_ms = reset_at(notice, owner.wall_ms, offset_ms, holder.turn_began_wall_ms)
            return Limited(reset_ms, needs_restart=status.ending is not None, last_output=notice)
        case "error" if is_out_of_context(notice):
            return OutOfContext(notice)
        case "error":
            return Erred(
                notice, still_ms=owner.now_ms - holder.look.changed_ms, is_unknown=is_unknown(notice)
            )
        case _:
            return _after_the_turn(status, holder, owner)


def _after_the_turn(status: Status, holder: Holder, owner: Owner) -> AgentEvent:
    is_whole = status.state == "idle" and status.error is None and status.stop_reason not in _UNFINISHED
    is_unanswered = not holder.is_order_taken and isinstance(holder.order, Prompt)
    report = _report(status.said, holder, owner.job.task.id) if is_whole and not is_unanswered else NO_REPORT
    if _answers(report, holder) and not owner.situation.has_news:
        return TurnEnded(report)
    if status.ending is None:
        stopped = f"\n(The turn stopped with: {status.stop_reason})" * (status.stop_reason in _UNFINISHED)
        return Idle(report, _tail(status.said + stopped))
    is_unheard = isinstance(holder.order, Prompt) and not status.heard
    return Exited(
        _last_line(status),
        _tail(f"{status.said}\n{status.stderr}"),
        missed_message=is_unanswered or is_unheard,
        how=status.ending,
        notice="" if status.said else other_notice(status.stderr.split("\n")),
    )


def _report(said: str, holder: Holder, task: str) -> Report:
    """An agent that was taken over may go on naming an earlier task."""
    reports = [parse_report(said, each) for each in (task, *reversed(holder.earlier_tasks))]
    return max(reports, key=lambda report: (_answers(report, holder), report.kind != "none"))


def _answers(report: Report, holder: Holder) -> bool:
    """The words are this turn's, but an agent may only be repeating an earlier report."""
    if report.kind != "done" and report.kind != "blocked":
        return False
    number = stated_turn(report)
    return number is None or holder.oldest_valid_turn <= number <= holder.turn


def _tail(text: str) -> str:
    return "\n".join(text.strip().split("\n")[-_TAIL_LINES:])[-_TAIL_CHARS_MAX:]
