"""Follows a record as it grows, so that each read costs only what is new."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..agents.hook_events import parse_event
from ..agents.records import Records, Session
from ..text import without_surrogates

_LINE_BYTES_MAX = 16 * 2**20
"""A longer line is passed over. It holds a tool's output or a picture."""
_LATE_COMMIT_MS = 60_000


class LineFile:
    """One session, as a JSON entry on each line."""

    def __init__(self, records: Records, path: str) -> None:
        self._records = records
        self._path = path
        self._offset = 0
        self._session = Session(without_surrogates(Path(path).stem))

    def sessions(self, place: str) -> list[Session]:
        """Of a session elsewhere, such as a person's own, only the opening is read."""
        session = self._session
        if session.place in (None, place):
            with open(self._path, "rb") as file:
                file.seek(self._offset)
                while session.place in (None, place) and (line := file.readline(_LINE_BYTES_MAX)):
                    entry = parse_event(line.decode("utf-8-sig", errors="replace").lstrip())
                    if not (entry or line.endswith(b"\n") or len(line) == _LINE_BYTES_MAX):
                        break  # It is still being written.
                    self._offset += len(line)
                    self._records.read(session, entry)
        return [session] if session.place in (None, place) else []


class Database:
    """Every session of a program, in SQLite."""

    def __init__(self, records: Records, path: str, since_ms: int) -> None:
        self._records = records
        self._uri = f"{Path(path).absolute().as_uri()}?mode=ro"
        self._since_ms = since_ms
        self._updated_ms: dict[str, int] = {}
        self._sessions: dict[str, dict[str, Session]] = {}
        """Both by place."""

    def sessions(self, place: str) -> list[Session]:
        found = self._sessions.setdefault(place, {})
        since_ms = max(self._updated_ms.get(place, 0) - _LATE_COMMIT_MS, self._since_ms)
        try:
            with closing(sqlite3.connect(self._uri, uri=True, timeout=1)) as database:
                given = {"place": place, "since": since_ms}
                rows = database.execute(self._records.query or "", given).fetchall()
        except sqlite3.Error as error:
            raise OSError(error) from error
        for id, entry, updated_ms in rows:
            self._records.read(found.setdefault(id, Session(id)), parse_event(entry))
            self._updated_ms[place] = updated_ms
        return list(found.values())
