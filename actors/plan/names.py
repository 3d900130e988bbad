"""Names for the outside world, made from ids that may hold anything."""

import hashlib
import re
import unicodedata

_ORDINARY = re.compile(r"[a-z0-9][a-z0-9_-]{0,47}")
_HASHED = re.compile(r"-[0-9a-f]{10}$")


def slug(text: str) -> str:
    """A name that is safe as a git ref component, a file name, a tmux name and an argument.

    It is all lower case, so distinct texts stay distinct on a file system that ignores case.
    """
    return text if _ORDINARY.fullmatch(text) and not _HASHED.search(text) else hashed(text)


def hashed(text: str) -> str:
    """A safe name that is the slug of no other text."""
    latin = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9]+", "-", latin)[:36].strip("-") or "task"
    return f"{stem}-{hashlib.sha256(text.encode('utf-8', 'surrogatepass')).hexdigest()[:10]}"
