"""Masks secrets that run over several rows, and keeps the rows.

A terminal breaks a row at its right edge. A program breaks it where it likes, and may start each row with a
gutter: an indent, a box's side, a diff's sign, a log's prefix.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from .secret_shapes import KEY_BEGINS, KEY_ENDS, MASK, TOKEN, TOKEN_STARTS, WORD_START

_WRAP_COLS_MIN = 40
_WRAPPED_ROWS_MAX = 40
_PROBE_CHARS = 4
_KEY_HEADER_ROWS_MAX = 3

_BREAK = r"([ \t│┃|\\]{0,200}?(?:\r?\n|\\n)(?:[ │┃]{0,200}+|[^\n]{0,60}?[\s|│┃>+#:\"'-]))?"
_TOKEN_START = re.compile(rf"{WORD_START}(?:{'|'.join(map(re.escape, TOKEN_STARTS))})[\w.-]*+$", re.ASCII)
_TOKEN_REST = re.compile(r"([ │┃]{0,12})([\w.-]++)(?!:)", re.ASCII)
_SENTENCE = re.compile(r"(?:[A-Z]{4,10}|[A-Z]?[a-z]{4,10}) \S")
_LAST_WORD = re.compile(r"(?<![\w.~+/-])([\w.~+/-]++)[ \r│┃|\\]*+$", re.ASCII)
_FIRST_WORD = re.compile(
    r"(?:[\w.-]{1,40} +\| |E {3}|[+-](?=\w))?[ │┃|>]*+([\w.~+/-]++={0,2}+)(?![:=\w])", re.ASCII
)
_RANDOM = re.compile(r"[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]+\d|[a-z][A-Z]{2}")
_NAME_LIKE = re.compile(r"[0-9a-f-]{7,40}|.*\.[a-z]{1,4}|[a-z\d]+(?:[_/-][a-z\d]+)+")
_KEY_BLOCK = re.compile(
    rf"({KEY_BEGINS.pattern})"
    r"((?:[\s│┃]++|\\[nr]|(?:Proc-Type|DEK-Info): \S++|[A-Za-z0-9+/=]{16,}+"
    r"|[A-Za-z0-9+/=]++(?=(?:[\s│┃]|\\[nr]){0,200}+-----END))++)"
)
_BASE64 = re.compile(r"(?<!\\)[A-Za-z0-9+/=]++|(?<=\\[nr])[A-Za-z0-9+/=]++")
KEY_ROW = re.compile(r"(?<![A-Za-z0-9+/])(?=[a-z0-9+/]*+[A-Z])[A-Za-z0-9+/]{32,}+=*+")
_ROW_END = re.compile(r"(\n|\\n(?!\W{0,4}\n))")


def mask_value(text: str, value: str) -> str:
    """Masks an exact value, with a row's end between any two of its characters."""
    text = text.replace(value, MASK)
    if ("\n" in text or "\\n" in text) and any(probe in text for probe in probes_of(value)):
        return _broken(value).sub(
            lambda found: MASK + "".join(gap + MASK for gap in found.groups() if gap), text
        )
    return text


def probes_of(value: str) -> list[str]:
    """Short parts, of which one stays whole where rows' ends break the value."""
    return [value[at : at + _PROBE_CHARS] for at in (0, len(value) // 2 - 2, len(value) - _PROBE_CHARS)]


@lru_cache(maxsize=256)
def _broken(value: str) -> re.Pattern[str]:
    return re.compile(_BREAK.join(" ?" if char.isspace() else re.escape(char) for char in value.strip()))


def mask_private_keys(text: str) -> str:
    """Also a key of which only the beginning or only the end is in view."""
    parts = _ROW_END.split(text)
    rows = parts[::2]
    for at, row in enumerate(rows):
        if KEY_BEGINS.search(row):
            _mask_key_rows(rows, range(at + 1, len(rows)))
        elif KEY_ENDS.search(row):
            _mask_key_rows(rows, range(at - 1, -1, -1))
    parts[::2] = rows
    return _KEY_BLOCK.sub(lambda block: block[1] + _BASE64.sub(MASK, block[2]), "".join(parts))


def _mask_key_rows(rows: list[str], order: range) -> None:
    others = 0
    for at in order:
        if "PRIVATE KEY" in rows[at] or others > _KEY_HEADER_ROWS_MAX:
            return
        is_last = 0 < at < len(rows) - 1 and KEY_ENDS.search(rows[at + 1]) and MASK not in rows[at]
        if KEY_ROW.search(rows[at]):
            rows[at], others = KEY_ROW.sub(MASK, rows[at]), 0
        elif is_last and (MASK in rows[at - 1] or KEY_ROW.search(rows[at - 1])):
            for word in list(_BASE64.finditer(rows[at]))[::-1]:
                if len(word[0]) > 1:
                    rows[at] = rows[at][: word.start()] + MASK + rows[at][word.end() :]
                    break
        else:
            others += 1


def mask_tokens_at_the_edge(text: str) -> str:
    """A token that runs to the end of one of the widest rows goes on in the next, unless that is words."""
    rows = text.split("\n")
    full = max(max(map(len, rows)) - 4, _WRAP_COLS_MIN)
    for at in range(len(rows) - 1):
        if len(rows[at]) < full or not (start := _TOKEN_START.search(rows[at])):
            continue
        token, rests, cols = start[0], list[re.Match[str]](), len(rows[at])
        for row in rows[at + 1 : at + _WRAPPED_ROWS_MAX]:
            if not (rest := _TOKEN_REST.match(row)) or rest[2].startswith("SUPERSET_WORKER"):
                break
            if TOKEN.match(token) and _SENTENCE.match(row, rest.start(2)):
                break
            token += rest[2]
            rests.append(rest)
            if rest.end() < cols:
                break
        if rests and TOKEN.match(token) and (cols >= _WRAP_COLS_MIN + 10 or not TOKEN.match(start[0])):
            rows[at] = rows[at][: start.start()] + MASK
            for below, rest in enumerate(rests, at + 1):
                rows[below] = rest[1] + MASK + rows[below][rest.end() :]
    return "\n".join(rows)


def mask_wrapped(text: str, mask_row: Callable[[str], str]) -> str:
    """Where a row's last word goes on at random in the next, `mask_row` judges the two put together."""
    rows = text.split("\n")
    for at in range(len(rows) - 1):
        rests = _rests(rows, at)
        if not rests or not (head := _LAST_WORD.search(rows[at])):
            continue
        whole = rows[at][: head.end(1)] + "".join(rest[1] for rest in rests)
        masked = mask_row(whole + rests[-1].string[rests[-1].end() :])
        if rests[0][1] not in masked and not masked.startswith(rows[at][: head.end(1)]):
            rows[at] = rows[at][: head.start(1)] + MASK + rows[at][head.end(1) :]
            for below, rest in enumerate(rests, at + 1):
                rows[below] = rows[below][: rest.start(1)] + MASK + rows[below][rest.end(1) :]
    return "\n".join(rows)


def _rests(rows: list[str], at: int) -> list[re.Match[str]]:
    """The first words of the rows that go on from this one."""
    cols = len(rows[at].rstrip(" \r│┃|\\"))
    rests: list[re.Match[str]] = []
    for row in rows[at + 1 : at + _WRAPPED_ROWS_MAX] if cols >= _WRAP_COLS_MIN - 10 else ():
        rest = _FIRST_WORD.match(row)
        if not rest or rest.end() > cols + 4 or rest[1].startswith("SUPERSET_WORKER"):
            break
        is_hex = all(char in "0123456789abcdef" for char in rows[at][cols - 8 : cols])
        if not rests and not (_RANDOM.search(rest[1]) and (is_hex or not _NAME_LIKE.fullmatch(rest[1]))):
            break
        rests.append(rest)
        if rest.end() < cols - 4:
            break
    return rests
