"""A person's answers to open questions."""

from difflib import get_close_matches

from ...errors import SegueError
from ...plan.model import HUMAN
from ...policy import retry
from ...protocol import commands
from ...protocol import coordinator_events as e
from ...protocol import messages as m
from ...protocol.values import HOSTS
from ..context import Coordinator
from ..rows import OpenQuestion, TaskRow
from ..state import CoordinatorState
from ..tasks import lifecycle


def question_for(s: CoordinatorState, target: str) -> OpenQuestion:
    """`target` is a task's id, or else a question's."""
    for asked in s.questions.values():
        if any(s.jobs[job].task == target for job in asked.jobs):
            return asked
    if target in s.tasks:
        raise SegueError(f"Task {target} has no open question.", "`segue inbox` lists those that are open.")
    if target not in s.questions:
        fix = _way_to_task(s, target, "`segue inbox` lists the questions.")
        raise SegueError(f"There is no task or open question {target}.", fix)
    return s.questions[target]


def task_named(s: CoordinatorState, id: str) -> TaskRow:
    if id not in s.tasks:
        fix = _way_to_task(s, id, "`segue status` lists the tasks.")
        raise SegueError(f"There is no task {id} in this run.", fix)
    return s.tasks[id]


def _way_to_task(s: CoordinatorState, unknown: str, otherwise: str) -> str:
    if unknown == s.setting.run:
        return f"That is the run's name. Give it as `--run {unknown}`."
    close = get_close_matches(unknown, s.tasks, n=1)
    return f"Did you mean {close[0]}?" if close else otherwise


def answer(c: Coordinator, command: commands.Answer) -> None:
    s = c.s
    asked = question_for(s, command.target)
    kind = asked.question.kind
    if kind in ("permission", "review"):
        way = f"Use `segue approve {command.target}` or `segue deny {command.target}`."
        raise SegueError("This question takes a yes or a no, not text.", way)
    if kind in ("blocked", "silent"):
        for job in _close(c, asked):
            c.tell(s.jobs[job], m.Tell(retry.from_person(command.text, "A person answers:")))
    else:
        settle(c, asked, None, command.text)


def decide(c: Coordinator, command: commands.Approve | commands.Deny) -> None:
    asked = question_for(c.s, command.target)
    question, approved = asked.question, isinstance(command, commands.Approve)
    if command.question not in (None, asked.id):
        raise SegueError("The request has changed since it was shown.", "See the new one with `segue inbox`.")
    if not (question.approvable if approved else question.deniable):
        way = question.remedy or f"Use `segue answer {command.target} TEXT`."
        raise SegueError(f"segue cannot {'approve' if approved else 'deny'} this: {question.text}", way)
    settle(c, asked, approved, command.text if isinstance(command, commands.Deny) else "")


def settle(c: Coordinator, asked: OpenQuestion, approved: bool | None, text: str = "") -> None:
    s, question = c.s, asked.question
    jobs = [s.jobs[job] for job in _close(c, asked, bool(approved))]
    if question.kind == "review":
        lifecycle.reviewed(c, s.tasks[jobs[0].task], HUMAN, bool(approved), text)
    elif question.kind == "failures":
        c.emit(e.FailuresAccepted(question.request or ""))
    elif not jobs and question.request is not None:
        c.d.send(HOSTS, m.Recheck(question.request))
    else:
        for job in jobs:
            c.tell(job, m.Settle(question, approved, text))


def _close(c: Coordinator, asked: OpenQuestion, approved: bool = False) -> list[str]:
    c.emit(e.QuestionClosed(asked.id, by_person=True, approved=approved))
    for job in asked.jobs:
        c.touch(c.s.jobs[job])
    return asked.jobs
