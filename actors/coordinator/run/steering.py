"""Carries out a person's commands. One that cannot be carried out is refused before it changes anything."""

from typing import assert_never

from ...errors import SegueError
from ...policy import retry
from ...protocol import commands, messages, question_keys
from ...protocol import coordinator_events as events
from ...protocol.reports import Report
from ...protocol.values import Claim, RunWarning, Source
from ..context import Coordinator
from ..following import rounds
from ..hosts import availability
from ..integration import batches, catching_up
from ..jobs.state import JobRow
from ..questions import answers
from ..tasks import follow_ups, lifecycle, retrying
from ..tasks.state import TaskRow
from . import amendment
from .reopening import reopen, require_not_cancelling


def steer(coordinator: Coordinator, message: messages.Steer) -> None:
    if message.id in coordinator.state.run.commands:
        coordinator.emit(events.Ignored("This command has been applied already."))
        return
    if message.error:
        _set_aside(coordinator, message)
        return
    try:
        _carry_out(coordinator, message.command, message.id)
    except SegueError as refusal:
        assert not coordinator.decision.events, refusal
        coordinator.emit(events.Steered(message.id, str(refusal)))
    else:
        coordinator.emit(events.Steered(message.id))


def _set_aside(coordinator: Coordinator, message: messages.Steer) -> None:
    name = message.command.__struct_config__.tag
    text = (
        f"A command ({name}) met a bug in segue, and is set aside. It changed nothing. ({message.error})\n"
        "The run goes on without it. Please report this, with the run's trace."
    )
    coordinator.emit(events.Steered(message.id, text))
    coordinator.warn(RunWarning("command", text, ()))


def _carry_out(coordinator: Coordinator, command: commands.Command, id: str) -> None:
    match command:
        case commands.Answer():
            answers.answer(coordinator, command)
        case commands.Approve() | commands.Deny():
            answers.decide(coordinator, command)
        case commands.Allow(rule):
            _allow(coordinator, rule)
        case commands.Say(target, text):
            _say(coordinator, target, text, id)
        case commands.Retry(target, text):
            _retry(coordinator, target, text)
        case commands.Pause(paused):
            if paused:
                _require_unfinished_run(coordinator)
            coordinator.emit(events.RunPaused(paused))
        case commands.Cancel(None):
            _cancel_run(coordinator)
        case commands.Cancel(target):
            lifecycle.cancel(coordinator, _unfinished(coordinator, target or ""))
        case commands.Hold(target, held):
            _hold(coordinator, _unfinished(coordinator, target), held)
        case commands.Verify(target, summary):
            _verify(coordinator, answers.task_named(coordinator.state, target), summary)
        case commands.Amend(plan):
            require_not_cancelling(coordinator.state)
            amendment.amend(coordinator, plan)
            reopen(coordinator)
        case commands.Integrate():
            _integrate(coordinator, command)
        case commands.Follow():
            rounds.begin(coordinator, command)
        case _:
            assert_never(command)


def _unfinished(coordinator: Coordinator, id: str) -> TaskRow:
    row = answers.task_named(coordinator.state, id)
    if row.commit is not None:
        raise SegueError(f"Task {id} is completed.", f"For more work: `segue send {id} TEXT`.")
    if row.failure is not None:
        raise SegueError(f"Task {id} has failed.", f"`segue retry {id}` takes it up again.")
    return row


def _say(coordinator: Coordinator, target: str, text: str, id: str) -> None:
    row = answers.task_named(coordinator.state, target)
    if row.commit is not None:
        follow_ups.append(coordinator, row.task.id, follow_ups.Request(text, cause=id))
    else:
        agent = _agent_of(coordinator, _unfinished(coordinator, target))
        coordinator.tell(agent, messages.Tell(retry.from_person(text)))


def _agent_of(coordinator: Coordinator, row: TaskRow) -> JobRow:
    job = coordinator.state.jobs[row.current_job] if row.current_job else None
    if job is None or not job.has_begun or job.phase == "ended" or not job.has_agent:
        raise SegueError(
            f"Task {row.task.id} has no agent at work.", "`segue status` shows what it waits for."
        )
    return job


def _require_unfinished_run(coordinator: Coordinator) -> None:
    state = coordinator.state
    if state.run.ending is not None:
        raise SegueError(f"The run has ended: it is {state.run.ending}.", "`segue status` shows its result.")


def _allow(coordinator: Coordinator, rule: str) -> None:
    if not rule.strip():
        raise SegueError("The rule is empty.", 'Give a pattern such as "pytest *".')
    coordinator.emit(events.RuleAdded(rule))
    amendment.send_permissions(coordinator)


def _retry(coordinator: Coordinator, target: str | None, text: str) -> None:
    state = coordinator.state
    require_not_cancelling(coordinator.state)
    if target is None:
        rows = [row for row in state.tasks.values() if row.failure is not None]
        if not rows:
            raise SegueError("No task has failed.", "`segue status` shows the tasks.")
    else:
        rows = [answers.task_named(state, target)]
        if rows[0].failure is None:
            _unfinished(coordinator, target)
            fix = (
                f"`segue inbox` shows what it waits for, and `segue send {target} TEXT` tells its agent more."
            )
            raise SegueError(f"Task {target} has not failed: it is {rows[0].status}.", fix)
    for row in rows:
        _require_stopped(coordinator, row)
    reopen(coordinator)
    if target is None:
        coordinator.close_question(question_keys.REPEATED_FAILURES)
    for row in rows:
        retrying.retry_task(coordinator, row, text)


def _require_stopped(coordinator: Coordinator, row: TaskRow) -> None:
    if row.current_job is not None and coordinator.state.jobs[row.current_job].phase == "stopping":
        fix = "Try again in a moment. If segue is not running, `segue resume` closes it."
        raise SegueError(f"The agent of task {row.task.id} has not been closed yet.", fix)


def _cancel_run(coordinator: Coordinator) -> None:
    _require_unfinished_run(coordinator)
    coordinator.emit(events.RunCancelled())
    for row in coordinator.state.tasks.values():
        if row.outcome is None:
            lifecycle.cancel(coordinator, row)
    batches.cancel(coordinator)
    rounds.cancel(coordinator)


def _hold(coordinator: Coordinator, row: TaskRow, held: bool) -> None:
    id = row.task.id
    if row.held == held:
        raise SegueError(f"Task {id} is {'held already' if held else 'not held'}.")
    coordinator.emit(events.TaskHeld(id, held))
    coordinator.stale_statuses[id] = None
    for name in dict.fromkeys(filter(None, (row.author, row.current_job))):
        if (job := coordinator.state.jobs[name]).has_begun:
            coordinator.tell(job, messages.Freeze(held))


def _verify(coordinator: Coordinator, row: TaskRow, summary: str) -> None:
    state = coordinator.state
    id = row.task.id
    require_not_cancelling(coordinator.state)
    job = state.jobs[row.author] if row.author else None
    if row.commit is not None:
        raise SegueError(f"Task {id} is completed.")
    if job is None or not job.has_begun:
        raise SegueError(f"Task {id} has no workspace yet.", "`segue status` shows what it waits for.")
    _require_stopped(coordinator, row)
    if state.jobs[row.current_job or job.id].repair is not None:
        fix = "`segue status` shows how that stands. `segue retry` takes up a failed one."
        raise SegueError(f"Task {id} has no workspace until its dependencies' conflict is repaired.", fix)
    if row.held:
        _hold(coordinator, row, held=False)
    coordinator.tell(
        job, messages.TakeClaim(Claim(Report("done", summary or "Finished by a person."), by_person=True))
    )
    if row.failure is not None:
        reopen(coordinator)
        retrying.retry_verification(coordinator, row)
    elif lifecycle.is_in_review(state, row):
        lifecycle.recall_from_review(coordinator, row)


def _integrate(coordinator: Coordinator, command: commands.Integrate) -> None:
    state = coordinator.state
    require_not_cancelling(coordinator.state)
    if batches.choose_host(state) is None:
        fix = "Name a git `remote` in the plan, and run `segue resume --plan FILE`."
        raise SegueError("The tasks' commits lie on several hosts.", fix)
    if state.integration is None or state.integration.batch is None:
        reopen(coordinator)
        batches.begin(coordinator)
        availability.discover(coordinator)
    if command.onto is not None:
        catching_up.request(coordinator, Source(command.onto, command.onto_name), command.rewrite)
