"""Finds a task's report in text.

An envelope is a marker that starts a line, then `key: value` fields. Agents bend the layout in
every way (bold, bullets, fences, one line, `key=value`), so the layout is read loosely. What makes
it a report is read strictly: the exact marker, the exact task id, and a summary or a reason that
is no placeholder. Quoted text, prose that names a marker, and other tasks' envelopes are nothing.
"""

import re
from dataclasses import dataclass, field
from unicodedata import normalize

from msgspec.structs import replace

from ..protocol.reports import NO_REPORT, Report
from .rows import Wrap, indent, without_controls

DONE = "SUPERSET_WORKER_DONE"
BLOCKED = "SUPERSET_WORKER_BLOCKED"

_KEYS = ("task", "turn", "summary", "files", "checks", "handoff", "reason", "needs", "verdict", "subject")
_NAMES = "|".join(_KEYS)
_DECORATION = " \t⏺●•✦◦*#`_-+·‣⁃∙○▪▫■□◆◇►▶➤➜→–—✓✔✅☑\ufe0f"
_LIST_NUMBER = re.compile(rf"(?:\d{{1,2}}[.)]|\[[xX]\]) [{re.escape(_DECORATION)}]*(?=SUPERSET_WORKER_)")
_SEPARATOR = re.compile(r"(?: [/·•—–-]|[;,|])? *\Z")
_MARKER = re.compile(r"SUPERSET_WORKER_(DONE|BLOCKED)(?![^\W_]|_[^\W_])")
_MENTION = re.compile(r"SUPERSET[_·]WORKER_(?:DONE|BLOCKED)\b")
_FANG = re.compile(r"(?<=SUPERSET)\\*_(?=WORKER)")
_KEY = re.compile(rf"({_NAMES})[*_`]{{0,3}} ?[:=：](?:\*\*|__|[*`](?= ))?", re.IGNORECASE)
_INLINE_KEY = re.compile(rf"(?<![^\s;,|])(?:\*\*)?({_NAMES})(?:\*\*)?[:=](?:\*\*)?", re.IGNORECASE)
_OTHER_KEY = re.compile(r"[A-Za-z][\w-]{0,30}\*{0,2}:\*{0,2}(?: |$)")
_ENDS = ("END_SUPERSET", "```", "~~~", "──", "━━", "---", "╰", "╭", "⎿", "❯", "›", ">", "$ ", "#")
_PLACEHOLDER = re.compile(
    r"[`'\"]?(?:<[^<>]*>?|\[(?!masked)[^\[\]]*\]|\{\{?[^{}]*\}\}?|\.\.\.|…)[`'\".]{0,3}$|<[^<>= ]+ [^<>=]*>"
)
_NO_FILES = ("", "none", "n/a", "-", "(none)", "[]", "no files", "nothing")
_QUOTED_BOX_INDENT_MIN = 12


@dataclass(slots=True)
class _Envelope:
    marker: str
    """DONE, BLOCKED, or empty for fields without a marker."""
    start: int
    end: int = 0
    fields: dict[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True, slots=True)
class Found:
    report: Report
    start: int = 0
    end: int = 0
    """The report takes up rows[start:end]."""


def parse_report(text: str, task: str) -> Report:
    """The last envelope in `text` that is this task's."""
    return find_report(unquoted(without_controls(text).split("\n")), task).report


def turn_message(turn: int, words: str) -> str:
    return f"[turn {turn}] {words} Then end your reply with a new report, with turn: {turn}"


def stated_turn(report: Report) -> int | None:
    number = (report.turn or "").partition(" ")[0]
    return int(number) if number.isascii() and number.isdigit() and len(number) < 9 else None


def defang(text: str) -> str:
    """The same words, but with no marker that could open a report."""
    text = without_controls(text)
    return _FANG.sub("·", text) if "SUPERSET" in text else text


def unquoted(rows: list[str]) -> list[str]:
    """The same rows, out of their boxes, and without the indented rest of what a person typed."""
    kept: list[str] = []
    in_echo = False
    for row in rows:
        if row[:1] not in ("", " "):
            in_echo = row.startswith(("> ", "❯ ", "› ")) and bool(row[2:].strip())
        elif in_echo:
            row = ""
        if "│" in row and row.lstrip().startswith("│"):
            row = "" if indent(row) >= _QUOTED_BOX_INDENT_MIN else row.split("│", 2)[1]
        kept.append(row.rstrip())
    return kept


def find_report(rows: list[str], task: str, wrap: Wrap | None = None) -> Found:
    """As `parse_report`, for rows that a program may have wrapped."""
    text = "\n".join(rows)
    if "SUPERSET" not in text and not any(key in text for key in ("ummary", "eason", "andoff")):
        return Found(NO_REPORT)
    if "\\_" in text:
        rows = text.replace("\\_", "_").split("\n")
    found, count, at, above = Found(NO_REPORT), 0, 0, ""
    while at < len(rows):
        bare = rows[at].lstrip(_DECORATION)
        bare = bare[number.end() :] if (number := _LIST_NUMBER.match(bare)) else bare
        envelope = _open(rows, at, bare, above, task, wrap) if bare else None
        if envelope is None:
            above = bare or above
            at += 1
            continue
        report = _judge(envelope, task, at_top=at < 12 and all(rows[1:at]))
        is_alike = found.report.kind in (envelope.marker.lower(), "malformed") or not envelope.marker
        closes_the_last = is_alike and not envelope.fields and found.end > 0 and at - found.end <= 1
        follows_a_report = found.report.kind in ("done", "blocked")
        is_mention = report.kind == "malformed" and follows_a_report and _is_in_prose(rows, at, envelope)
        if report.kind != "none" and not (closes_the_last or is_mention):
            count += report.kind != "malformed"
            found = Found(report, at, envelope.end)
        at, above = envelope.end, ""
    return Found(replace(found.report, count=count), found.start, found.end)


def _is_in_prose(rows: list[str], at: int, envelope: _Envelope) -> bool:
    """Whether a marker only starts its row by a wrap or in a list. One that stands alone may be meant."""
    above, row = rows[at - 1].strip(), rows[at].strip()
    wraps = bool(above) and not above.endswith((".", "!", "?", ":", "```"))
    is_named = not envelope.fields and (row.startswith(("- ", "* ")) or row.endswith((".", ",")))
    return is_named or (wraps and envelope.end == at + 1 and "reason" not in envelope.fields)


def _open(rows: list[str], at: int, bare: str, above: str, task: str, wrap: Wrap | None) -> _Envelope | None:
    """The envelope that starts at this row, if one does."""
    if rows[at].endswith(("+" + bare, "-" + bare)):
        return None  # A line of a diff. A bullet has a space after it.
    if marker := _MARKER.match(bare):
        rest = bare[marker.end() :].lstrip(" \t*_`:/;,|—–-·•")
        if rest and not _KEY.match(rest):
            names_only_the_task = rest.strip("*`.() ").removeprefix("task ") == task
            return _Envelope(marker[1], at, at + 1, {"task": task}) if names_only_the_task else None
        if rows[at].count("`") == 2 and rows[at].lstrip(" ⏺●•✦-*").startswith("`"):
            rest = rest.removesuffix("`")
        envelope = _read_fields(_Envelope(marker[1], at), rows, rest, wrap)
        sentence_goes_on = not envelope.fields and at + 1 < len(rows) and rows[at + 1].lstrip()[:1].islower()
        return None if sentence_goes_on and envelope.end == at + 1 else envelope
    if _KEY.match(bare):
        envelope = _read_fields(_Envelope("", at), rows, bare, wrap)
        if _MENTION.search(above):
            envelope.fields.clear()  # Dictated in prose, or defanged.
        return envelope
    return None


def _read_fields(envelope: _Envelope, rows: list[str], first: str, wrap: Wrap | None) -> _Envelope:
    values: dict[str, list[str]] = {}
    key, parts, key_indent = "", list[str](), indent(rows[envelope.start])
    if opening := _KEY.match(first):
        key = opening[1].lower()
        parts = values[key] = [first[opening.end() :].strip()]
    inline = {match[1].lower() for match in _INLINE_KEY.finditer(first)} if envelope.marker else set[str]()
    envelope.end = envelope.start + 1
    for at in range(envelope.start + 1, len(rows)):
        row, above = rows[at], rows[at - 1]
        text = row.strip()
        if not text or (not values and text.startswith("```")):
            continue
        bare = text.lstrip(_DECORATION)
        adjacent = at == envelope.end
        named = _KEY.match(bare)
        if bare.startswith("SUPERSET_WORKER_"):
            break
        if named and named[1].lower() not in (*values, *inline):
            key, key_indent = named[1].lower(), indent(row)
            parts = values[key] = [bare[named.end() :].strip()]
        elif wrap and adjacent and key and wrap.wrapped(above, row) and not _is_item(key, text):
            parts += [wrap.glue(above, row), text]
        elif (
            text.startswith(_ENDS)
            or (named and indent(row) <= key_indent)
            or (_MENTION.search(text) and parts != [""])
        ):
            break
        elif _OTHER_KEY.match(bare) and (not key or indent(row) <= key_indent) and parts != [""]:
            key, parts = "", []
        elif not (adjacent or parts == [""]) or (envelope.end == envelope.start + 1 and not values):
            break
        elif (key == "handoff" and parts == ["none"]) or (
            inline and "".join(parts).endswith("handoff: none")
        ):
            break  # Whatever the program prints next is no part of it.
        elif key in ("task", "turn") and parts != [""] and not _INLINE_KEY.search(parts[0][:300]):
            key, parts = "", []
        elif _is_item(key, text):
            parts += ["" if parts == [""] else ", " if key == "files" else "; ", text[2:]]
        else:
            parts += [" ", text]
        envelope.end = at + 1
    envelope.fields = {name: "".join(value).strip() for name, value in values.items()}
    if (first and envelope.marker) or _INLINE_KEY.search(envelope.fields.get("task", "")):
        _split_inline(envelope.fields)
    return envelope


def _is_item(key: str, text: str) -> bool:
    return bool(key) and text.startswith(("- ", "* ", "• "))


def _split_inline(fields: dict[str, str]) -> None:
    """In a one-line envelope, a value runs up to the next key that has not been seen."""
    for key, text in list(fields.items()):
        start = 0
        for match in _INLINE_KEY.finditer(text):
            if match[1].lower() not in fields:
                fields[key] = _SEPARATOR.sub("", text[start : match.start()].strip(), count=1).rstrip()
                key, start = match[1].lower(), match.end()
                fields[key] = ""
        fields[key] = text[start:].strip().removesuffix(" /").rstrip("; ")


def _judge(envelope: _Envelope, task: str, at_top: bool) -> Report:
    fields = envelope.fields
    named = fields.get("task", "")
    essence = fields.get("reason" if envelope.marker == "BLOCKED" else "summary", "")
    if _PLACEHOLDER.match(essence) or (named and not _names(named.casefold(), task.casefold())):
        return NO_REPORT
    real = {key: value for key, value in fields.items() if not _PLACEHOLDER.match(value)}
    if not envelope.marker:
        lost_its_marker = named and ("summary" in real or "reason" in real)
        lost_its_top = at_top and "handoff" in real
        return Report("malformed") if lost_its_marker or lost_its_top else NO_REPORT
    if not essence and len(real) < len(fields):
        return NO_REPORT
    if not essence or not _names(named, task):
        return Report("malformed")
    return Report(
        "done" if envelope.marker == "DONE" else "blocked",
        summary=real.get("summary", ""),
        files=_paths(real.get("files", "")),
        checks=real.get("checks", ""),
        handoff=real.get("handoff", ""),
        reason=real.get("reason", ""),
        needs=real.get("needs", ""),
        turn=real.get("turn", "").strip("`*'\"[]. ") or None,
        verdict=real.get("verdict", ""),
        subject=real.get("subject", ""),
    )


def _names(value: str, task: str) -> bool:
    if value == task:
        return bool(task)
    name, _, rest = normalize("NFC", value).partition(" ")
    name, task = name.rstrip(",;").strip("`*'\""), normalize("NFC", task)
    return bool(task) and name == task and (not rest or rest.startswith(("(", "—", "–", "- ")))


def _paths(value: str) -> tuple[str, ...]:
    if value.lower().strip("`. ") in _NO_FILES or value.lower().startswith("none ("):
        return ()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    paths = (path.strip(" `'\"") for path in re.split(r"[,;，、]", value))
    return tuple(path for path in paths if path)
