"""Sorts a program's own error messages. An agent's words never come here."""

import re
from typing import Literal

_AUTH = re.compile(
    r"\b40[13]\b|api.?key|unauthori[sz]ed|authenticat|/login|\blog ?in\b|logged (?:in|out)|sign.?in"
    r"|(?:oauth|access|refresh) token|credentials",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"\b429\b|rate.?limit|usage limit|(?:hit|reached) your [\w -]{0,20}limit|limit (?:reached|resets)|quota"
    r"|credit balance|out of (?:credits|extra usage)|too many requests|resource.exhausted|cooling down"
    r"|insufficient (?:balance|credits|funds)|would exceed your",
    re.IGNORECASE,
)
_OUT_OF_CONTEXT = re.compile(
    r"context (?:limit|length|size) (?:reached|exceeded)|context_length_exceeded|(?:prompt|input) is too long"
    r"|(?:out of room in|exceeds?|exceeded|reached) (?:the|its|this|your) [\w'’ ]{0,30}?context"
    r"|maximum context length|context (?:window )?is full|input token count.{0,30} exceeds"
    r"|(?:conversation|session|history) (?:is )?too (?:long|large)|exceed context limit",
    re.IGNORECASE,
)
_STOPPED = re.compile(r"(?:Conversation )?interrupted|Request cancelled", re.IGNORECASE)


def is_out_of_context(notice: str) -> bool:
    return _OUT_OF_CONTEXT.search(notice) is not None


def named_trouble(notice: str) -> Literal["auth", "limit"] | None:
    if is_out_of_context(notice):
        return None
    if _LIMIT.search(notice) and "context limit" not in notice.lower():
        return "limit"
    return "auth" if _AUTH.search(notice) else None


def classify(notice: str) -> Literal["auth", "limit", "error", "idle"]:
    """What a notice that ended a turn means."""
    return "idle" if _STOPPED.match(notice) else named_trouble(notice) or "error"
