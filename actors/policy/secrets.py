"""Masks secrets in observed output, before an actor or the trace sees it.

Text arrives as screens, as check output and as JSON that holds either. JSON is taken apart, its
strings masked as text, and put back in place, so that it stays valid and keeps its layout. A
masked screen keeps its line breaks.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple
from urllib import parse

from ..text import without_surrogates
from .common_words import DISTINCTIVE_CHARS_MIN, is_common
from .secret_files import longest_first, secrets_in_file, url_passwords
from .secret_rows import (
    KEY_ROW,
    mask_private_keys,
    mask_tokens_at_the_edge,
    mask_value,
    mask_wrapped,
    probes_of,
)
from .secret_shapes import (
    KEY_BEGINS,
    KEY_ENDS,
    MASK,
    SECRET_NAME,
    TOKEN,
    TOKEN_STARTS,
    URL_PASSWORD,
    WEBHOOK,
    is_secret_name,
)

__all__ = ["MASK", "mask", "secret_values", "secrets_in_file"]

_JSON_DEPTH_MAX = 4
_COLOUR = re.compile(r"\x1b(?:\[[\d;:]*[mK]|\(B)")
_HEADER = re.compile(
    r"(\b[Bb]earer +(?=[\w.~+/-]{0,200}?\d|[\w.~+/-]{24})"
    r"|\b(?i:authorization)\\?[\"']?: ?\\?[\"']?(?i:basic|token|bearer) )"
    r"[\w.~+/=-]{8,}",
    re.ASCII,
)
_IN_CONTEXT = re.compile(
    r"(--(?:[a-z]+-){0,2}(?:password|token|secret|api-key) (?=[\w.~+/=-]{0,200}?\d)"
    r"|\bcurl [^\n]{0,300}?(?<= )(?:-u|--user) ['\"]?[\w.@-]{0,100}:"
    rf"|{WEBHOOK}|\b(?i:cookie): [\w.-]{{1,80}}=)"
    r"[\w.~+/=%-]{8,}",
    re.ASCII,
)
_CONTEXT_HINTS = ("--", "hooks", "ookie:", "curl ")
_HINTS = ("key", "token", "secret", "passw", "credential", "_pass", "_pwd")
_ALL_HINTS = (*_HINTS, "bearer", "authorization", "hooks", "cookie:", "curl ")
_NEVER_ESCAPED = re.compile(r"[ !#-.0-\[\]-~]+")
_ASSIGNMENT = re.compile(
    r"(?<![\w.-])([\w.-]{3,80}+)((?:\\?[\"'])?(?: ?=> ?|=| {1,40}= | ?: {1,40}|(?<=[\"']):|:(?=[\"'])))"
    r"(?:(\\?\")((?:[^\"\n\\]|(?<!\\\")\\[^\"\n]){1,4000}+)(?=\\?\")|(\\?')([^'\n\\]{1,4000}+)(?=\\?')"
    r"|([^\s\"'\\&;,()\[\]{}<>`]++)(?![(\[]))",
    re.ASCII,
)
_KEY_LAST_ROW = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]++={1,2}$")
_CODE = re.compile(r"[A-Za-z_][\w.]*")
_TYPE_NAME = re.compile(r"[A-Za-z]{1,8}\d{1,3}")
_NOT_A_VALUE = re.compile(r"[$<{%*=]|(?:true|false|none|null|nil|yes|no|\d{1,5}|\.\.\.)$", re.IGNORECASE)
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_JSON_STRING = re.compile(rf"({_STRING})(\s*+:)?")
_ENV_OBJECT = re.compile(rf'"env"\s*+:\s*+\{{(?:\s*+{_STRING}\s*+:\s*+{_STRING}\s*+,?)++')
_PAIR = re.compile(rf"({_STRING}\s*+:\s*+){_STRING}")


class _Rules(NamedTuple):
    known: tuple[str, ...]
    names: tuple[str, ...]
    framing: frozenset[str]


def secret_values(environ: Mapping[str, str]) -> tuple[str, ...]:
    """The values in an environment that look like secrets, longest first."""
    values = [password for value in environ.values() for password in url_passwords(value)]
    for name, value in environ.items():
        if (is_secret_name(name) or TOKEN.fullmatch(value)) and not value.startswith(("/", "~/")):
            values += (secrets_in_file(value) or value.splitlines()) if "\n" in value.strip() else [value]
    return longest_first(value.strip() for value in values if len(value) >= DISTINCTIVE_CHARS_MIN)


def mask(
    text: str, known: tuple[str, ...] = (), names: tuple[str, ...] = (), framing: frozenset[str] = frozenset()
) -> str:
    """`text` with every secret replaced by `MASK`.

    `known` are exact values to mask as well; one that is a common word, only where it is assigned. Never
    masked are `names`. `framing` says that the text is a program's JSON reply, and which keys hold no text.
    """
    return text and _mask(without_surrogates(text), _Rules(known, names, framing), 0)


def _mask(text: str, rules: _Rules, depth: int) -> str:
    if '"env"' in text:
        text = _ENV_OBJECT.sub(lambda env: _PAIR.sub(rf'\1"{MASK}"', env[0]), text)
    if "\\u" not in text and not _suspect(text) and not _may_hold(text, rules.known):
        return _mask_json(text, rules, depth) if '"env\\' in text and depth < _JSON_DEPTH_MAX else text
    if depth < _JSON_DEPTH_MAX and text.lstrip()[:1] in ("{", "[", '"') and _is_json(text):
        return _mask_json(text, rules, depth)
    if depth < _JSON_DEPTH_MAX and ("\n{" in text or "}\n" in text):
        # JSON Lines, perhaps with the first one cut.
        lines = text.split("\n")
        whole = [line.startswith("{") and _is_json(line) for line in lines]
        if any(whole):
            runs = groupby(zip(whole, lines, strict=True), key=lambda pair: pair[0])
            texts = [(is_json, "\n".join(line for _, line in run)) for is_json, run in runs]
            return "\n".join(_mask_json(t, rules, depth) if j else _mask_text(t, rules) for j, t in texts)
    return _mask_text(text, rules)


def _suspect(text: str) -> bool:
    return (
        _has_any(text.lower(), _ALL_HINTS) or _has_any(text, TOKEN_STARTS) or ("://" in text and "@" in text)
    )


def _has_any(text: str, parts: tuple[str, ...]) -> bool:
    for part in parts:  # noqa: SIM110  This runs on every read, and `any` is slower.
        if part in text:
            return True
    return False


def _may_hold(text: str, known: tuple[str, ...]) -> bool:
    """Whether a known value may be in `text`, however rows, colours or JSON break it up."""
    if not known:
        return False
    probes = _probes(known)
    return probes is None or "\x1b" in text or _has_any(text, probes)


@lru_cache(maxsize=8)
def _probes(known: tuple[str, ...]) -> tuple[str, ...] | None:
    """Of each, the longest stretch that no escaping changes. None if one has no such stretch."""
    probes = {probe for value in known for spelling in _spellings(value) for probe in probes_of(spelling)}
    plain = {max(_NEVER_ESCAPED.findall(probe), key=len, default="") for probe in probes}
    return None if "" in plain else tuple(plain)


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _mask_json(text: str, rules: _Rules, depth: int) -> str:
    name, name_end = "", 0
    in_key = False  # A log can give each row of a private key a string of its own.

    def masked(part: re.Match[str]) -> str:
        nonlocal name, name_end, in_key
        try:
            value: str = json.loads(part[1]) if "\\" in part[1] else part[1][1:-1]
        except ValueError:
            return part[0]
        named = name if not text[name_end : min(part.start(), name_end + 20)].strip() else ""
        name, name_end = value if part[2] else "", part.end()
        if not part[2] and value and is_secret_name(named):
            return f'"{MASK}"'
        if depth == 0 and rules.framing and (part[2] or named in rules.framing):
            return part[0]
        clean = _mask(without_surrogates(value), rules, depth + 1)
        if in_key:
            clean = _KEY_LAST_ROW.sub(MASK, KEY_ROW.sub(MASK, clean))
        if "PRIVATE KEY" in value:
            in_key = not KEY_ENDS.search(value) and bool(KEY_BEGINS.search(value))
        return (
            part[0] if clean == value else json.dumps(clean, ensure_ascii=part[1].isascii()) + (part[2] or "")
        )

    return _JSON_STRING.sub(masked, text)


def _mask_text(text: str, rules: _Rules) -> str:
    if _COLOUR.search(text):
        # Colours can split a secret, or part it from its name. Only a row that holds one loses them.
        plain = _COLOUR.sub("", text)
        rows, plain_rows, masked = (each.split("\n") for each in (text, plain, _mask_plain(plain, rules)))
        if len(masked) != len(rows):
            return "\n".join(masked)
        return "\n".join(
            new if new != old else row for row, old, new in zip(rows, plain_rows, masked, strict=True)
        )
    return _mask_plain(text, rules)


def _mask_plain(text: str, rules: _Rules) -> str:
    if names := [re.escape(name) for name in rules.names if name in text]:
        parts = re.split(rf"(?<![^\W_])({'|'.join(names)})(?![^\W_])", text)
        parts[::2] = [_mask_plain(part, rules._replace(names=())) for part in parts[::2]]
        return "".join(parts)
    for value in rules.known:
        if value not in MASK and not is_common(value):
            for spelling in _spellings(value):
                text = mask_value(text, spelling)
    if not _suspect(text):
        return text
    if "PRIVATE KEY" in text:
        text = mask_private_keys(text)
    mask_shapes = partial(_mask_shapes, known=rules.known)
    if _has_any(text, TOKEN_STARTS):
        text = mask_tokens_at_the_edge(text)
    return mask_shapes(mask_wrapped(text, mask_shapes))


@lru_cache(maxsize=1024)
def _spellings(value: str) -> tuple[str, ...]:
    """As it is, and as it is escaped in JSON, in a traceback and in a URL."""
    in_json = (json.dumps(value, ensure_ascii=only)[1:-1] for only in (True, False))
    in_url = parse.quote(value, safe="", errors="replace")
    quoted = (value.replace("\\", "\\\\"), repr(f'"{value}')[2:-1])
    return longest_first((value, *in_json, *quoted, in_url, in_url.replace("%20", "+")))


def _mask_shapes(text: str, known: tuple[str, ...]) -> str:
    if _has_any(text, TOKEN_STARTS):
        text = TOKEN.sub(MASK, text)
    lower = text.lower()
    if "bearer" in lower or "authorization" in lower:
        text = _HEADER.sub(rf"\1{MASK}", text)
    if _has_any(text, _CONTEXT_HINTS):
        text = _IN_CONTEXT.sub(rf"\1{MASK}", text)
    if "://" in text and "@" in text:
        text = URL_PASSWORD.sub(rf"\1{MASK}", text)
    if _has_any(lower, _HINTS):
        text = _ASSIGNMENT.sub(partial(_masked_assignment, known=known), text)
    return text


def _masked_assignment(match: re.Match[str], known: tuple[str, ...]) -> str:
    name, sign, quote, value = (
        match[1],
        match[2],
        match[3] or match[5] or "",
        match[4] or match[6] or match[7],
    )
    if not is_secret_name(name) or _NOT_A_VALUE.match(value):
        # The value may hold an assignment of its own, as in `url=https://host/?token=…`.
        if 0 < value.count("=") + value.count(":") < 20:
            value = _ASSIGNMENT.sub(partial(_masked_assignment, known=known), value)
        return name + sign + quote + value
    if value in known and value.lower() != name.lower():  # But not code, as in `password=password`.
        return name + sign + quote + MASK
    as_in_a_shell = sign == "=" and (name.isupper() or name.startswith("--"))
    random = len(value) >= 6 and any(map(str.isdigit, value)) and " " not in value
    is_code = (
        not quote and (sign.endswith(" = ") or "." in value) and _CODE.fullmatch(value) and len(value) < 20
    )
    if "pass" not in name.lower() and not quote:
        is_code = is_code or _TYPE_NAME.fullmatch(value)  # As in `token: uint256`.
    if not SECRET_NAME.search(name[-80:]) and len(value) < DISTINCTIVE_CHARS_MIN:
        return match[0]  # As in `PRIMARY_KEY=id`.
    worded = bool(quote) and "pass" in name.lower() and len(value) >= 6
    return name + sign + quote + MASK if as_in_a_shell or worded or (random and not is_code) else match[0]
