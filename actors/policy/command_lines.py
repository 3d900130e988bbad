"""The commands that segue offers a person, in views and in notices."""

import shlex
from collections.abc import Iterable
from typing import Protocol

from ..protocol.values import QuestionKind

TAKES_NO_TEXT = ("permission", "review", "budget")
_WANTS_WORDS = ("blocked", "silent")
_AT_THE_TERMINAL = ("permission", "dialog", "login", "silent", "stalled")


class Asked(Protocol):
    @property
    def kind(self) -> QuestionKind: ...
    @property
    def approvable(self) -> bool: ...
    @property
    def deniable(self) -> bool: ...


def shell_line(words: Iterable[str]) -> str:
    """As bash and zsh take it. zsh expands a bare `=word`, which shlex leaves unquoted."""
    return " ".join(f"'{word}'" if word[:1] == "=" else word for word in map(shlex.quote, words))


def command_line(verb: str, run: str, *words: str, flags: Iterable[str] = ()) -> str:
    """As a shell takes it, whatever the words hold."""
    options = (*flags, "--run", run)
    if any(word.startswith("-") for word in words):
        return shell_line(("segue", verb, *options, "--", *words))
    return shell_line(("segue", verb, *words, *options))


def settling(question: Asked, id: str, task: str | None, is_first: bool, run: str) -> dict[str, str]:
    """By verb. A task's name stands for the first question that it has."""
    target = task if task is not None and is_first else id
    bound = ("--question", id)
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
