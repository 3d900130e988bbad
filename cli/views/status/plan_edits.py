"""Says when a run goes on with a plan that has since been edited."""

from ....actors.engine.ledger import Ledger
from ....actors.operations.run.unfinished import untaken_edits
from ...output import notice
from .next_steps import resume_line


def point_out_edits(ledger: Ledger) -> None:
    if path := untaken_edits(ledger):
        line = resume_line(ledger.header.environment.run, "--plan", str(path))
        notice(f"The run's plan differs from {path.name} as it is now. To take the file's edits: {line}")
