"""Carries out a person's commands. One that cannot be carried out is refused before it changes anything."""

from typing import assert_never

from ...errors import SegueError
from ...policy import retry
from ...protocol import commands
from ...protocol import coordinator_events as e
from ...protocol import messages as m
from ...protocol.values import Claim, RunWarning
from ...screens.reading import Report
from ..context import Coordinator
from ..hosts import availability
from ..integration import batches
from ..jobs.admission import FAILURES_KEY
from ..questions import answers
from ..rows import JobRow, TaskRow
from ..tasks import lifecycle, retrying
from . import amendment


def steer(c: Coordinator, message: m.Steer) -> None:
    if message.id in c.s.steered:
        c.emit(e.Ignored("This command has been applied already."))
        return
    if message.error:
        _set_aside(c, message)
        return
    try:
        _carry_out(c, message.command)
    except SegueError as refusal:
        assert not c.d.events, refusal
        c.emit(e.Steered(message.id, str(refusal)))
    else:
        c.emit(e.Steered(message.id))


def _set_aside(c: Coordinator, message: m.Steer) -> None:
    name = message.command.__struct_config__.tag
    text = (
        f"A command ({name}) met a bug in segue, and is set aside. It changed nothing. ({message.error})\n"
        "The run goes on without it. Please report this, with the run's trace."
    )
    c.emit(e.Steered(message.id, text))
    c.warn(RunWarning("command", text, ()))


def _carry_out(c: Coordinator, command: commands.Command) -> None:
    match command:
        case commands.Answer():
            answers.answer(c, command)
        case commands.Approve() | commands.Deny():
            answers.decide(c, command)
        case commands.Allow(rule):
            _allow(c, rule)
        case commands.Say(target, text):
            c.tell(_agent_of(c, _unfinished(c, target)), m.Tell(retry.from_person(text)))
        case commands.Retry(target, text):
            _retry(c, target, text)
        case commands.Pause(paused):
            if paused:
                _require_unfinished_run(c)
            c.emit(e.RunPaused(paused))
        case commands.Cancel(None):
            _cancel_run(c)
        case commands.Cancel(target):
            lifecycle.cancel(c, _unfinished(c, target or ""))
        case commands.Hold(target, held):
            _hold(c, _unfinished(c, target), held)
        case commands.Verify(target, summary):
            _verify(c, answers.task_named(c.s, target), summary)
        case commands.Amend(plan):
            _require_not_cancelling(c)
            amendment.amend(c, plan)
            _reopen(c)
        case commands.Integrate():
            _integrate(c)
        case _:
            assert_never(command)


def _unfinished(c: Coordinator, id: str) -> TaskRow:
    row = answers.task_named(c.s, id)
    if row.commit is not None:
        raise SegueError(f"Task {id} is completed.", "For more work, add a task: `segue resume --plan FILE`.")
    if row.failure is not None:
        raise SegueError(f"Task {id} has failed.", f"`segue retry {id}` takes it up again.")
    return row


def _agent_of(c: Coordinator, row: TaskRow) -> JobRow:
    job = c.s.jobs[row.job] if row.job else None
    if job is None or job.host is None or job.phase == "ended" or not job.manned:
        raise SegueError(
            f"Task {row.task.id} has no agent at work.", "`segue status` shows what it waits for."
        )
    return job


def _require_unfinished_run(c: Coordinator) -> None:
    if c.s.ending is not None:
        raise SegueError(f"The run has ended: it is {c.s.ending}.", "`segue status` shows its result.")


def _require_not_cancelling(c: Coordinator) -> None:
    if c.s.cancelled and c.s.ending is None:
        raise SegueError("The run is being cancelled.", "Try again once it has ended.")


def _reopen(c: Coordinator) -> None:
    halted = c.s.halted is not None
    if c.s.ending is not None or halted:
        c.emit(e.RunReopened())
        if halted or c.s.down:  # The questions about those hosts were closed with the run.
            availability.discover(c)


def _allow(c: Coordinator, rule: str) -> None:
    if not rule.strip():
        raise SegueError("The rule is empty.", 'Give a pattern such as "pytest *".')
    c.emit(e.RuleAdded(rule))
    amendment.permit(c)


def _retry(c: Coordinator, target: str | None, text: str) -> None:
    s = c.s
    _require_not_cancelling(c)
    if target is None:
        rows = [row for row in s.tasks.values() if row.failure is not None]
        if not rows:
            raise SegueError("No task has failed.", "`segue status` shows the tasks.")
    else:
        rows = [answers.task_named(c.s, target)]
        if rows[0].failure is None:
            _unfinished(c, target)
            fix = (
                f"`segue inbox` shows what it waits for, and `segue send {target} TEXT` tells its agent more."
            )
            raise SegueError(f"Task {target} has not failed: it is {rows[0].status}.", fix)
    for row in rows:
        _require_stopped(c, row)
    _reopen(c)
    if target is None:
        c.close_question(FAILURES_KEY)
    for row in rows:
        retrying.revive(c, row, text)


def _require_stopped(c: Coordinator, row: TaskRow) -> None:
    if row.job is not None and c.s.jobs[row.job].phase == "stopping":
        fix = "Try again in a moment. If segue is not running, `segue resume` closes it."
        raise SegueError(f"The agent of task {row.task.id} has not been closed yet.", fix)


def _cancel_run(c: Coordinator) -> None:
    _require_unfinished_run(c)
    c.emit(e.RunCancelled())
    for row in c.s.tasks.values():
        if row.commit is None and row.failure is None:
            lifecycle.cancel(c, row)
    batches.cancel(c)


def _hold(c: Coordinator, row: TaskRow, held: bool) -> None:
    id = row.task.id
    if row.held == held:
        raise SegueError(f"Task {id} is {'held already' if held else 'not held'}.")
    c.emit(e.TaskHeld(id, held))
    c.touched[id] = None
    for name in dict.fromkeys(filter(None, (row.author, row.job))):
        if (job := c.s.jobs[name]).host is not None:
            c.tell(job, m.Freeze(held))


def _verify(c: Coordinator, row: TaskRow, summary: str) -> None:
    id = row.task.id
    _require_not_cancelling(c)
    job = c.s.jobs[row.author] if row.author else None
    if row.commit is not None:
        raise SegueError(f"Task {id} is completed.")
    if job is None or job.host is None:
        raise SegueError(f"Task {id} has no workspace yet.", "`segue status` shows what it waits for.")
    _require_stopped(c, row)
    if c.s.jobs[row.job or job.id].role == "repair":
        fix = "`segue status` shows how that stands. `segue retry` takes up a failed one."
        raise SegueError(f"Task {id} has no workspace until its dependencies' conflict is repaired.", fix)
    if row.held:
        _hold(c, row, held=False)
    c.tell(job, m.TakeClaim(Claim(Report("done", summary or "Finished by a person."), by_person=True)))
    if row.failure is not None:
        _reopen(c)
        retrying.revive_to_verify(c, row)
    elif lifecycle.is_in_review(c.s, row):
        lifecycle.recall(c, row)


def _integrate(c: Coordinator) -> None:
    s = c.s
    _require_not_cancelling(c)
    if batches.host_for(s) is None:
        fix = "Name a git `remote` in the plan, and run `segue resume --plan FILE`."
        raise SegueError("The tasks' commits lie on several hosts.", fix)
    if s.landing is not None and s.landing.batch is not None:
        return
    _reopen(c)
    batches.begin(c)
    availability.discover(c)
