"""The message of the commit that lands a task. A subject is never cut short: a shorter one is found."""

import re
from textwrap import fill

from ..plan.model import Task
from ..protocol.reports import Report
from ..protocol.values import Evidence

_WIDTH = 72
_SUBJECT_CHARS_MAX = 120
_CLAUSE_CHARS_MIN = 20
_TEXT_CHARS_MAX = 2000
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?:](?:\s|$)|\n\s*(?:\n|[-*] )")
_CLAUSE_END = re.compile(r"[,;] | [—–-] | so that | because | \(")
CONVENTIONAL = re.compile(r"[a-z]+(?:\([^)]*\))?!?: ")


def subjects(task: Task, report: Report | None, files: tuple[str, ...]) -> tuple[str, ...]:
    """The best first. The others are for a `commit-msg` hook that wants Conventional Commits or less."""
    offered = " ".join(report.subject.split()) if report else ""
    sentences = [
        each for each in map(_first_sentence, (task.objective, report.summary if report else "")) if each
    ]
    clauses = [each for each in map(_first_clause, sentences) if len(each) >= _CLAUSE_CHARS_MIN]
    fitting = [each for each in (offered, *sentences, *clauses) if 0 < len(each) <= _WIDTH]
    long = [each for each in sorted(sentences, key=len) if len(each) <= _SUBJECT_CHARS_MAX]
    plain = list(dict.fromkeys((*(fitting or long)[:3], f"Complete the task {' '.join(task.id.split())}")))
    kinds = dict.fromkeys((_kind(plain[0], files), "chore"))
    typed = (variant for each in plain for variant in (each, *(_typed(kind, each) for kind in kinds)))
    return tuple(dict.fromkeys(typed))


def _first_sentence(text: str) -> str:
    text = text[:_TEXT_CHARS_MAX].strip().lstrip("# ")
    prefix = found[0] if (found := CONVENTIONAL.match(text)) else ""
    return prefix + " ".join(_SENTENCE_END.split(text.removeprefix(prefix), maxsplit=1)[0].split())


def _first_clause(sentence: str) -> str:
    clause = _CLAUSE_END.split(sentence, maxsplit=1)[0]
    is_balanced = clause.count("(") == clause.count(")") and clause.count("`") % 2 == 0
    return clause if is_balanced else ""


def _kind(subject: str, files: tuple[str, ...]) -> str:
    if files and all(path.endswith((".md", ".rst")) for path in files):
        return "docs"
    return "fix" if re.match(r"(?i)fix|mend|repair|correct", subject) else "feat"


def _typed(kind: str, subject: str) -> str:
    return subject if CONVENTIONAL.match(subject) else f"{kind}: {subject[:1].lower()}{subject[1:]}"


def body(task: Task, report: Report | None, evidence: Evidence, reviewer: str | None) -> str:
    """The worker's word, and then what segue saw."""
    said = report.summary[:_TEXT_CHARS_MAX] if report else ""
    passed = [_wrapped(check.command, "- ") for check in evidence.checks]
    paragraphs = [
        _wrapped(f"The worker's summary: {said}") if said else "",
        "\n".join(("segue ran these checks on the task's work, and they passed:", *passed))
        if passed
        else "The task has no checks, so segue ran none on its work.",
        _wrapped(f"Reviewed and approved by {'a person' if reviewer == 'human' else reviewer}.")
        if reviewer
        else "",
        *(_wrapped(f"Warning: {each.text.splitlines()[0]}") for each in evidence.warnings),
        f"Segue-Task: {task.id}",
    ]
    return "\n\n".join(filter(None, paragraphs))


def _wrapped(text: str, lead: str = "") -> str:
    words = " ".join(text[:_TEXT_CHARS_MAX].split())
    indent = " " * len(lead)
    return fill(
        words,
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
