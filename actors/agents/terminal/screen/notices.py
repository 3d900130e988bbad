"""Sorts the messages with which a program stops.

What a layout shows to be the program's own is sorted by any telling word. Other text may be an agent's or a
tool's, and must be worded as services word their notices.
"""

import re
from typing import Literal

from ...rows import flat
from ...screen_layout import shell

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
_SAYS_LIMIT = re.compile(
    r"\b(?:hit|reached|exceeded|exhausted|used up|used all(?: of)?) (?:your|its|the) (?:[\w.'’-]+ ){0,4}?"
    r"(?:(?:usage|rate|session|daily|weekly|monthly|hour|spend\w*|message|plan) (?:limit|cap)"
    r"|quota|credits|allowance|capacity|tokens for)|\b(?:hit|reached) your (?:[\w.'’-]+ ){0,3}limit"
    r"|\bout of (?:\w+ )?(?:usage|credits|quota|messages)|\bno (?:\w+ )?(?:credits|usage) (?:left|remaining)"
    r"|\b(?:usage|rate|session|daily|weekly|monthly|hour|spend\w*|credits?|quota|allowance)(?: limit| cap)? "
    r"(?:is |was |has been )?(?:reached|exceeded|exhausted|used up)|limit (?:reached\W+)?(?:to |will )?reset"
    r"|credit balance is too low|insufficient[ _](?:quota|credits|balance|funds)|resource_exhausted"
    r"|429 too many|rate_limit_error|usage_limit_reached",
    re.IGNORECASE,
)
_NAMES_A_RESET = re.compile(
    r"\b(?:resets?|renews?)(?: at| on| in)? (?:\d|tomorrow|\w{3,9}\.?,? (?:at )?\d)", re.I
)
_TO_THE_USER = re.compile(r"\b(?:your?|resets?|try again|upgrade)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\bI\b")
_ERROR = re.compile(
    r"error|fail|time[d ]*out|overload|connect|network|stream|unavailable|try again|\b[45]\d\d\b",
    re.IGNORECASE,
)
_CRASH = re.compile(
    r"\w(?:Error|Exception)\b|not found|No such file|^fatal|^panic|Killed|core dumped|\.\w+:\d"
)
_TYPED_END = re.compile(r"with ?turn: ?\d+ ?'")
_NOTICE_WORDS_MIN = 5
_ROWS_AT_REST = 3
_ROWS_AT_EXIT = 8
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
    limited = _LIMIT.search(notice) or _SAYS_LIMIT.search(notice) or _NAMES_A_RESET.search(notice)
    if limited and "context limit" not in notice.lower():
        return "limit"
    return "auth" if _AUTH.search(notice) else None


def classify(notice: str) -> Literal["auth", "limit", "error", "idle"]:
    """What a notice that ended a turn means."""
    return "idle" if _STOPPED.match(notice) else named_trouble(notice) or "error"


def is_unknown(notice: str) -> bool:
    """For one that is classed as an error: it does not even read like one that would pass."""
    return _ERROR.search(notice) is None


def says_limit(text: str) -> bool:
    return _SAYS_LIMIT.search(text) is not None and not is_out_of_context(text)


def limit_at_end(rows: list[str], has_exited: bool) -> str:
    """The notice of a usage limit among the last rows, if there is one."""
    last = _last_rows(rows, _ROWS_AT_EXIT if has_exited else _ROWS_AT_REST)
    text = _TYPED_END.split(flat(last))[-1]
    if not says_limit(text) or not (has_exited or _TO_THE_USER.search(text)):
        return ""
    first = next((at for at in range(len(last) - 1, -1, -1) if says_limit(flat(last[at:]))), 0)
    notice = flat(last[first:]).lstrip("⎿●•■✕ ")
    return "" if _FIRST_PERSON.search(notice) else notice


def other_notice(rows: list[str]) -> str:
    """The last row, if it is a sentence that a service may have written: no crash, and no agent's "I"."""
    line = flat(_last_rows(rows, 1)).lstrip("⎿●•■✕ ")
    is_own = _FIRST_PERSON.search(line) or _CRASH.search(line) or _TYPED_END.search(line)
    return "" if is_own or len(line.split()) < _NOTICE_WORDS_MIN else line


def _last_rows(rows: list[str], count: int) -> list[str]:
    kept = [row.rstrip() for row in rows[-4 * _ROWS_AT_EXIT :] if any(map(str.isalnum, row))]
    while kept and (shell.PROMPT.fullmatch(kept[-1]) or kept[-1].startswith("Pane is dead")):
        kept.pop()
    return kept[-count:]
