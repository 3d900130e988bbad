"""A trace's lines: JSON objects whose first member is a checksum of the rest of the line."""

from zlib import crc32

import msgspec

from ..protocol.effects import Effect
from ..protocol.messages import Message
from ..protocol.step import Event, Send
from ..protocol.usage import Reading
from ..record import Record

FORMAT = 1
_OPENING = b'{"crc":"'
_PREFIX_BYTES = len(b'{"crc":"00000000",')


class Reread(Record, frozen=True, tag="reread"):
    """An `Outcome` whose stdout is stored as its differences from the last one of the same stream."""

    ticket: str
    stream: str
    exit: int
    pieces: tuple[str | tuple[int, int], ...]
    """New text, or the start and length of characters to copy."""
    stderr: str = ""
    readings: tuple[Reading, ...] = ()


class StoredStep(Record, frozen=True):
    seq: int
    t: int
    at: int
    actor: str
    cause: str | None
    message: Message | Reread
    events: tuple[Event, ...] = ()
    sends: tuple[Send, ...] = ()
    effects: tuple[Effect, ...] = ()


class FoldedStep(Record, frozen=True):
    """A step without its message, which folding does not read."""

    seq: int
    t: int
    at: int
    actor: str
    cause: str | None
    events: tuple[Event, ...] = ()
    sends: tuple[Send, ...] = ()
    effects: tuple[Effect, ...] = ()


_encode = msgspec.json.Encoder().encode


def line_of(record: msgspec.Struct) -> bytes:
    rest = _encode(record)[1:] + b"\n"
    return b'{"crc":"%08x",%b' % (crc32(rest), rest)


def is_intact(line: bytes) -> bool:
    return line[:_PREFIX_BYTES] == b'{"crc":"%08x",' % crc32(line[_PREFIX_BYTES:])


def looks_like_ours(line: bytes) -> bool:
    return line.startswith(_OPENING) or _OPENING.startswith(line)
