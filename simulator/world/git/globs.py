"""The plan's file patterns, matched without segue's own matcher, so that a bug there does not cancel out."""

import re
from functools import lru_cache
from unicodedata import normalize

import bracex

_TOKEN = re.compile(r"\\.|\[[^\]]+\]|.", re.DOTALL)
_WILD = re.compile(r"(?<!\\)[*?\[]")
_ROUTE_PARAMETER = re.compile(r"(?!\[(?:\w-\w)+_?\])\[+(?:\.\.\.)?[\w=-]+\]+(?=\.|$)")


def fits(path: str, patterns: tuple[str, ...]) -> bool:
    return any(_regex(pattern).fullmatch(normalize("NFC", path) + "/") for pattern in patterns)


@lru_cache(maxsize=32768)
def _regex(pattern: str) -> re.Pattern[str]:
    forms = bracex.expand(pattern, keep_escapes=True) if "{" in pattern else [pattern]
    return re.compile("|".join(_form(normalize("NFC", form)) for form in forms if form), re.DOTALL)


def _form(pattern: str) -> str:
    """Every name is matched with a slash after it."""
    names = [
        re.sub(r"[\[\]]", r"\\\g<0>", route[0]) + name[route.end() :]
        if (route := _ROUTE_PARAMETER.match(name))
        else name
        for name in pattern.split("/")
        if name not in ("", ".")
    ]
    body = "".join("(?:[^/]+/)*" if name == "**" else _name(name) for name in names)
    if not names or not _WILD.search(names[-1]):
        return f"{body}.*"
    return f"{body}.+" if names[-1] == "**" or pattern.endswith("/") else body


def _name(pattern: str) -> str:
    tokens: list[str] = _TOKEN.findall(pattern)
    return "".join({"*": "[^/]*", "?": "[^/]"}.get(token) or _character(token) for token in tokens) + "/"


def _character(token: str) -> str:
    if len(token) == 1 or token[0] == "\\":
        return re.escape(token[-1])
    negated = token[1] in "!^" and len(token) > 3
    spans: list[tuple[str, str]] = re.findall(r"(.)(?:-(.))?", token[1 + negated : -1])
    members = "".join(chr(code) for low, high in spans for code in range(ord(low), ord(high or low) + 1))
    return f"(?:{re.escape(token)}|[{'^/' * negated}\\0{re.escape(members)}])"
