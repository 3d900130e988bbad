"""The agent's process, from its start to its end, and the files through which segue reaches it."""

import asyncio
import codecs
import contextlib
import os
import signal
import sys
from asyncio.subprocess import PIPE, Process

import psutil

from ..agents.acp.account.conversation import Conversation
from ..metering.prices import list_price
from ..process.family import outlasting
from . import files
from .transport import LINE_BYTES_MAX, LineTransport

_PUBLISH_S = 0.05
_PUBLISH_BUSY_S = 0.25
_TICK_S = 0.5
_GRACE_S = 2
_READ_BYTES = 1 << 16


class Holder:
    def __init__(self) -> None:
        self._setup = files.read_setup()
        self._conversation = Conversation(self._setup, list_price)
        self._over = asyncio.Event()
        self._publishing: asyncio.TimerHandle | None = None
        self._lasting_session: str | None = None

    async def run(self) -> None:
        self._conversation.transcript.line(
            "This shows an ACP agent's conversation. To talk to it, use `segue send`."
        )
        self._publish()
        try:
            agent = await asyncio.create_subprocess_exec(
                "/bin/sh", "./agent", stdin=PIPE, stdout=PIPE, stderr=PIPE, limit=LINE_BYTES_MAX
            )
            await self._hold(agent)
        except Exception as error:
            self._give_up(f"was stopped, since segue's holder failed: {error!r}")
        await _end_descendants()
        self._publish()

    async def _hold(self, agent: Process) -> None:
        from .client import Client  # The library is slow to load, and the agent is starting meanwhile.

        assert agent.stdin and agent.stdout and agent.stderr
        conversation = self._conversation
        transport = LineTransport(agent.stdout, agent.stdin, self._give_up, self._show_stray_line)
        client = Client(self._setup, conversation, transport, self._changed, self._give_up)
        wake = os.open("wake", os.O_RDWR | os.O_NONBLOCK)

        def take_order() -> None:
            with contextlib.suppress(BlockingIOError):
                os.read(wake, _READ_BYTES)
            if (order := files.read_order()) and conversation.takes(order):
                client.carry_out(order)

        asyncio.get_running_loop().add_reader(wake, take_order)
        take_order()
        tasks = [
            asyncio.create_task(client.begin(files.read_prompt())),
            asyncio.create_task(self._read_stderr(agent.stderr, transport)),
        ]
        # Neither sign is enough: its children may keep the pipes open, and it may close them and live on.
        while agent.returncode is None and not transport.has_ended and not self._over.is_set():
            await _at_most(_TICK_S, self._over)
        for _ in range(int(_GRACE_S / _PUBLISH_S)):
            if self._over.is_set() or (
                agent.returncode is not None and transport.has_ended and tasks[1].done()
            ):
                break
            await asyncio.sleep(_PUBLISH_S)
        conversation.ended(
            _ending(agent.returncode, conversation.state, transport.stray_line), by_itself=True
        )
        self._over.set()

    async def _read_stderr(self, stderr: asyncio.StreamReader, transport: LineTransport) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        while (data := await stderr.read(_READ_BYTES)) and not transport.is_flood(len(data), messages=0):
            self._conversation.complained(decoder.decode(data))
            await asyncio.sleep(0)

    def _show_stray_line(self, line: str) -> None:
        self._conversation.transcript.line(f"(not ACP) {line}")
        self._changed()

    def _give_up(self, how: str) -> None:
        """segue is told only once the agent has stopped changing the workspace."""
        self._conversation.ended(how)
        self._over.set()

    def _changed(self) -> None:
        if self._publishing is None:
            is_busy = self._conversation.state == "working" and not self._conversation.requests
            delay_s = _PUBLISH_BUSY_S if is_busy else _PUBLISH_S
            self._publishing = asyncio.get_running_loop().call_later(delay_s, self._publish_if_held)

    def _publish_if_held(self) -> None:
        self._publishing = None
        if not self._over.is_set():
            self._publish()

    def _publish(self) -> None:
        """The status first: what the pane prints is segue's hint to read it."""
        status = self._conversation.status()
        try:
            if status.id and (cost_usd := self._conversation.meter.stated_usd) is not None:
                files.write_price(status.id, cost_usd)
            files.write_status(status, lasting=status.id != self._lasting_session)
            self._lasting_session = status.id
        except OSError:  # The disk is full, and may not stay so.
            self._changed()
        with contextlib.suppress(OSError):
            sys.stdout.buffer.write(self._conversation.transcript.take().encode(errors="replace"))
            sys.stdout.buffer.flush()


async def _at_most(seconds: float, event: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)


def _ending(code: int | None, state: str, stray_line: str | None) -> str:
    if code is None:
        how = "closed its output"
    else:
        how = f"exited with code {code}" if code >= 0 else f"was killed ({signal.strsignal(-code)})"
    when = {"starting": "before its session began", "working": "in the middle of a turn"}
    not_acp = f" Its output is not ACP: {stray_line}" if stray_line else ""
    return f"{how} {when.get(state, 'without a report')}.{not_acp}"


async def _end_descendants() -> None:
    family = psutil.Process().children(recursive=True)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with contextlib.suppress(psutil.Error):
                stop(process)
        family = await asyncio.to_thread(outlasting, family, _GRACE_S * 1000)
