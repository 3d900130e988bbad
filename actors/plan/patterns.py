"""File patterns, always from the repository's root.

`*`, `?`, `**` and `{a,b}` are a shell's, and match dotfiles too. A pattern that ends in a plain name or
a slash also covers all that is under it. Brackets have two uses: `app/[id]/page.tsx` is a real path
and `*.[ch]` is a class. So they always match themselves, and are a class as well unless they stand
where a route's parameter would. A backslash makes the next character plain.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

ALTERNATIVES_MAX = 1000
"""Beyond this many expansions, braces are plain text. The parser refuses such a pattern."""

_SPECIAL = re.compile(r"[\\*?\[\]{},]|^[!~\s]|\s$")
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_PLAIN = re.compile(r"(?:[^\\*?\[]|\\.)*", re.DOTALL)
_ROUTE = re.compile(r"\[+(?:\.\.\.)?[\w=-]+\]+(?:\.|$)")
_RANGES = re.compile(r"\[(?:\w-\w)+_?\]")
_TOKEN = re.compile(r"\\.|\[[^\]]+\]|.", re.DOTALL)

Segments = tuple[str, ...]


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    """Whether any pattern covers `path`. No patterns cover nothing."""
    return bool(patterns) and _matcher(patterns)(path)


def literal(path: str) -> str:
    """A pattern for that path alone (and for what is in it, if it is a folder)."""
    return _SPECIAL.sub(lambda found: "\\" + found[0], path)


def overlap(a: str, b: str) -> bool:
    """Whether some path could match both patterns. In doubt between two wildcards, yes."""
    return any(_meet(left, right) for left in alternatives(a) for right in alternatives(b))


def covers(patterns: tuple[str, ...], pattern: str) -> bool:
    """Whether `patterns` match all that `pattern` does, judged by a shallow and a deep path that fit it."""
    forms = alternatives(pattern)
    return all(
        matches("/".join(_example(segment, depth) for segment in segments), patterns)
        for segments in forms
        if segments[-1] != "**" or segments[:-1] not in forms
        for depth in (1, 3)
    )


def selects(pattern: str, path: str, *, is_folder: bool) -> bool:
    """Whether the pattern names this very file or folder, as a shell's glob would, not just its parent."""
    names = tuple(unicodedata.normalize("NFC", path).split("/"))
    return any(
        (is_folder or not folders_only) and _walk(segments, names)
        for segments, folders_only in _globs(pattern)
    )


def stems(pattern: str) -> tuple[Segments, ...]:
    """The plain folders and names that each of the pattern's alternatives begins with."""
    return tuple(dict.fromkeys(_stem(segments) for segments in alternatives(pattern)))


def expand_braces(pattern: str) -> list[str] | None:
    """None when there are more than `ALTERNATIVES_MAX`."""
    if "{" not in pattern:
        return [pattern]
    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=ALTERNATIVES_MAX)
    except (bracex.ExpansionLimitException, RecursionError, ValueError, OverflowError):
        return None


@lru_cache(maxsize=32768)
def alternatives(pattern: str) -> tuple[Segments, ...]:
    """The pattern without braces, split at slashes. A folder is spelled out with a last `**`."""
    found: list[Segments] = []
    for segments, folders_only in _globs(pattern):
        names_a_path = bool(segments) and _plain(segments[-1]) is not None
        if names_a_path or (segments and not folders_only):
            found.append(segments)
        if names_a_path or folders_only or not segments:
            found.append((*segments, "**"))
    return tuple(dict.fromkeys(found))


@lru_cache(maxsize=256)
def _globs(pattern: str) -> tuple[tuple[Segments, bool], ...]:
    """Each alternative's segments, and whether it ends in a slash."""
    pattern = unicodedata.normalize("NFC", pattern)
    return tuple(
        (tuple(_escape_route(part) for part in text.split("/") if part not in ("", ".")), text.endswith("/"))
        for text in expand_braces(pattern) or [pattern]
        if text
    )


@lru_cache(maxsize=4096)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """`matches` with its patterns compiled. A path costs its depth, however many patterns there are."""
    by_stem: dict[Segments, list[Segments]] = {}
    for pattern in patterns:
        for segments in alternatives(pattern):
            stem = _stem(segments)
            by_stem.setdefault(stem, []).append(segments[len(stem) :])
    depths = sorted({len(stem) for stem in by_stem})

    def match(path: str) -> bool:
        names = tuple(unicodedata.normalize("NFC", path).removeprefix("./").rstrip("/").split("/"))
        return any(
            _walk(rest, names[depth:])
            for depth in depths
            if depth <= len(names)
            for rest in by_stem.get(names[:depth], ())
        )

    return match


def _escape_route(segment: str) -> str:
    route = _ROUTE.match(segment)
    if route is None or _RANGES.match(segment):
        return segment
    return literal(route[0]) + segment[route.end() :]


def _plain(segment: str) -> str | None:
    """The name that a segment without wildcards stands for."""
    return _ESCAPED.sub(r"\1", segment) if _PLAIN.fullmatch(segment) else None


def _example(segment: str, depth: int) -> str:
    """A name that fits the segment, and that no other pattern spells out."""
    if segment == "**":
        return "/".join("\0" * depth)
    wild = {"*": "\0" * depth, "?": "\0"}
    tokens: list[str] = _TOKEN.findall(segment)
    return "".join(wild.get(token, token.removeprefix("\\")) for token in tokens)


def _stem(segments: Segments) -> Segments:
    names: list[str] = []
    for segment in segments:
        if (name := _plain(segment)) is None:
            break
        names.append(name)
    return tuple(names)


def _walk(segments: Segments, names: Segments) -> bool:
    """Tracks every place in `names` that the segments so far can reach, so nothing backtracks."""
    places = [0]
    for index, segment in enumerate(segments):
        if segment == "**":
            if index == len(segments) - 1:
                return places[0] < len(names)
            places = list(range(places[0], len(names)))
        else:
            fits = _name_pattern(segment).fullmatch
            places = [place + 1 for place in places if place < len(names) and fits(names[place])]
        if not places:
            return False
    return places[-1] == len(names)


@lru_cache(maxsize=4096)
def _name_pattern(segment: str) -> re.Pattern[str]:
    runs = [""]
    for token in _TOKEN.findall(segment):
        if token == "*":
            runs.append("")
        elif token == "?":
            runs[-1] += "."
        elif len(token) > 1 and token[0] == "[":
            runs[-1] += f"(?:{re.escape(token)}|{_character_class(token[1:-1])})"
        else:
            runs[-1] += re.escape(token[-1])
    # Taking each inner run at its first fit loses no match, and keeps `*a*a*a*b` from exploding.
    inner = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + (f"{inner}.*{runs[-1]}" if len(runs) > 1 else ""), re.DOTALL)


def _character_class(body: str) -> str:
    negated = len(body) > 1 and body[0] in "!^"
    spans = [(low, high or low) for low, high in re.findall(r"(.)(?:-(.))?", body[negated:], re.DOTALL)]
    members = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in spans if low <= high)
    return f"[{'^' * negated}{members}]" if members else "(?!)"


def _meet(left: Segments, right: Segments) -> bool:
    """Searches the pairs of places in the two patterns that one path can reach."""
    left, right = ((*side[:-1], "*", "**") if side[-1] == "**" else side for side in (left, right))
    seen = {(0, 0)}
    stack = [(0, 0)]
    while stack:
        i, j = stack.pop()
        a, b = left[i : i + 1], right[j : j + 1]
        if not a and not b:
            return True
        if a == ("**",) or b == ("**",):
            steps = [(i + 1, j)] * len(a) + [(i, j + 1)] * len(b)
        else:
            steps = [(i + 1, j + 1)] if a and b and _names_meet(a[0], b[0]) else []
        stack.extend(step for step in steps if step not in seen)
        seen.update(steps)
    return False


def _names_meet(a: str, b: str) -> bool:
    for name, other in ((_plain(a), b), (_plain(b), a)):
        if name is not None:
            return _name_pattern(other).fullmatch(name) is not None
    left, right = _TOKEN.findall(a), _TOKEN.findall(b)
    return _ends_agree(left, right) and _ends_agree(left[::-1], right[::-1])


def _ends_agree(left: list[str], right: list[str]) -> bool:
    for a, b in zip(left, right, strict=False):
        if "*" in (a, b):
            break
        if (_plain(a) is not None or _plain(b) is not None) and not _names_meet(a, b):
            return False
    return True
