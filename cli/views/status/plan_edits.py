"""Says when a run goes on with a plan that has since been edited."""

from ....actors.engine.ledger import Ledger
from ....actors.operations.run.unfinished import untaken_edits
from ....actors.text import first_few
from ...output import notice
from .next_steps import resume_line

_TASKS_NAMED_MAX = 5


def point_out_edits(ledger: Ledger) -> None:
    if path := untaken_edits(ledger):
        line = resume_line(ledger.header.environment.run, "--plan", str(path))
        notice(f"The run's plan differs from {path.name} as it is now. To take the file's edits: {line}")


def point_out_what_stays(edits: dict[str, list[str]]) -> None:
    if edits:
        named = first_few([f"{id} (`{'`, `'.join(keys)}`)" for id, keys in edits.items()], _TASKS_NAMED_MAX)
        notice(f"Completed tasks take no edits: {named}. `segue send TASK TEXT` asks one for more.")
