"""A pull request's title and body, for a colleague who has seen neither the plan nor this machine."""

import re
from collections.abc import Iterator

from ...actors.operations.report.proposal import Change, Proposal
from ...actors.policy.commit_messages import CONVENTIONAL
from ..output import harmless
from .markup import bullets, code, escaped, fenced
from .phrasing import brief, short
from .status.warnings import paths_line
from .text import counted

_TITLE_CHARS_MAX = 100
_TEXT_CHARS_MAX = 1_200
_FILES_NAMED_MAX = 12
_AS_CODE = re.compile(r"`([^`]+)`|(?<!\w)(@[\w/-]+|(?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+)|https?://[^\s)]*[\w/]")
"""Code, and what GitHub would take for a mention, an issue or a link even when it is escaped."""


def title_of(proposal: Proposal) -> str:
    """As many whole subjects as fit. A follow-up only amends its task."""
    first, *others = list(dict.fromkeys(c.subject for c in proposal.changes if not c.is_follow_up)) or [
        proposal.name
    ]
    others = [_in_mid_sentence(subject) for subject in others]
    title = _joined(first, [], len(others))
    for named in range(1, len(others) + 1):
        longer = _joined(first, others[:named], len(others) - named)
        title = longer if len(longer) <= _TITLE_CHARS_MAX else title
    return harmless(title)


def _joined(first: str, others: list[str], rest: int) -> str:
    return "; ".join((first, *others)) + f", and {counted(rest, 'more change')}" * (rest > 0)


def _in_mid_sentence(subject: str) -> str:
    subject = subject[found.end() :] if (found := CONVENTIONAL.match(subject)) else subject
    return subject[0].lower() + subject[1:] if re.match("[A-Z][a-z]+ ", subject) else subject


def body_of(proposal: Proposal) -> str:
    """What grows with the run comes last, so that a body which is cut to fit keeps the rest."""
    blocks = [*_summary(proposal), *_warnings(proposal), *_checks(proposal), "## What changed, and why"]
    for change in proposal.changes:
        blocks += _change(change, titled=len(proposal.changes) > 1)
    blocks.append(
        "---\n\nWritten by coding agents. segue ran the checks above itself; "
        "the accounts of what was done are the agents' own."
    )
    return harmless("\n\n".join(blocks) + "\n")


def _summary(proposal: Proposal) -> Iterator[str]:
    if len(proposal.changes) > 1:
        yield bullets(dict.fromkeys(_prose(change.subject) for change in proposal.changes))


def _warnings(proposal: Proposal) -> Iterator[str]:
    if proposal.warnings or proposal.missing:
        yield "## Before you merge"
    if proposal.missing:
        yield "Planned, and not in this pull request:"
        yield bullets(f"{_prose(subject)} ({why})" for subject, why in proposal.missing)
    for subject, warning in proposal.warnings:
        yield f"**Warning ({escaped(warning.kind)})**" + (f" about “{_prose(subject)}”" if subject else "")
        yield fenced(f"{warning.text}\n{paths_line(warning)}".strip("\n"))


def _checks(proposal: Proposal) -> Iterator[str]:
    yield "## What was checked"
    if proposal.checks:
        yield f"On all the changes together, as of {short(proposal.commit)}, these passed:"
        yield bullets(code(check.command) + " (only on a retry)" * check.flaky for check in proposal.checks)
    else:
        yield "**No check was run on the merged result.** Each change's own checks are given with it."


def _change(change: Change, titled: bool) -> Iterator[str]:
    if titled:
        yield f"### {_prose(change.subject)}"
    more = len(change.files) - _FILES_NAMED_MAX
    checks = (code(check.command) + " (only on a retry)" * check.flaky for check in change.checks)
    says_more = change.objective.strip().rstrip(".") != change.subject or not titled
    facts = {
        "Asked for": _prose(change.objective) if says_more else "",
        "Done when": "; ".join(_prose(each).rstrip(".") for each in change.acceptance),
        f"Done, says {'its author' if change.by_person else 'the agent'}": _prose(change.account),
        "Files": ", ".join(map(code, change.files[:_FILES_NAMED_MAX])) + f" and {more} more" * (more > 0),
        "Checks passed": ", ".join(checks),
        "Unchecked": "" if change.checks else "it has no checks of its own.",
        "Approved by": _prose(change.reviewer or ""),
    }
    yield bullets(f"**{name}:** {value}" for name, value in facts.items() if value)


def _prose(text: str) -> str:
    text, parts, at = brief(text, _TEXT_CHARS_MAX), list[str](), 0
    for found in _AS_CODE.finditer(text):
        parts += (_spaced(text[at : found.start()]), code(found[1] or found[0]))
        at = found.end()
    return "".join((*parts, _spaced(text[at:])))


def _spaced(text: str) -> str:
    """Two pieces of code that touch would read as one."""
    return " " * text.startswith(" ") + escaped(text) + " " * text.endswith(" ") if text.strip() else text
