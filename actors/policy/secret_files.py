"""Finds the secrets in a file of settings, whatever its format.

The formats differ in little that matters here: a name, a sign, and a value that may be quoted. So the text
is searched, not parsed, and a file that is damaged or of an unknown format still gives what it can.
"""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from .common_words import is_common
from .secret_shapes import KEY_BEGINS, TOKEN, URL_PASSWORD, WEBHOOK, is_secret_name

_QUOTED = r"\"(?:[^\"\\\n]|\\.)*+\"|'[^'\n]*+'"
_SETTING = re.compile(
    rf"(?<![\w.-])([\w.-]{{3,80}}+)[\"']?[ \t]*+(?:=>?|:)[ \t]*+(?=({_QUOTED}|[^\r\n]{{0,4000}}+))"
)
_NETRC = re.compile(r"(?:^[ \t]*|\blogin \S+ )password[ \t]+([^\s=:]\S*)[ \t\r]*$", re.MULTILINE)
_ELEMENT = re.compile(r"<([\w.-]{3,80})>([^<>\n]+)</")
_WEBHOOK = re.compile(rf"(?:{WEBHOOK})([\w/-]{{16,}})")
_NAME_IN_A_FILE = re.compile(
    r"(?:^|[_.-])(?:auth|pass|pwd|salt|pepper|key[_-]data|(?:secret|password|token|key)_?\d+)$"
    r"|(?:^|[_.-])(?:secret|password)_(?:prod|dev|test|live|old|new)\w*$|[a-z](?:Secret|Token)$",
    re.IGNORECASE,
)
_PUBLIC_NAME = re.compile(r"public|publishable", re.IGNORECASE)
_REFERENCE = re.compile(r"\$[({]|\$[A-Z_]+$|\{\{|<.*>$|%\(|[\[{]|\.{0,2}/[\w.-]+/|\.{1,2}/|~/|\w+://")
_FILE_NAME = re.compile(r"[\w./-]+\.(?:json|pem|key|txt|p12|crt|ya?ml)")
_BARE_TOKEN = re.compile(r"[\w.~+/=-]{12,4000}", re.ASCII)
_RANDOM = re.compile(r"(?:[A-Za-z]+\d+){2}|(?:\d+[A-Za-z]+){2}")
_KEY_ROW = re.compile(r"[A-Za-z0-9+/]{32,}=*")


def secrets_in_file(text: str) -> tuple[str, ...]:
    """The values that are distinctive enough that to find one elsewhere means a leak. Longest first."""
    return tuple(value for value in passwords_in_file(text) if not is_common(value))


def passwords_in_file(text: str) -> tuple[str, ...]:
    """As `secrets_in_file`, with those that are common words."""
    text = text.removeprefix("\ufeff")
    named = [value for value in _named(text) if not (_REFERENCE.match(value) or _FILE_NAME.fullmatch(value))]
    found = [*named, *TOKEN.findall(text), *_WEBHOOK.findall(text), *url_passwords(text), *_key_rows(text)]
    if _BARE_TOKEN.fullmatch(bare := text.strip()) and _RANDOM.search(bare) and not _REFERENCE.match(bare):
        found.append(bare)
    return longest_first(value for value in found if value and "\n" not in value and "-----" not in value)


def url_passwords(text: str) -> list[str]:
    return [form for _, password in URL_PASSWORD.findall(text) for form in (password, unquote(password))]


def longest_first(values: Iterable[str]) -> tuple[str, ...]:
    """The order in which to mask them, since one may hold another."""
    return tuple(sorted(set(values), key=lambda value: (-len(value), value)))


def _named(text: str) -> Iterator[str]:
    yield from _NETRC.findall(text)
    for name, written in (*_SETTING.findall(text), *_ELEMENT.findall(text)):
        if not (is_secret_name(name) or _NAME_IN_A_FILE.search(name)) or _PUBLIC_NAME.search(name):
            continue
        if not re.fullmatch(_QUOTED, written):
            yield re.split(r"(?:^|\s)[#;]|[,;] ?\w+[=:]|\s}", written)[0].strip().lstrip("\"'")
            continue
        yield written[1:-1]
        with contextlib.suppress(ValueError):
            yield json.loads(written)


def _key_rows(text: str) -> Iterator[str]:
    for rest in KEY_BEGINS.split(text)[1:]:
        rows = _KEY_ROW.findall(rest.partition("-----END")[0].replace("\\n", "\n"))
        # The first row of an OpenSSH key says only how it is encoded, and is the same in every key.
        yield from (row for row in rows if not row.startswith("b3BlbnNzaC1rZXktdjEA"))
