"""Readers of single values. Each takes what people type, and raises `InvalidError` rather than guess."""

import datetime
import re
import unicodedata

from .limits import DOLLARS_MAX, DURATION_MS_MAX, ID_CHARACTERS_MAX, PATTERN_CHARACTERS_MAX
from .patterns import ALTERNATIVES_MAX, expand_braces
from .problems import InvalidError, quoted

TRUE_WORDS = ("true", "yes", "on")
FALSE_WORDS = ("false", "no", "off")

_UNIT_MS = {
    unit: ms
    for units, ms in (
        ("ms millisecond milliseconds", 1),
        ("s sec secs second seconds", 1000),
        ("m min mins minute minutes", 60_000),
        ("h hr hrs hour hours", 3_600_000),
        ("d day days", 86_400_000),
        ("w week weeks", 604_800_000),
    )
    for unit in units.split()
}
_NUMBER = r"(?:[0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})"
_BARE_NUMBER = re.compile(rf"\+?{_NUMBER}(?:e[+-]?[0-9]{{1,2}})?")
_SPAN = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")
_JOINERS: dict[int, None] = dict.fromkeys((0x200C, 0x200D))
"""Invisible, but part of the spelling in Persian and Indic scripts, and of emoji."""


def describe(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(value) if value.bit_length() < 128 else "a huge number"
    kinds: dict[type, str] = {dict: "a table", list: "a list", type(None): "nothing"}
    return kinds.get(type(value), "a date or time")


def text(value: object) -> str:
    if type(value) is int and value.bit_length() < 128:
        return str(value)
    if type(value) is datetime.date:
        return value.isoformat()
    if not isinstance(value, str):
        found = describe(value)
        fix = "Give one value, in quotes." if type(value) is list else "Put the text in quotes."
        raise InvalidError(f"expected text, found {found}", fix)
    if bad := _NOT_TEXT.search(value):
        raise InvalidError(f"the text holds {quoted(bad[0])}, which is no character", "Remove it.")
    return value


def prose(value: object) -> str:
    """Text that says something, without the line breaks that a block string puts around it."""
    if not (found := text(value).strip()):
        raise InvalidError("the text is empty", "Fill it in, or remove it.")
    return found


def line(value: object) -> str:
    found = prose(value)
    if not found.translate(_JOINERS).replace("\u3000", " ").isprintable():
        raise InvalidError(
            f"{quoted(found)} holds a control or invisible character", "Remove that character."
        )
    return found


def name(value: object) -> str:
    """A word that segue hands to another program as an argument."""
    found = line(value)
    if found.startswith("-"):
        raise InvalidError(
            f"{quoted(found)} would be read as an option", "Give a name that does not start with -."
        )
    return found


def task_id(value: object) -> str:
    found = unicodedata.normalize("NFC", line(value))
    fix = "A worker has to repeat the id in its report. Use words joined by - or _, such as api-tests."
    if text(value) != text(value).strip():
        raise InvalidError(
            f"the id {quoted(text(value))} has white space at an end", f"Write {quoted(found)}."
        )
    if len(found) > ID_CHARACTERS_MAX:
        raise InvalidError(f"the id is longer than the limit of {ID_CHARACTERS_MAX} characters", fix)
    if "SUPERSET_WORKER_" in found.upper() or re.fullmatch(r"<.*>|([`*\"']).*\1", found):
        raise InvalidError(f"the id {quoted(found)} would be misread in a report", fix)
    return found


def stays_inside(pattern: str) -> list[str]:
    """The pattern's alternatives, none of which leaves the repository."""
    if len(pattern) > PATTERN_CHARACTERS_MAX or (texts := expand_braces(pattern)) is None:
        raise InvalidError(
            f"{quoted(pattern)} is over the limit of {PATTERN_CHARACTERS_MAX} characters "
            f"or {ALTERNATIVES_MAX} alternatives",
            "Use * or **, or several patterns.",
        )
    for path in texts:
        if re.match(r"/|~/|~$|[A-Za-z]:[\\/]", path) or ".." in path.split("/"):
            fix = 'Write it from the repository\'s root, with no leading / and no "..", as in "src/**".'
            raise InvalidError(f"{quoted(pattern)} leaves the repository", fix)
    return texts


def pattern(value: object) -> str:
    found = line(value)
    texts = stays_inside(found)
    if found.startswith("!"):
        fix = "List what is allowed in `files`, and what is forbidden in `protect`, without the !."
        raise InvalidError(f"{quoted(found)}: a pattern cannot be negated", fix)
    if "\\" in re.sub(r"\\[\\?\[\]{},!~ ()]|(?<![^/])\\\*(?!\*)", "", found):
        fixed = found.replace("\\", "/")
        raise InvalidError(f"{quoted(found)} has a backslash between folders", f"Write {quoted(fixed)}.")
    if any(re.search(r"(?<!\\), |\*,", path) for path in texts):
        fix = 'Write a list, as in ["src/**", "tests/**"]. For a comma in a name, put a backslash before it.'
        raise InvalidError(f"{quoted(found)} looks like several patterns", fix)
    return found


def output(value: object) -> str:
    """A path from the root, in its plainest spelling, in which only `*` is special."""
    found = line(value)
    stays_inside(found)
    names = [name for name in found.split("/") if name not in ("", ".")]
    while names and not names[-1].strip("*"):  # All that is in a folder is that folder.
        names.pop()
    if not names or {".git", ".segue"} & {*map(str.lower, names)}:
        fix = 'Name what the command makes, such as "node_modules".'
        raise InvalidError(f"{quoted(found)} cannot be an output", fix)
    if re.search(r"\*\*|[?\\]|\{.*,.*\}|, |^!", path := "/".join(names)):
        fix = 'List each path, as in ["node_modules", "packages/*/node_modules"].'
        raise InvalidError(f"{quoted(found)} is not one path, and * is the only wildcard here", fix)
    return path


def flag(value: object) -> bool:
    word = describe(value).strip('" ').lower()
    if word not in (*TRUE_WORDS, *FALSE_WORDS, "1", "0"):
        raise InvalidError(f"expected true or false, found {describe(value)}", "Write true or false.")
    return word in (*TRUE_WORDS, "1")


def count(value: object, least: int, most: int) -> int:
    number = _number(value)
    if number is None or number != int(number) or not least <= number <= most:
        fix = f"Write a whole number from {least} to {most}."
        raise InvalidError(f"{describe(value)} is not a number that fits here", fix)
    return int(number)


def dollars(value: object) -> float:
    number = _number(value.strip().removeprefix("$") if isinstance(value, str) else value)
    if number is None or not 0 < number <= DOLLARS_MAX:
        fix = "Write a number of dollars above zero, as in 20 or 0.5."
        raise InvalidError(f"{describe(value)} is not an amount that fits here", fix)
    return number


def duration_ms(value: object) -> int:
    fix = 'Write seconds as a number, or give units, as in "90s", "20m" or "1h30m".'
    if (seconds := _number(value)) is not None:
        total_ms = round(seconds * 1000)
    elif (total_ms := span_ms(value)) is None:
        raise InvalidError(f"expected a duration, found {describe(value)}", fix)
    if not 0 < total_ms <= DURATION_MS_MAX:
        raise InvalidError(f"{describe(value)} is not above zero and within 30 days", fix)
    return total_ms


def span_ms(value: object) -> int | None:
    """Of a duration with units, such as "1h30m"."""
    written = value.strip().lower() if isinstance(value, str) and len(value) < 100 else ""
    spans = _SPAN.findall(written)
    if not spans or _SPAN.sub("", written) or any(unit not in _UNIT_MS for _, unit in spans):
        return None
    return round(sum(float(number) * _UNIT_MS[unit] for number, unit in spans))


def _number(value: object) -> float | None:
    written = (value if isinstance(value, str) else describe(value)).strip().replace("_", "").lower()
    return float(written) if _BARE_NUMBER.fullmatch(written) else None
