"""Tells a value that could be anybody's word from one that can only be a secret.

A development password such as `postgres` is also the name of a task, a file and a service. To mask it
wherever it shows would garble the evidence, and to find it in a commit proves nothing.
"""

import re
from functools import lru_cache

DISTINCTIVE_CHARS_MIN = 8

_STOCK_WORDS = (
    *("admin", "api", "app", "auth", "change", "client", "data", "database", "db", "default", "demo", "dev"),
    *("development", "django", "docker", "dummy", "elastic", "example", "fake", "guest", "here", "host"),
    *("in", "insecure", "it", "jwt", "key", "local", "maria", "me", "minio", "mongo", "mq", "my", "not"),
    *("pass", "passwd", "password", "placeholder", "please", "postgres", "prod", "production", "rabbit"),
    *("redis", "replace", "root", "sample", "search", "secret", "sql", "staging", "super", "test", "testing"),
    *("this", "todo", "token", "user", "your"),
)
_STOCK = re.compile(rf"(?:(?:{'|'.join(_STOCK_WORDS)})[ _.-]?){{1,6}}(?:1|12|123|1234|12345|123456)?!?", re.I)
_ONE_CASE = re.compile(r"[A-Za-z][a-z]+|[A-Z]+")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{5}|q[^ul]|^[^aeiouy]{4}")
_ENDINGS = ("tion", "tions", "ment", "ator", "ture", "ing", "ity", "ance", "ence", "able", "ness", "ics")
_WORD_CHARS_MAX = 11
_SUFFIXED_WORD_CHARS_MAX = 16
_STOCK_CHARS_MAX = 60


@lru_cache(maxsize=1024)
def is_common(value: str) -> bool:
    """Whether it is short, a single word, or made of the words that placeholders are made of."""
    if len(value) < DISTINCTIVE_CHARS_MIN or len(set(value)) <= 2 or value in "01234567890":
        return True
    if len(value) <= _STOCK_CHARS_MAX and _STOCK.fullmatch(value):
        return True
    word = value.lower()
    chars_max = _SUFFIXED_WORD_CHARS_MAX if word.endswith(_ENDINGS) else _WORD_CHARS_MAX
    return len(word) <= chars_max and bool(_ONE_CASE.fullmatch(value)) and not _UNSPEAKABLE.search(word)
