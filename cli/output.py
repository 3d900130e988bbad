"""Plain output. Results go to stdout and everything else to stderr, and text stays text."""

import contextlib
import re
import sys

import msgspec

from ..actors.errors import SegueError

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Without anything that a terminal would obey. Newlines and tabs stay."""
    return _CONTROL.sub("\ufffd", _ESCAPE.sub("", text).replace("\r\n", "\n"))


def visible(text: str) -> str:
    """As `harmless`, but nothing is dropped: each control character shows as its escape."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def show(text: str) -> None:
    print(harmless(text), flush=True)


def notice(text: str) -> None:
    with contextlib.suppress(OSError):  # There is nowhere left to say so.
        print(harmless(text), file=sys.stderr, flush=True)


def complain(error: SegueError) -> None:
    notice(f"Error: {error}")


def show_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
    sys.stdout.buffer.flush()


def consent(question: str, given: bool) -> bool:
    """`given` is `--yes`. With no terminal to ask on, its absence is an error."""
    if given:
        return True
    if not sys.stdin.isatty():
        raise SegueError(question, "There is no terminal to ask on. Add `--yes` to agree.")
    print(harmless(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
