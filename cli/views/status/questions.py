"""Open questions, each with the commands that settle it."""

from ....actors.engine.summary import QuestionSummary
from ....actors.policy.command_lines import settling
from ....actors.text import first_few
from ..text import one_line, quoted_lines

_TASKS_NAMED_MAX = 5


def commands_for(question: QuestionSummary, among: list[QuestionSummary], run: str) -> dict[str, str]:
    """By verb. `among` is all the open questions: a task's name stands for the first that it has."""
    task = question.tasks[0] if question.tasks else None
    first = next((each.id for each in among if task in each.tasks), None)
    return settling(question, question.id, task, first == question.id, run)


def asker(question: QuestionSummary) -> str:
    tasks = list(dict.fromkeys(question.tasks))
    return one_line(first_few(tasks, _TASKS_NAMED_MAX)) or "the run"


def question_text(question: QuestionSummary, among: list[QuestionSummary], run: str, evidence: bool) -> str:
    lines = [f"Question {question.id} from {asker(question)} ({question.kind}):"]
    lines += quoted_lines(question.text)
    if evidence and question.evidence.strip():
        lines += ["  Evidence:", *quoted_lines(question.evidence)]
    elif question.kind in ("blocked", "budget"):
        lines += quoted_lines(question.evidence)
    if question.remedy:
        lines.append(f"  {one_line(question.remedy)}")
    return "\n".join([*lines, *(f"    {line}" for line in commands_for(question, among, run).values())])
