"""Which of the things that masking would hide are too likely to be real for a commit.

Masking may err on the safe side. A refusal may not, so a placeholder passes anywhere, and in tests and
documents so does whatever a person evidently typed.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from ..secret_shapes import KEY_BEGINS, TOKEN, TOKEN_STARTS
from .intent import holds_examples

_CHARS_MIN = 20
_RUN_CHARS = 5
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|redacted|change.?me|replace|dummy|fake|your|x{5}|0{8}", re.IGNORECASE
)
_MADE_UP = re.compile(r"test|mock|made.?up|not.?a?.?real|invalid|secret|token", re.IGNORECASE)
_KEY = re.compile(
    rf"{KEY_BEGINS.pattern}[^-]{{0,40}}?(?:DEK-Info.*\s+)?(?:([A-Za-z0-9+/]{{40,76}})(?:\\[rn]|[\s\"',+])*){{1,3}}"
)


class Token(NamedTuple):
    value: str
    """Of a private key, one row."""
    description: str
    """It gives nothing away."""
    only_for_show: bool
    """It passes in a file that holds examples."""


def tokens_in(text: str) -> list[Token]:
    # Suites of tests carry real private keys and signed web tokens, made for the purpose.
    found = [Token(match[1], "a private key", True) for match in _KEY.finditer(text)]
    for value in dict.fromkeys(match[0] for match in TOKEN.finditer(text)):
        if value.startswith("eyJ"):
            if len(value.rpartition(".")[2]) >= _CHARS_MIN and value.count(".") == 2:
                found.append(Token(value, "a signed web token", True))
        elif len(value) >= _CHARS_MIN and not _is_a_name(value):
            start = next(start for start in TOKEN_STARTS if value.startswith(start))
            found.append(Token(value, f"a token that begins with `{start}`", _is_typed(value)))
    return [token for token in found if not _PLACEHOLDER.search(token.value)]


def is_refused(token: Token, path: str) -> bool:
    return not (token.only_for_show and holds_examples(path))


def _is_a_name(value: str) -> bool:
    """As in `hf_downloadModelFromTheHubNow`, `sk-spinner-doublebouncingcircle` or `sk_test_connection_id`."""
    words = re.fullmatch(r"(?:[a-z]++|[A-Z][a-z]{2,}+|[_.-])++", value)
    return bool(words) and value.startswith(("sk", "rk", "hf", "npm", "xai", "xox", "xapp", "SG"))


def _is_typed(value: str) -> bool:
    steps = "".join("+" if ord(b) - ord(a) in (0, 1) else " " for a, b in pairwise(value.lower()))
    repeats = re.search(r"(.{4,}).*\1.*\1", value[:200])
    return bool(_MADE_UP.search(value) or "+" * _RUN_CHARS in steps or repeats)
