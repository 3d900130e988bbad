"""The step at which today's code parts from a trace, in both versions."""

from collections.abc import Iterator

import msgspec

from ....actors.engine.replay import Divergence
from ....actors.protocol.step import Step
from ....actors.protocol.values import Header
from ....actors.version import VERSION
from ..phrasing import clock
from .steps import message_in_brief

_SHARED_CHARS_MAX = 160


def divergence_json(divergence: Divergence) -> dict[str, object]:
    recorded, decided, error = divergence
    return {
        "seq": recorded.seq,
        "actor": recorded.actor,
        "recorded": recorded,
        "decided": decided,
        "error": error,
    }


def divergence_text(divergence: Divergence, header: Header) -> str:
    recorded, decided, error = divergence
    then, now = list(_decisions(recorded)), list(_decisions(decided)) if decided else []
    instead = f"    It raises {error}" if error else "    It makes no step of this message."
    lines = [
        f"Step {recorded.seq} (line {recorded.seq + 1}, at {clock(recorded.t)}) is decided differently.",
        f"{recorded.actor} took: {message_in_brief(recorded.message)}",
        f"\nRecorded by segue {header.version}:",
        *_marked(then, now, "-"),
        f"\nDecided by today's code, segue {VERSION}:",
        *(_marked(now, then, "+") if decided else [instead]),
        f"\n`segue replay RUN --until {recorded.seq - 1}` shows the run just before it.",
    ]
    return "\n".join(lines)


def _decisions(step: Step) -> Iterator[str]:
    for name, records in (("event ", step.events), ("send  ", step.sends), ("effect", step.effects)):
        for record in records:
            yield f"{name} {msgspec.json.encode(record).decode()}"


def _marked(lines: list[str], others: list[str], mark: str) -> list[str]:
    """What differs is shown whole, and what both have only begins."""
    marked = [
        f"    {line[:_SHARED_CHARS_MAX]}{'…' * (len(line) > _SHARED_CHARS_MAX)}"
        if line in others
        else f"  {mark} {line}"
        for line in lines
    ]
    return marked or ["    Nothing."]
