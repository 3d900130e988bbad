"""From a file's bytes to plain dicts, lists and scalars, whichever format it is in.

Numbers arrive as text, spelled as in the file, and the key decides what they are: so `id = 1.10`
stays "1.10", and all three formats are read by the same rules.
"""

import json
import re
import tomllib
from typing import Any

from .limits import DEPTH_MAX, FILE_BYTES_MAX
from .lines import key_places
from .problems import Problems, Where
from .syntax_errors import duplicate_key, likely_format, syntax_error, too_deep

_FORMATS = {"toml": "toml", "yaml": "yaml", "yml": "yaml", "json": "json", "jsonc": "json"}
_JSON_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_JSON_COMMENT = re.compile(_JSON_STRING + r"|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_JSON_LAST_COMMA = re.compile(_JSON_STRING + r"|,(?=\s*+[\]}])")


def read_document(data: bytes, filename: str, problems: Problems) -> object:
    if len(data) > FILE_BYTES_MAX:
        raise problems.fatal(
            (),
            f"the file is larger than the limit of {FILE_BYTES_MAX // 2**20} MiB",
            "Check that this is the plan. Long text belongs in files that the objectives name.",
        )
    text = decode(data, problems)
    if not text.strip():
        raise problems.fatal((), "the file is empty", "Run `segue init` for a starter plan.", 1)
    form = named_format(filename) or likely_format(text)
    if form == "yaml":
        from .yaml_document import read_yaml  # ruamel is slow to import.

        return read_yaml(text, problems)
    try:
        return _read_toml(text, problems) if form == "toml" else _read_json(text, problems)
    except RecursionError:
        raise too_deep(problems, None) from None


def decode(data: bytes, problems: Problems) -> str:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"this is not {error.encoding.upper()} text (byte 0x{error.object[error.start]:02x})"
        raise problems.fatal((), message, "Save it as plain text in UTF-8.", line) from None
    return re.sub(r"\r\r\n|\r\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))


def named_format(filename: str) -> str | None:
    """By extension, also under a second one such as `.txt`."""
    for extension in reversed(filename.rpartition("/")[2].lower().split(".")[1:]):
        if extension in _FORMATS:
            return _FORMATS[extension]
    return None


def _read_toml(text: str, problems: Problems) -> object:
    # tomllib takes quadratic time over a dotted key.
    if deep := re.search(rf"^[ \t\[]*+(?:[\w-]++\.){{{DEPTH_MAX},}}+[\w-]++[ \t]*[=\]]", text, re.MULTILINE):
        raise too_deep(problems, text.count("\n", 0, deep.start()) + 1)
    try:
        document = tomllib.loads(text, parse_float=str)
    except ValueError as error:
        reason, _, place = str(error).partition(" (at ")
        number = re.match(r"line (\d+)", place)
        line = int(number[1]) if number else text.rstrip().count("\n") + 1
        fix = 'Put text in quotes, as in timeout = "90s", commas between values, and close every bracket.'
        if re.search("overwrite|twice|Duplicate|redefine", reason):
            reason = "a key or table is set twice"
            fix = "Keep one of the two. Each task begins with its own [[tasks]] line."
        elif re.search("Unescaped|hex value", reason):
            fix = "Put text that holds a backslash in 'single quotes', or double the backslash."
        raise syntax_error(problems, "TOML", reason, text, line, fix) from None
    problems.lines = lambda: dict([((), 1), *reversed(key_places(text, toml=True))])
    return document


def _read_json(text: str, problems: Problems) -> object:
    repeats: list[bool] = []

    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            repeats.append(True)
        return found

    # Editors allow comments and a last comma, and neither can be misread.
    for extra in (_JSON_COMMENT, _JSON_LAST_COMMA):
        text = extra.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    try:
        document = json.loads(text, object_pairs_hook=table, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        fix = 'Put keys and text in "double quotes", a comma between values, and double each backslash.'
        raise syntax_error(problems, "JSON", error.msg, text, error.lineno, fix) from None
    problems.lines = lambda: dict([((), 1), *reversed(key_places(text, toml=False))])
    if repeats:
        _report_repeats(text, problems)
    return document


def _report_repeats(text: str, problems: Problems) -> None:
    first: dict[Where, int] = {}
    repeated: Where | None = None
    for where, line in key_places(text, toml=False):
        if repeated and where[: len(repeated)] == repeated and where != repeated:
            continue
        repeated = where if where in first else None
        if repeated:
            duplicate_key(problems, where, first[where], line)
        first.setdefault(where, line)
    if not first:
        raise too_deep(problems, None)
