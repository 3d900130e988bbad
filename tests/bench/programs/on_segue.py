"""`on_segue.py PLAN FOLDER`: the live driver, with its synced trace, on a backend that answers at once.

The backend stands in for tmux and git. Each agent has reported and exited by the time it is first read.
"""

import json
import sys
import threading
import time
from itertools import count
from pathlib import Path

from segue.actors.backends.local.scripts import SCREEN_END
from segue.actors.engine.summary import summarize
from segue.actors.plan.parse import parse_plan
from segue.actors.protocol import repository as git
from segue.actors.protocol.sessions import Output
from segue.actors.protocol.values import Header, Setting
from segue.actors.runtime.folder import RunFolder, write_durably
from segue.actors.runtime.live import LiveRun
from segue.actors.runtime.trace_file import TraceReader, TraceWriter
from segue.actors.trace.format import FORMAT, line_of
from segue.actors.version import VERSION

REPORT = (
    "SUPERSET_WORKER_DONE\ntask: {}\nturn: 1\nsummary: Did it.\nfiles: none\nchecks: none\nhandoff: none\n"
)


class InstantPorts:
    def __init__(self):
        self._commits = count(1)
        self._heads = {}
        self._stopped = threading.Event()

    def execute(self, call):
        if call.unless is not None:  # A poll for news, of which there is none.
            self._stopped.wait()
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
            case git.Collect(message=message, branch=branch):
                if message is not None:
                    self._heads[path] = self._commit()
                return git.Collected(self._heads[path], branch, ("work.txt",))
            case git.Run():
                return git.Ran(0, head=self._heads[path])
            case git.Keep():
                return git.Kept()
            case _:
                return git.Done()

    def stop(self):
        self._stopped.set()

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
        if not ledger.is_quiet or not ledger.timers:
            return False
        self._leapt_ms += max(min(timer.due_ms for timer in ledger.timers.values()) - self.now_ms(), 0)
        return True


def main(plan_file, folder):
    plan = parse_plan(plan_file.read_bytes(), plan_file.name)
    began, began_cpu = time.perf_counter(), time.process_time()
    setting = Setting("bench", "/repo", "0" * 40, "local", "tmux", str(folder.path), socket="/socket")
    write_durably(folder.trace, line_of(Header(FORMAT, VERSION, 0, setting, plan)))
    reader = TraceReader(folder.trace)
    ledger, clock = reader.fold(), LeapingClock()
    writer = TraceWriter(folder.trace, reader.whole_bytes)
    run = LiveRun(folder, ledger, writer, InstantPorts(), clock, lambda *_: clock.leap(ledger) and run.stir())
    run.drive(wait=False)
    wall_s, cpu_s = time.perf_counter() - began, time.process_time() - began_cpu
    assert summarize(ledger, None, live=False).state == "completed"
    print(json.dumps({"wall_s": wall_s, "cpu_s": cpu_s, "steps": ledger.seq}))


main(Path(sys.argv[1]), RunFolder(Path(sys.argv[2])))
