"""What a person is told when they are not looking. A question comes whole, with the way to settle it."""

from ..policy.command_lines import command_line, settling
from ..protocol import messages, question_keys
from ..protocol.values import Question, RunWarning
from ..text import first_few
from .state import CoordinatorState

_PART_CHARS_MAX = 8000
"""So that the whole fits in an environment variable."""
_PATHS_NAMED_MAX = 8


def of_question(state: CoordinatorState, id: str, question: Question, task: str | None) -> messages.Announce:
    """Before any job has joined it."""
    lead, run = f"{task}: " if task else "", state.environment.run
    task = task or question_keys.task_of_budget(question.key)
    is_first = not any(
        task == question_keys.task_of_budget(other.question.key)
        or any(state.jobs[job].task == task for job in other.jobs)
        for other in state.questions.open.values()
        if other.id != id
    )
    commands = list(settling(question, id, task, is_first, run).values())
    answer = next(iter(commands), command_line("inbox", run))
    ways = "\n    ".join((f"Settle question {id} with:", *commands)) if commands else ""
    text = _joined(lead + question.text, question.evidence, question.remedy, ways)
    return messages.Announce("question", text, state.plan.notify, task, id, answer)


def of_warning(state: CoordinatorState, warning: RunWarning, task: str | None) -> messages.Announce:
    lead = f"Warning about {task}" if task else "Warning"
    text = _joined(f"{lead} ({warning.kind}): {warning.text}", first_few(warning.paths, _PATHS_NAMED_MAX))
    return messages.Announce("warning", text, state.plan.notify, task)


def _joined(*parts: str) -> str:
    cut = (part[:_PART_CHARS_MAX] + "…" * (len(part) > _PART_CHARS_MAX) for part in map(str.strip, parts))
    return "\n".join(filter(None, cut))
