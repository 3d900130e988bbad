"""The one form in which segue types into a terminal.

The agent may have died and left its shell, so the line must be harmless there: an unknown command
with one single-quoted argument. Nothing may end the quote (a quote, or in fish a backslash before
the closing one), and nothing may reach the line editor as a key (a control character).
"""

from ..envelope import defang

PREFIX = "Coordinator: '"
LINE_BYTES_MAX = 900
"""A terminal in line mode drops input past 1024 bytes on macOS."""

_SUFFIX = " '"
_CUT = "…"


def follow_up(text: str) -> str:
    """`text` as one line that no shell can run. Text that is too long loses its end."""
    printable = "".join(char if char.isprintable() else " " for char in defang(text[: 100 * LINE_BYTES_MAX]))
    body = " ".join(printable.replace("'", "’").split()).encode()
    room_bytes = LINE_BYTES_MAX - len(PREFIX) - len(_SUFFIX)
    if len(body) > room_bytes:
        body = body[: room_bytes - len(_CUT.encode())] + _CUT.encode()
    return PREFIX + body.decode(errors="ignore") + _SUFFIX
