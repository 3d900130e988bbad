"""Open questions, each with the commands that settle it."""

import shlex
from collections.abc import Iterable

from ....actors.engine.summary import QuestionSummary
from ....actors.text import first_few
from ..text import one_line, quoted_lines

_TASKS_NAMED_MAX = 5
TAKES_NO_TEXT = ("permission", "review", "budget")
_WANTS_WORDS = ("blocked", "silent")
_AT_THE_TERMINAL = ("permission", "dialog", "login", "silent", "stalled")


def shell_line(words: Iterable[str]) -> str:
    """As bash and zsh take it. zsh expands a bare `=word`, which shlex leaves unquoted."""
    return " ".join(f"'{word}'" if word[:1] == "=" else word for word in map(shlex.quote, words))


def command_line(verb: str, run: str, *words: str, flags: Iterable[str] = ()) -> str:
    """As a shell takes it, whatever the words hold."""
    options = (*flags, "--run", run)
    if any(word.startswith("-") for word in words):
        return shell_line(("segue", verb, *options, "--", *words))
    return shell_line(("segue", verb, *words, *options))


def commands_for(question: QuestionSummary, among: list[QuestionSummary], run: str) -> dict[str, str]:
    """By verb. `among` is all the open questions: a task's name stands for the first that it has."""
    task = question.tasks[0] if question.tasks else None
    first = next((each.id for each in among if task in each.tasks), None)
    target = task if task is not None and first == question.id else question.id
    bound = ("--question", question.id)
    commands: dict[str, str] = {}
    if question.approvable:
        commands["approve"] = command_line("approve", run, target, flags=bound)
    if question.deniable:
        why = ("what must change",) if question.kind == "review" else ()
        commands["deny"] = command_line("deny", run, target, *why, flags=bound)
    if task is not None and question.kind in _AT_THE_TERMINAL and len(commands) < 2:
        commands["attach"] = command_line("attach", run, task)
    if question.kind not in TAKES_NO_TEXT and not question.approvable:
        text = "your answer" if question.kind in _WANTS_WORDS else "done"
        commands["answer"] = command_line("answer", run, target, text)
    return commands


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
