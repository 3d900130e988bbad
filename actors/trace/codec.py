"""Steps to lines and back. Nothing here touches a file."""

import shlex
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec

from ..errors import SegueError
from ..protocol.effects import Exec
from ..protocol.messages import Outcome
from ..protocol.sessions import Output
from ..protocol.step import Step
from ..protocol.values import Header
from . import deltas
from .format import FORMAT, FoldedStep, Reread, StoredStep, is_intact, line_of, looks_like_ours

Kind = TypeVar("Kind", FoldedStep, StoredStep)

_STREAMS_MAX = 2000
_LEFT_AS_IT_IS = "The file is left as it is."


class TraceError(SegueError):
    pass


class Encoder:
    """Remembers the latest output of each stream. A new encoder stores each stream's first whole."""

    def __init__(self) -> None:
        self._streams: dict[str, str] = {}
        self._stream_of: dict[str, str] = {}

    def line(self, step: Step) -> bytes:
        for index, effect in enumerate(step.effects):
            if type(effect) is Exec and effect.stream is not None:
                self._stream_of[f"{step.seq}.e{index}"] = effect.stream
        stream, message = self._stream_of.pop(step.cause or "", None), step.message
        if stream is None or not isinstance(message, Outcome) or not isinstance(message.result, Output):
            return line_of(step)
        output = message.result
        pieces = deltas.difference(self._streams.get(stream, ""), output.stdout)
        _remember(self._streams, stream, output.stdout)
        stored = Reread(message.ticket, stream, output.exit, pieces, output.stderr, output.readings)
        return line_of(
            StoredStep(
                step.seq,
                step.t,
                step.at,
                step.actor,
                step.cause,
                stored,
                step.events,
                step.sends,
                step.effects,
            )
        )


def _remember(streams: dict[str, str], stream: str, stdout: str) -> None:
    """A reader forgets in the same order, and never sooner than the writer did."""
    streams.pop(stream, None)
    streams[stream] = stdout
    if len(streams) > _STREAMS_MAX:
        del streams[next(iter(streams))]


class _Version(msgspec.Struct):
    format: int
    version: str = "an unknown version"


class _RecordedCall(msgspec.Struct):
    argv: list[str]


def _is_of_transcript(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=_RecordedCall)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return False
    return True


def decode_header(line: bytes, name: str) -> Header:
    if line.startswith(BOM_UTF8) and looks_like_ours(line.removeprefix(BOM_UTF8)):
        raise _saved_anew(name, 1, "a byte order mark")
    if not line.endswith(b"\n") and looks_like_ours(line):
        raise TraceError(f"{name} ends within its first line, so it holds no step.", "Start the run again.")
    try:
        version = msgspec.json.decode(line, type=_Version)
    except (msgspec.DecodeError, ValueError, RecursionError):
        version = None
    if version is None and _is_of_transcript(line):
        fix = f"`segue simulate --transcript {shlex.quote(name)}` plays it."
        raise TraceError(f"{name}, line 1: this is a transcript, not a trace.", fix)
    if version is None and not looks_like_ours(line) and b'"setting":' not in line:
        raise TraceError(f"{name}, line 1: this is not a segue trace.", "`segue runs` lists the runs.")
    if version is not None and version.format > FORMAT:
        raise TraceError(
            f"{name} has trace format {version.format} (line 1), from segue {version.version}. "
            f"This segue reads formats up to {FORMAT}.",
            "Upgrade segue to open it.",
        )
    try:
        if is_intact(line):
            return msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise _damaged(name, 1, str(error)) from None
    raise _not_intact(name, 1, line)


class Decoder:
    """Reads the lines after the header, in as many pieces as they come. A torn last line ends a piece."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.seq = 0
        self.whole_bytes = 0
        self.torn_bytes = 0
        self._streams: dict[str, str] = {}

    def folded(self, lines: Iterable[bytes]) -> Iterator[FoldedStep]:
        return self._decode(lines, FoldedStep)

    def steps(self, lines: Iterable[bytes]) -> Iterator[Step]:
        for s in self._decode(lines, StoredStep):
            message = s.message
            if isinstance(message, Reread):
                stdout = deltas.restore(self._streams.get(message.stream, ""), message.pieces)
                _remember(self._streams, message.stream, stdout)
                output = Output(message.exit, stdout, message.stderr, message.readings)
                message = Outcome(message.ticket, output)
            yield Step(s.seq, s.t, s.at, s.actor, s.cause, message, s.events, s.sends, s.effects)

    def _decode(self, lines: Iterable[bytes], kind: type[Kind]) -> Iterator[Kind]:
        decode = msgspec.json.Decoder(kind).decode
        self.torn_bytes = 0
        for line in lines:
            if not is_intact(line):
                if line.endswith(b"\n"):
                    raise _not_intact(self.name, self.seq + 2, line)
                if is_intact(line[:-1] + b"\n"):
                    raise _damaged(self.name, self.seq + 2, "its newline has been changed")
                self.torn_bytes = len(line)
                return
            try:
                step = decode(line)
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                problem = f"{self.name}, line {self.seq + 2}: this segue cannot read the step ({error})."
                raise TraceError(problem, "It may come from a newer segue: upgrade to open it.") from None
            if step.seq != self.seq + 1:
                raise _damaged(self.name, self.seq + 2, f"step {self.seq + 1} should be here, not {step.seq}")
            self.seq = step.seq
            self.whole_bytes += len(line)
            yield step


def _not_intact(name: str, number: int, line: bytes) -> TraceError:
    if line.endswith(b"\r\n"):
        return _saved_anew(name, number, "CRLF line ends")
    return _damaged(name, number, "its checksum does not match")


def _saved_anew(name: str, number: int, what: str) -> TraceError:
    mend = shlex.join(("perl", "-pi", "-e", r"s/^\xEF\xBB\xBF//; s/\r$//", "--", name))
    problem = f"{name}, line {number}: the trace has been given {what}, as by an editor or git's autocrlf."
    return TraceError(problem, f"{_LEFT_AS_IT_IS} This puts it right: {mend}")


def _damaged(name: str, number: int, how: str) -> TraceError:
    fix = f"{_LEFT_AS_IT_IS} Restore it from a copy."
    if number > 1:
        fix += (
            f" A copy of its first {number - 1} lines (`head -n {number - 1}`) opens as the run stood then."
        )
    return TraceError(f"{name}, line {number}: the trace is damaged ({how}).", fix)
