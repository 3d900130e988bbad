"""Publishes a page through Superset. Whoever calls `publish` has a person's consent."""

import tempfile
from pathlib import Path

from ...errors import SegueError
from ...plan.names import slug
from ...protocol.failure import Failure
from ...protocol.sessions import PublishPage
from ...runtime.sync_sessions import SyncSessions
from ..account import connect

_BY_HAND = "`segue report --html FILE` writes the page, to share it another way."


def find_publisher() -> SyncSessions:
    """The CLI on PATH, since the program that a trace names may be anything."""
    try:
        sessions = connect()
    except SegueError as error:
        raise SegueError(error.problem, f"{error.fix} Or: {_BY_HAND}" if error.fix else _BY_HAND) from None
    if "pages" not in sessions.features:
        raise SegueError("This Superset CLI cannot publish pages.", f"Run `superset update`. Or: {_BY_HAND}")
    return sessions


def publish(sessions: SyncSessions, page: str, run: str, title: str) -> str:
    """Gives the page's URL."""
    with tempfile.TemporaryDirectory(prefix="segue-") as folder:
        path = Path(folder, f"{slug(run)}.html")
        path.write_bytes(page.encode())
        reply = sessions.ask(PublishPage(str(path), title))
    if not isinstance(reply, Failure):
        return reply
    if reply.kind == "unknown":
        fix = "Look at your organization's pages before you try again: each try makes a page of its own."
        raise SegueError(f"Superset gave no clear answer, so the page may be published: {reply.detail}", fix)
    raise SegueError(f"Superset did not publish the page: {reply.detail}", _BY_HAND)
