"""Stands in for tmux, git and time in a live run. Each agent has reported and exited when first read."""

import threading
import time
from itertools import count

from segue.actors.backends.local.scripts import SCREEN_END
from segue.actors.protocol import repository as git
from segue.actors.protocol.sessions import Output

REPORT = (
    "SUPERSET_WORKER_DONE\ntask: {}\nturn: 1\nsummary: Did it.\nfiles: none\nchecks: none\nhandoff: none\n"
)


class InstantPorts:
    def __init__(self):
        self._commits = count(1)
        self._heads = {}
        self.stopped = threading.Event()

    def execute(self, call):
        if call.unless is not None:  # A poll for news, of which there is none.
            self.stopped.wait()
        if call.argv[1] == "-V":
            return Output(0, "tmux 3.4")
        if call.argv[1].endswith("/read"):
            session = call.argv[1].split("/")[-2]
            return Output(0, f"{session} 1 160\n{REPORT.format(session.split('-')[1])}{SCREEN_END}\n")
        return Output(0)

    def operate(self, call):
        path = call.place.path
        match call.operation:
            case git.Merge():
                return git.Merged(self._commit())
            case git.Collect(message=message, branch=branch, findings=findings, compare=compare):
                if message is not None:
                    self._heads[path] = self._commit()
                found = {"lacks_findings": bool(findings), "differences": compare and git.Differences()}
                return git.Collected(self._heads[path], branch, ("work.txt",), **found)
            case git.Run():
                return git.Ran(0, head=self._heads[path], is_clean=True)
            case git.Keep():
                return git.Kept()
            case git.CompareWithCommit():
                return git.Differences()
            case git.Linearise():
                return git.Linearised(self._commit())
            case git.Audit():
                return git.Audited()
            case _:
                return git.Done()

    def stop(self):
        self.stopped.set()

    def _commit(self):
        return f"{next(self._commits):040x}"


class LeapingClock:
    """Leaps to the next timer whenever the run has nothing else to do, and so leaves out waits for agents."""

    def __init__(self):
        self._began = time.monotonic()
        self._leapt_ms = 0

    def now_ms(self):
        return int((time.monotonic() - self._began) * 1000) + self._leapt_ms

    def leap(self, ledger):
        if ledger.is_quiet and ledger.timers:
            self._leapt_ms += max(min(timer.due_ms for timer in ledger.timers.values()) - self.now_ms(), 0)
