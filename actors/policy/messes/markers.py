"""Conflict markers that the work adds. A row of `=` alone is never one: it underlines headings."""

import re

from .intent import holds_examples, is_fixture

MARKER_PATTERN = "^(<{7,}|>{7,}) [^ ]"
TELLING_ROWS = f'{MARKER_PATTERN}|`|~~~|"""|\'{{3}}|<<[-~]?[\'"]?[A-Z]'
"""Extended regular expressions, for git and grep. `adds_markers` needs only the telling rows."""

_MARKER = re.compile(MARKER_PATTERN)
_QUOTE = re.compile(r"```+|~~~+|\"{3}|'{3}|`")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<[-~]?['\"]?[A-Z]")
_ABOUT_MERGES = re.compile("conflict|marker", re.IGNORECASE)


def adds_markers(path: str, old: str | None, new: str) -> bool:
    """`old` is None for a new file."""
    markers = _markers(new)
    if not markers or _markers(old or ""):
        return False
    if (old is None and is_fixture(path)) or (holds_examples(path) and _ABOUT_MERGES.search(path)):
        return False

    def brings(pattern: re.Pattern[str]) -> bool:
        return len(pattern.findall(new)) > len(pattern.findall(old or ""))

    # An example brings its own code fence or string. A conflict falls inside one that was there.
    return not ((all(markers) and brings(_QUOTE)) or (holds_examples(path) and brings(_HERE_DOCUMENT)))


def _markers(text: str) -> list[bool]:
    """For each marker, whether it is quoted."""
    found: list[tuple[str, bool]] = []
    opened = ""
    for row in text.split("\n"):
        if marker := _MARKER.match(row):
            found.append((marker[1], bool(opened)))
            continue
        for quote in _QUOTE.findall(row):
            if quote == opened:
                opened = ""
            elif not opened:
                opened = quote
    # Git can be told to write longer ones, but then both. One alone is a banner.
    signs = {sign for sign, _ in found}
    return [quoted for sign, quoted in found if len(sign) == 7 or {"<" * len(sign), ">" * len(sign)} <= signs]
