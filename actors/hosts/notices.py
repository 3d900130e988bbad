"""Tells of a question, a warning or the end, through the backend and the plan's `notify` command."""

from ..protocol import host_events as events
from ..protocol import messages
from ..protocol.effects import Operate
from ..protocol.failure import Failure
from ..protocol.repository import Place, Ran, Run
from ..protocol.sessions import Notify
from . import tickets
from .context import HostManager

_NOTIFY_TIMEOUT_MS = 60_000
_TITLES = {"question": "segue needs you", "ended": "segue has finished"}


def announce(manager: HostManager, notice: messages.Announce) -> None:
    ticket, text = str(tickets.Notice(notice.event)), notice.text.replace("\0", "")
    manager.emit(events.Announced(notice.event))
    if "notifications" in manager.state.features and notice.event in _TITLES:
        manager.call(ticket, Notify(_TITLES[notice.event], text))
    if notice.command is not None:
        env = {
            "SEGUE_RUN": manager.environment.run,
            "SEGUE_EVENT": notice.event,
            "SEGUE_MESSAGE": text,
            "SEGUE_TASK": notice.task or "",
            "SEGUE_QUESTION": notice.question or "",
            "SEGUE_COMMAND": notice.answer or "",
        }
        run = Run(notice.command, "plain", _NOTIFY_TIMEOUT_MS, env)
        manager.decision.effects.append(
            Operate(ticket, Place(manager.environment.checkout or manager.environment.repository), run)
        )


def outcome(manager: HostManager, event: str, result: object) -> None:
    if isinstance(result, Ran) and result.exit != 0:
        manager.emit(
            events.Announced(event, f"The notify command exited {result.exit}: {result.output[-300:]}")
        )
    elif isinstance(result, Failure):
        manager.emit(events.Announced(event, result.detail))
