"""What a step is about, for those who filter steps or follow their causes."""

import shlex
from typing import get_args

import msgspec

from ....actors.engine.activity import INTEGRATION
from ....actors.engine.ledger import Ledger
from ....actors.protocol import commands
from ....actors.protocol import coordinator_events as c
from ....actors.protocol import messages as m
from ....actors.protocol import repository as git
from ....actors.protocol.effects import Effect, Exec, Operate
from ....actors.protocol.failure import Failure
from ....actors.protocol.forge import TICKET_PREFIX
from ....actors.protocol.sessions import Output
from ....actors.protocol.step import Event, Step
from ....actors.protocol.values import WORKER_PREFIX
from ..phrasing import brief
from ..text import one_line
from .story import task_of_job

_CALL_CHARS_MAX = 80
_TASK_EVENTS = (
    c.TaskMoved,
    c.TaskHeld,
    c.TaskRebased,
    c.TaskVerified,
    c.TaskReviewed,
    c.TaskCompleted,
    c.TaskFailed,
    c.TaskRetried,
)


def tag(record: msgspec.Struct | type[msgspec.Struct]) -> str:
    return str(record.__struct_config__.tag)


def all_kinds() -> set[str]:
    unions = (m.Message, Event, Effect, commands.Command, git.Operation, git.Result)
    return {tag(kind) for union in unions for kind in get_args(union)}


def kinds_of(step: Step) -> set[str]:
    parts: list[msgspec.Struct] = [step.message, *step.events, *step.effects]
    parts += (send.message for send in step.sends)
    parts += (effect.operation for effect in step.effects if isinstance(effect, Operate))
    if isinstance(step.message, m.Steer):
        parts.append(step.message.command)
    elif isinstance(step.message, m.Outcome):
        parts.append(step.message.result)
    return set(map(tag, parts))


def tasks_of(step: Step, ledger: Ledger) -> set[str]:
    """The tasks that a folded step names, with `INTEGRATION` for the jobs that land work."""
    run = ledger.overview
    if step.actor.startswith(WORKER_PREFIX):
        return {task_of_job(step.actor.removeprefix(WORKER_PREFIX), ledger)}
    parts = (step.message, *step.events)
    jobs = {getattr(part, "job", None) for part in parts}
    jobs |= {send.to.removeprefix(WORKER_PREFIX) for send in step.sends if send.to.startswith(WORKER_PREFIX)}
    tasks = {task_of_job(job, ledger) for job in jobs if job in run.jobs and job}
    tasks |= {event.task for event in step.events if isinstance(event, _TASK_EVENTS)}
    for event in step.events:
        if isinstance(event, c.BatchTried | c.BatchLanded):
            tasks |= {INTEGRATION, *event.tasks}
        elif isinstance(event, c.LeftOut):
            tasks |= {INTEGRATION, *event.reasons}
        elif isinstance(event, c.Warned) and event.task is not None:
            tasks.add(event.task)
    if isinstance(step.message, m.Steer) and (target := getattr(step.message.command, "target", None)):
        tasks.add(target)
    return {task for task in tasks if task in run.tasks or task == INTEGRATION}


def message_in_brief(message: m.Message) -> str:
    match message:
        case m.Outcome(ticket, result):
            return f"result of {_call_named(ticket)}{_result_in_brief(result)}"
        case m.Alarm(key):
            return one_line(f"alarm {key.rstrip('.')}")
        case m.Hint(word):
            return brief(f"hint {word}", _CALL_CHARS_MAX)
        case m.Steer(command=command):
            return one_line(f"steer {tag(command)} {getattr(command, 'target', None) or ''}")
        case m.Begin() | m.TryAgain() | m.Revise():
            return tag(message)
        case _:
            return one_line(f"{tag(message)} {getattr(message, 'job', '')}")


def _call_named(ticket: str) -> str:
    return ticket.removeprefix(TICKET_PREFIX).partition(".")[0]


def _result_in_brief(result: Output | git.Result) -> str:
    if isinstance(result, Failure):
        return f" ({result.kind})"
    return f" (exit {result.exit})" if isinstance(result, Output | git.Ran) and result.exit else ""


def effect_in_brief(effect: Effect) -> str:
    if isinstance(effect, Exec):
        argv = (
            effect.argv[effect.argv.index("gh") :] if effect.ticket.startswith(TICKET_PREFIX) else effect.argv
        )
        words = [word.rpartition("/")[2] for word in argv[:3] if not word.startswith("-")]
        return brief(f"{_call_named(effect.ticket)}: {shlex.join(words)}", _CALL_CHARS_MAX)
    if isinstance(effect, Operate):
        command = effect.operation.command if isinstance(effect.operation, git.Run) else ""
        return brief(f"{tag(effect.operation)} {command}", _CALL_CHARS_MAX)
    return one_line(f"timer {effect.key.rstrip('.')}")
