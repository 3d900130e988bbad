"""File names are bytes, scripts are text, and the trace holds only valid UTF-8."""

import hashlib
import re


def short_name(text: str) -> str:
    """A safe file name for any text."""
    return hashlib.sha256(encode(text)).hexdigest()[:16]


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def decode(data: bytes) -> str:
    """Loses nothing, so that a file name that is not UTF-8 can go back into a script."""
    return data.decode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    """Fit for the trace, which holds only valid UTF-8."""
    return encode(text).decode("utf-8", "backslashreplace")


def spellings(name: str) -> list[str]:
    """The file names for which `printable` gives `name`."""
    raw = re.sub(r"\\x([89a-f][0-9a-f])", lambda found: chr(0xDC00 + int(found[1], 16)), name)
    return [name] if raw == name else [name, raw]
