"""Lines of JSON on an agent's pipes, with limits. The library's own transport reads a line of any length."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Any

from ..agents.acp.account.values import as_list, label
from ..agents.hook_events import as_table
from .files import Spool

LINE_BYTES_MAX = 16 << 20
_UNREAD_BYTES_MAX = 16 << 20
_FLOOD_BYTES, _FLOOD_MESSAGES, _FLOOD_WINDOW_S = 128 << 20, 100_000, 60
_STRAY_LINES_MAX = 1000
"""In a row. A banner, or a log line now and then, does no harm."""
_BATCH_MAX = 1000


class LineTransport:
    """Implements the library's `Transport`. `give_up` is told why the agent cannot be listened to."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        give_up: Callable[[str], None],
        on_stray_line: Callable[[str], None],
    ) -> None:
        self.stray_line: str | None = None
        """The first that was no message, since the last that was one."""
        self.has_ended = False
        self._reader, self._writer = reader, writer
        self._give_up, self._on_stray_line = give_up, on_stray_line
        self._spool = Spool()
        self._batch: list[dict[str, Any]] = []
        self._stray_lines = self._window_bytes = self._window_messages = 0
        self._window_began_s = time.monotonic()

    async def send(self, message: dict[str, Any]) -> None:
        """It never waits, so an agent that does not read cannot stop the holder."""
        line = json.dumps(message).encode() + b"\n"
        self._spool.add(b"> ", line)
        if self._writer.transport.get_write_buffer_size() > _UNREAD_BYTES_MAX:
            self._give_up("was stopped, since it does not read what segue sends it.")
        elif not self._writer.is_closing():
            self._writer.write(line)

    async def receive(self) -> dict[str, Any] | None:
        while True:
            await asyncio.sleep(0)  # Each message is handled before the next is read.
            if self._batch:
                return self._batch.pop(0)
            if not (line := await self._read_line()):
                self.has_ended = True
                return None
            if line.strip():
                self._spool.add(b"< ", line)
                self._batch = self._messages_in(line)

    async def close(self) -> None:
        self._writer.close()

    def is_flood(self, size: int, messages: int = 1) -> bool:
        if time.monotonic() - self._window_began_s > _FLOOD_WINDOW_S:
            self._window_began_s, self._window_bytes, self._window_messages = time.monotonic(), 0, 0
        self._window_bytes += size
        self._window_messages += messages
        flood = self._window_bytes > _FLOOD_BYTES or self._window_messages > _FLOOD_MESSAGES
        if flood:
            limit = f"{_FLOOD_BYTES >> 20} MiB or {_FLOOD_MESSAGES:,} messages"
            self._give_up(f"was stopped for a flood of output: more than {limit} in a minute.")
        return flood

    async def _read_line(self) -> bytes:
        if self._stray_lines >= _STRAY_LINES_MAX:
            self._give_up(f"was stopped, since its output is not ACP. It began with: {self.stray_line}")
            return b""
        try:
            line = await self._reader.readline()
        except ValueError:
            self._give_up(
                f"was stopped for a flood of output: a line of more than {LINE_BYTES_MAX >> 20} MiB."
            )
            return b""
        return b"" if self.is_flood(len(line)) else line

    def _messages_in(self, line: bytes) -> list[dict[str, Any]]:
        text = line.decode(errors="replace")
        try:
            value = json.loads(text.removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            value = None
        found = [each for each in map(as_table, as_list(value)[:_BATCH_MAX] or [value]) if _is_message(each)]
        if found:
            self._stray_lines, self.stray_line = 0, None
        else:
            self._stray_lines += 1
            self.stray_line = self.stray_line or label(text) or "control characters"
            self._on_stray_line(label(text))
        return [_with_plain_error(message) for message in found]


def _is_message(value: dict[str, object]) -> bool:
    is_response = "id" in value and ("result" in value or "error" in value or "jsonrpc" in value)
    return isinstance(value.get("method"), str) or (is_response and "method" not in value)


def _with_plain_error(message: dict[str, Any]) -> dict[str, Any]:
    """Hand-written agents give an error as a string, or beside a null result."""
    error: object = message.pop("error", None)
    if error is not None:
        message.pop("result", None)
        message["error"] = as_table(error) or {"message": str(error)}
    return message
