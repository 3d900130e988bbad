"""Reads a reviewer's verdict: the report's `verdict` field or, without one, the summary's first word.

Only a plain answer counts. One that is hedged, or that the summary contradicts, is no verdict, and the
reviewer is asked again. Asking costs a turn, while a misread verdict completes or fails a task.
"""

import re
from typing import Literal

from ..protocol.reports import Report

Verdict = Literal["approved", "changes"]

_FIELDS: dict[Verdict, re.Pattern[str]] = {
    "approved": re.compile(r"approved?"),
    "changes": re.compile(r"changes(?: (?:are )?(?:requested|required|needed))?|request changes|rejected"),
}
_FIRST_WORD = re.compile(r"[\W_]*(approved|changes)(?![^\W_])[*_`]*(.*)", re.IGNORECASE | re.DOTALL)
_DENIAL = re.compile(r"\s*\?|\W*(?:no|nope|none|false|never|n/a)\s*(?:$|[^\w\s-]|- )|\W*not\b", re.IGNORECASE)
_CONDITION = re.compile(
    r"(?:^|[^\w\s])\s*(?:if|once|when|after|only|but|except|however|although|though|yet)\b"
    r"|\b(?:only (?:if|once|when|after)|provided|providing|assuming|unless|until|pending|subject to"
    r"|(?:as|so) long as|on (?:the )?condition|conditional(?:ly)?|contingent|provisional(?:ly)?"
    r"|tentative(?:ly)?|in principle|before (?:merg|land)\w*"
    r"|(?:must|needs? to|has to|have to|should) (?:be|first|fix))\b"
    r"|^\W*(?:with (?:\w+ )?(?:changes|conditions?|reservations?|caveats?)|(?:in )?part(?:ly|ially)?)\b",
    re.IGNORECASE,
)
_OBJECTION = re.compile(
    r"(?<!no )(?<!no further )(?:\b(?-i:CHANGES)\b|\bchanges (?:are )?(?:needed|required|requested))"
    r"|\b(?:not|cannot|can.t|won.t|don.t) (?:yet |be )?approv|\b(?-i:REJECTED)\b",
    re.IGNORECASE,
)
_DEMAND = re.compile(r"\s*(?:$|[^\w\s]|(?:are )?(?:requested|required|needed)\b)", re.IGNORECASE)
_PRAISE = re.compile(
    r"^\W*(?:(?:look|seem|are|is) (?:all )?(?:good|fine|right|correct|ok)|lgtm|approved)"
    r"|^\W*(?:requested|required|needed)\W+(?:no|none)\s*(?:$|[^\w\s])"
    r"|(?<!not )(?<!be )\b(?-i:APPROVED)\b",
    re.IGNORECASE,
)


def verdict_of(report: Report) -> Verdict | None:
    opening = _FIRST_WORD.match(report.summary)
    if not report.verdict:
        return _plainly(*opening.groups()) if opening else None
    words = " ".join(re.findall(r"[^\W_]+|\?", report.verdict.lower()))
    stated: Verdict | None = next(
        (verdict for verdict, form in _FIELDS.items() if form.fullmatch(words)), None
    )
    if opening is None:
        return None if stated == "approved" and _OBJECTION.search(report.summary) else stated
    implied = _plainly(*opening.groups())
    if opening[1].lower() == "approved":
        return stated if implied == stated or (implied is None and stated == "changes") else None
    return stated if implied in (None, stated) else None


def _plainly(word: str, rest: str) -> Verdict | None:
    if word.lower() == "approved":
        return (
            None if _DENIAL.match(rest) or _CONDITION.search(rest) or _OBJECTION.search(rest) else "approved"
        )
    is_plain = word.isupper() or _DEMAND.match(rest)  # Otherwise it may only be a sentence's subject.
    says_none = re.fullmatch(r"\W*(?:no|none)(?: needed| required)?\W*", rest, re.IGNORECASE)
    return "changes" if is_plain and not (says_none or _PRAISE.search(rest)) else None


def approves(report: Report) -> bool:
    return verdict_of(report) == "approved"
