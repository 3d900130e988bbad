"""Looks at a task's open terminal for a person, outside the run: nothing is typed, and nothing is traced."""

from typing import NamedTuple

from ...backends.choice import backend_for
from ...engine.ledger import Ledger
from ...protocol.failure import Failure
from ...protocol.sessions import Explain, ReadScreen, Terminal
from ...runtime.sync_sessions import SyncSessions


class TerminalProbe(NamedTuple):
    sessions: SyncSessions
    terminal: Terminal

    @classmethod
    def of(cls, ledger: Ledger, task: str) -> "TerminalProbe | None":
        """Not for a copied or a simulated trace, which must not get to choose a program to run."""
        row = ledger.overview.tasks[task]
        worker = ledger.overview.workers.get(row.job or "")
        if row.commit or worker is None or worker.agent.terminal is None:
            return None
        sessions = SyncSessions(backend_for(ledger.header.environment), ledger.overview.features)
        return cls(sessions, worker.agent.terminal)

    def explain(self) -> str | None:
        """Superset's own account of the agent, if its CLI gives one."""
        if "explain" not in self.sessions.features:
            return None
        reply = self.sessions.ask(Explain(self.terminal))
        return f"It gave no answer: {reply.detail}" if isinstance(reply, Failure) else reply

    def screen(self) -> str | None:
        """An older CLI is left alone, since a call that overlaps one of the run's can revoke its login."""
        if "parallel" not in self.sessions.features:
            return None
        reply = self.sessions.ask(ReadScreen(self.terminal))
        return None if isinstance(reply, Failure) else reply.text
