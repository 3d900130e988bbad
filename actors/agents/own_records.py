"""The record of a program of the user's own: it appends a line to `$SEGUE_USAGE` for each reply or turn."""

from collections.abc import Iterable

from .hook_events import Json, as_text
from .records import Records, Reply, Search, Session, as_amount, as_count

USAGE_VARIABLE = "SEGUE_USAGE"


class OwnRecords(Records):
    def patterns(self, search: Search) -> Iterable[str]:
        return ()

    def read(self, session: Session, entry: Json) -> None:
        tokens = [as_count(entry.get(f"{kind}_tokens")) for kind in ("input", "output", "cached")]
        cost = as_amount(entry.get("cost_usd"))
        if cost is not None or any(tokens):
            reply = Reply(as_text(entry.get("model")), tokens[0], tokens[1], tokens[2], cost_usd=cost)
            session.replies[str(len(session.replies))] = reply


OWN_RECORDS = OwnRecords()
