"""A person's answers to open questions."""

from difflib import get_close_matches
from typing import assert_never

from ...errors import SegueError
from ...plan.model import HUMAN
from ...policy import retry
from ...protocol import commands, messages, question_keys
from ...protocol import coordinator_events as events
from ...protocol.values import HOSTS
from ...text import first_few
from ..context import Coordinator
from ..repairs import approval
from ..spending import budgets
from ..state import CoordinatorState
from ..tasks import lifecycle
from ..tasks.state import TaskRow
from .state import OpenQuestion


def question_for(state: CoordinatorState, target: str) -> OpenQuestion:
    """`target` is a task's id, or else a question's."""
    for asked in state.questions.open.values():
        if any(state.jobs[job].task == target for job in asked.jobs):
            return asked
    if id := state.questions.id_by_key.get(question_keys.budget(target)):
        return state.questions.open[id]
    if target in state.tasks:
        raise SegueError(f"Task {target} has no open question.", "`segue inbox` lists those that are open.")
    if target not in state.questions.open:
        fix = _way_to_task(state, target, "`segue inbox` lists the questions.")
        raise SegueError(f"There is no task or open question {target}.", fix)
    return state.questions.open[target]


def task_named(state: CoordinatorState, id: str) -> TaskRow:
    if id not in state.tasks:
        fix = _way_to_task(state, id, "`segue status` lists the tasks.")
        raise SegueError(f"There is no task {id} in this run.", fix)
    return state.tasks[id]


def _way_to_task(state: CoordinatorState, unknown: str, otherwise: str) -> str:
    if unknown == state.environment.run:
        return f"That is the run's name. Give it as `--run {unknown}`."
    if unknown in state.templates.expanded:
        found = [id for id, row in state.tasks.items() if row.task.template == unknown]
        return f"It has become {first_few(found, 5)}." if found else "No items were listed for it."
    close = get_close_matches(unknown, state.tasks, n=1)
    return f"Did you mean {close[0]}?" if close else otherwise


def answer(coordinator: Coordinator, command: commands.Answer) -> None:
    state = coordinator.state
    asked = question_for(state, command.target)
    match kind := asked.question.kind:
        case "permission" | "review":
            way = f"Use `segue approve {command.target}` or `segue deny {command.target}`."
            raise SegueError("This question takes a yes or a no, not text.", way)
        case "budget":
            raise SegueError("An answer does not change a budget.", asked.question.remedy)
        case "blocked" | "silent":
            for job in _close(coordinator, asked):
                coordinator.tell(
                    state.jobs[job], messages.Tell(retry.from_person(command.text, "A person answers:"))
                )
        case "dialog" | "login" | "stalled" | "edited" | "host" | "failures" | "branch":
            settle(coordinator, asked, None, command.text)
        case _:
            assert_never(kind)


def decide(coordinator: Coordinator, command: commands.Approve | commands.Deny) -> None:
    asked = question_for(coordinator.state, command.target)
    question, approved = asked.question, isinstance(command, commands.Approve)
    if command.question not in (None, asked.id):
        raise SegueError("The request has changed since it was shown.", "See the new one with `segue inbox`.")
    if not (question.approvable if approved else question.deniable):
        way = question.remedy or f"Use `segue answer {command.target} TEXT`."
        raise SegueError(f"segue cannot {'approve' if approved else 'deny'} this: {question.text}", way)
    settle(coordinator, asked, approved, command.text if isinstance(command, commands.Deny) else "")


def settle(coordinator: Coordinator, asked: OpenQuestion, approved: bool | None, text: str = "") -> None:
    state, question = coordinator.state, asked.question
    jobs = [state.jobs[job] for job in _close(coordinator, asked, bool(approved))]
    if question.kind == "review" and jobs[0].repair is not None:
        approval.reviewed(coordinator, jobs[0], HUMAN, bool(approved), text)
    elif question.kind == "review":
        lifecycle.reviewed(coordinator, state.tasks[jobs[0].task], HUMAN, bool(approved), text)
    elif question.kind == "budget":
        budgets.accept_gap(coordinator, question.request or "")
    elif question.kind == "failures":
        coordinator.emit(events.FailuresAccepted(question.request or ""))
    elif not jobs and question.request is not None:
        coordinator.decision.send(HOSTS, messages.Recheck(question.request))
    else:
        for job in jobs:
            coordinator.tell(job, messages.Settle(question, approved, text))


def _close(coordinator: Coordinator, asked: OpenQuestion, approved: bool = False) -> list[str]:
    coordinator.emit(events.QuestionClosed(asked.id, by_person=True, approved=approved))
    for job in asked.jobs:
        coordinator.touch(coordinator.state.jobs[job])
    return asked.jobs
