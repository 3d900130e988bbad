"""Makes up paths that fit a plan's file patterns, so that any plan can be rehearsed."""

import re
from collections.abc import Iterator

from ....actors.plan.patterns import alternatives
from .globs import fits

_TOKEN = re.compile(r"\\.|\*+|.", re.DOTALL)
_FILE_NAME = re.compile(r".+\.\w+|\.env.*|\.\w+(?:rc|ignore)|[A-Z]\w*file|[A-Z]+")


def examples(patterns: tuple[str, ...], name: str) -> Iterator[str]:
    """Paths that match, with `name` wherever a wildcard leaves room for it."""
    for pattern in patterns:
        forms = alternatives(pattern)
        for segments in forms:
            # A plain name stands for a file and for a folder. Its looks decide which is tried.
            is_folder = segments[-1] == "**"
            stem = segments[:-1] if is_folder else segments
            if stem in forms and (*stem, "**") in forms and is_folder == bool(_FILE_NAME.fullmatch(stem[-1])):
                continue
            names = [_filled(segment, name) for segment in segments if segment != "**"]
            path = "/".join((*names, f"{name}.txt") if is_folder else names)
            if fits(path, (pattern,)):
                yield path


def _filled(segment: str, name: str) -> str:
    """Brackets stay: they always match themselves."""
    tokens: list[str] = _TOKEN.findall(segment)
    return "".join(name if token[0] == "*" else "x" if token == "?" else token[-1] for token in tokens)
