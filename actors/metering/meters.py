"""Gives the running totals of a job's agent. Each session is one meter, with its subagents.

A session is the job's when one of its prompts bears a token of that job. In a workspace that segue made, so
is any session without a token: nobody else works there.
"""

import glob
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from msgspec.structs import replace

from ..agents.hook_events import Json, parse_event
from ..agents.own_records import OWN_RECORDS
from ..agents.programs import PROGRAMS
from ..agents.records import PRICE_FILE, USAGE_FILE, Records, Reply, Search, Session
from ..protocol.usage import Metering, Reading, Usage, total
from .prices import list_price
from .sources import Database, LineFile

_CLOCK_SLACK_MS = 3_600_000
_DAY = timedelta(days=1)


class Meters:
    """For one run. Called from many threads."""

    def __init__(self, launches_folder: str, started_ms: int) -> None:
        self._folder = launches_folder
        self._since_ms = started_ms - _CLOCK_SLACK_MS
        self._sources: dict[str, LineFile | Database] = {}
        self._priced: dict[Reply, Usage] = {}
        self._lock = threading.Lock()

    def read(self, metering: Metering) -> tuple[Reading, ...]:
        with self._lock:
            if metering.program is None:
                path = f"{self._folder}/{metering.token}/{USAGE_FILE}"
                records, found = OWN_RECORDS, {metering.token: self._sessions_in(OWN_RECORDS, path, "")}
            else:
                records = PROGRAMS[metering.program].records
                assert records is not None
                found = self._sessions_of(records, metering)
            readings = (self._reading(records, id, parts) for id, parts in sorted(found.items()) if parts)
            return tuple(each for each in readings if each.total != Usage() or each.is_behind)

    def _sessions_of(self, records: Records, metering: Metering) -> dict[str, list[Session]]:
        workspace = os.path.realpath(metering.workspace)
        env = {name: glob.escape(value) for name, value in {**os.environ, **metering.env}.items()}
        found: dict[str, list[Session]] = {}
        named = (glob.escape(metering.session),) if metering.session else ()
        patterns = records.patterns(Search(env, workspace, self._days(), named))
        for path in sorted({path for pattern in patterns for path in glob.glob(pattern, recursive=True)}):
            for session in self._sessions_in(records, path, records.place(workspace)):
                found.setdefault(session.id, []).append(session)
        own_token = re.compile(rf"{re.escape(metering.token.rpartition('-')[0])}-\d+")

        def is_own(id: str, parts: list[Session]) -> bool:
            tokens = [token for part in parts for token in part.launches]
            by_token = any(map(own_token.fullmatch, tokens)) if tokens else metering.is_alone
            return by_token or id == metering.session

        return {id: parts for id, parts in found.items() if is_own(id, parts)}

    def _days(self) -> Iterator[str]:
        """With one to spare at each end, for a program in another time zone."""
        day, last = date.fromtimestamp(self._since_ms / 1000) - _DAY, date.fromtimestamp(time.time()) + _DAY
        while day <= last:
            yield f"{day:%Y/%m/%d}"
            day += _DAY

    def _sessions_in(self, records: Records, path: str, place: str) -> list[Session]:
        """A record that cannot be read now says nothing, and what it has said stays counted."""
        with suppress(OSError):
            if path not in self._sources:
                if records.query is not None:
                    self._sources[path] = Database(records, path, self._since_ms)
                elif os.path.isfile(path) and os.path.getmtime(path) * 1000 >= self._since_ms:
                    self._sources[path] = LineFile(records, path)
                else:
                    return []
            return self._sources[path].sessions(place)
        return []

    def _reading(self, records: Records, id: str, parts: list[Session]) -> Reading:
        main = max(reversed(parts), key=lambda part: bool(part.launches))
        replies = {key: reply for part in parts for key, reply in part.replies.items()}.values()
        own = records.own_price(main, self._told)
        if own is None:
            return Reading(id, total(map(self._usage, replies)), main.is_mid_turn)
        usage = replace(total(reply.usage for reply in replies), cost_usd=round(own.cost_usd, 9) or None)
        return Reading(id, usage, main.is_mid_turn or own.is_behind)

    def _usage(self, reply: Reply) -> Usage:
        if reply.cost_usd is not None:
            return reply.usage
        if reply not in self._priced:
            cost = list_price(reply)
            listed = cost is not None
            self._priced[reply] = replace(reply.usage, cost_usd=cost, estimated=listed, unpriced=not listed)
        return self._priced[reply]

    def _told(self, token: str) -> Json:
        with suppress(OSError, ValueError):
            return parse_event(Path(self._folder, token, PRICE_FILE).read_text(errors="replace"))
        return {}
