"""What the Worker does about each event of its agent: the first row for that event whose stage holds.

A stage is a fact about the job, worked out from its state and never stored, so several can hold at once: an
agent that is blocked may also have a message waiting. The rows' order settles that. A row's `leads_to` is
where it takes the job when it moves it at all; the diagram in docs/architecture.md is drawn from those.
"""

from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple, assert_never

from ...agents import channel as agent
from ..context import Worker
from ..phases import ENDED, VERIFY
from . import (
    background,
    launch,
    notes,
    obstacles,
    permissions,
    reports,
    sessions,
    spending,
    stopping,
    time_limit,
)


class Stage(Enum):
    VERIFYING = "verifying"
    NO_AGENT = "no agent"
    CLOSING = "closing"
    LIMITED = "limited"
    INTERRUPTED = "interrupted"
    OVERDUE = "overdue"
    CAPPED = "at a budget"
    STOPPING = "stopping its turn"
    STOPPED = "stopped by a budget"
    MESSAGE_WAITING = "message waiting"
    BLOCKED = "blocked"
    SILENT = "silent"
    REMINDED = "reminded twice"
    RUNNING = "running"

    def holds(self, worker: Worker) -> bool:
        conversation = worker.conversation
        match self:
            case Stage.RUNNING:
                return worker.state.has_agent
            case Stage.INTERRUPTED:
                return conversation.interrupted_ms is not None
            case Stage.OVERDUE:
                return time_limit.is_over(worker)
            case Stage.VERIFYING:
                return worker.progress.phase in (*VERIFY, ENDED)
            case Stage.NO_AGENT:
                return not worker.state.has_agent
            case Stage.CLOSING:
                return conversation.leaving is not None
            case Stage.LIMITED:
                return conversation.limited_wall_ms is not None
            case Stage.CAPPED:
                return conversation.spending.capped
            case Stage.STOPPING:
                return conversation.spending.stopping is not None
            case Stage.STOPPED:
                return conversation.spending.gave_way
            case Stage.MESSAGE_WAITING:
                return bool(worker.notes.waiting)
            case Stage.BLOCKED:
                return worker.progress.asks("blocked")
            case Stage.SILENT:
                return worker.progress.asks("silent")
            case Stage.REMINDED:
                return worker.notes.reminders >= reports.REMINDERS_MAX
            case _:
                assert_never(self)


class Row(NamedTuple):
    stage: Stage
    event: type[agent.AgentEvent]
    action: Callable[[Worker, Any], None]
    leads_to: tuple[Stage, ...] = ()


TABLE = (
    Row(Stage.NO_AGENT, agent.Started, launch.started, (Stage.RUNNING,)),
    Row(Stage.NO_AGENT, agent.NotStarted, launch.start_again),
    Row(Stage.CLOSING, agent.Closed, launch.closed, (Stage.NO_AGENT, Stage.VERIFYING)),
    Row(Stage.LIMITED, agent.Limited, obstacles.await_the_reset, (Stage.RUNNING,)),
    Row(Stage.INTERRUPTED, agent.Working, time_limit.await_the_stop, (Stage.CLOSING,)),
    Row(Stage.INTERRUPTED, agent.AwaitsCommand, time_limit.await_the_stop),
    Row(Stage.INTERRUPTED, agent.BackgroundEnded, time_limit.end_the_attempt),
    Row(Stage.INTERRUPTED, agent.Idle, time_limit.end_the_attempt, (Stage.VERIFYING,)),
    Row(Stage.OVERDUE, agent.Working, time_limit.interrupt, (Stage.INTERRUPTED,)),
    Row(Stage.OVERDUE, agent.AwaitsCommand, time_limit.interrupt),
    Row(Stage.CAPPED, agent.Working, stopping.stop_the_turn, (Stage.STOPPING, Stage.CLOSING)),
    Row(Stage.CAPPED, agent.PermissionAsked, spending.leave_open, (Stage.STOPPED,)),
    Row(Stage.CAPPED, agent.DialogShown, spending.leave_open, (Stage.STOPPED,)),
    Row(Stage.STOPPED, agent.PermissionAsked, spending.leave_open),
    Row(Stage.STOPPED, agent.DialogShown, spending.leave_open),
    Row(Stage.STOPPING, agent.Working, stopping.let_it_go_on),
    Row(Stage.STOPPING, agent.Idle, stopping.stopped, (Stage.STOPPED,)),
    Row(Stage.STOPPING, agent.AwaitsCommand, stopping.stopped),
    Row(Stage.STOPPING, agent.BackgroundEnded, stopping.stopped),
    Row(Stage.MESSAGE_WAITING, agent.AwaitsCommand, notes.deliver),
    Row(Stage.MESSAGE_WAITING, agent.Idle, notes.deliver, (Stage.RUNNING,)),
    Row(Stage.BLOCKED, agent.Idle, reports.keep_asking),
    Row(Stage.BLOCKED, agent.BackgroundEnded, reports.keep_asking),
    Row(Stage.BLOCKED, agent.Exited, launch.await_answer),
    Row(Stage.SILENT, agent.Idle, reports.keep_asking),
    Row(Stage.REMINDED, agent.Idle, reports.ask_about_silence, (Stage.SILENT,)),
    Row(Stage.RUNNING, agent.Working, time_limit.let_it_work),
    Row(Stage.RUNNING, agent.AwaitsCommand, background.wait),
    Row(Stage.RUNNING, agent.BackgroundEnded, background.tell_of_the_end),
    Row(Stage.RUNNING, agent.TurnEnded, reports.take, (Stage.VERIFYING, Stage.BLOCKED)),
    Row(Stage.RUNNING, agent.Idle, reports.remind, (Stage.REMINDED,)),
    Row(Stage.RUNNING, agent.PermissionAsked, permissions.rule_on_permission),
    Row(Stage.RUNNING, agent.DialogShown, permissions.rule_on_dialog),
    Row(Stage.RUNNING, agent.Limited, obstacles.meet_limit, (Stage.LIMITED, Stage.CLOSING)),
    Row(Stage.RUNNING, agent.LoggedOut, obstacles.ask_for_login, (Stage.CLOSING,)),
    Row(Stage.RUNNING, agent.OutOfContext, sessions.make_room, (Stage.CLOSING,)),
    Row(Stage.RUNNING, agent.Reopened, sessions.tell_to_go_on),
    Row(Stage.RUNNING, agent.NotResumed, sessions.start_cold, (Stage.CLOSING,)),
    Row(Stage.RUNNING, agent.Erred, obstacles.ride_out_error),
    Row(Stage.RUNNING, agent.Exited, launch.exited, (Stage.VERIFYING, Stage.CLOSING)),
    Row(Stage.RUNNING, agent.Used, spending.count),
    Row(Stage.RUNNING, agent.Lost, launch.lost, (Stage.CLOSING, Stage.NO_AGENT)),
)
_ROWS_OF = {event: [row for row in TABLE if row.event is event] for event in {row.event for row in TABLE}}


def row_for(worker: Worker, event: agent.AgentEvent) -> Row:
    for row in _ROWS_OF[type(event)]:
        if row.stage.holds(worker):
            return row
    raise AssertionError(f"A channel told {event} in the phase {worker.progress.phase}.")
