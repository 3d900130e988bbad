"""Gives up a set-up or a verification that a person's order has overtaken.

The command that runs is ended, and accounted for, before anyone else writes in the workspace. Then the job
ends with no verdict and no attempt spent, and the Coordinator queues it again.
"""

from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ..context import Call, Phase, Worker, unless_final
from ..phases import FURNISHING, VERIFY
from ..verify import pipeline as verify


def is_needed(w: Worker, order: m.Message) -> bool:
    s = w.s
    if s.phase not in (*FURNISHING, *VERIFY) or s.fault is not None or s.set_aside is not None:
        return False
    match order:
        case m.Stop():
            return True
        case m.Freeze(held):
            return held
        case m.Revise(job):
            return job.task.terms != s.job.task.terms
        case m.Tell() | m.TakeClaim():
            return s.phase in VERIFY
        case _:
            return False


def begin(w: Worker) -> None:
    s = w.s
    later = s.phase in VERIFY[VERIFY.index("scratch") :]
    w.emit(e.SetAside((verify.checks_place(w) if later else w.place).path, w.call_name))
    w.move("interrupt")


def _interrupt(w: Worker, _: int) -> Call:
    assert w.s.set_aside is not None
    return w.at(w.s.set_aside.path), git.Interrupt(w.s.set_aside.call)


def _interrupted(w: Worker, _: object) -> None:
    verify.go(w, "audit")


PHASES = {"interrupt": Phase(_interrupt, _interrupted, unless_final(_interrupted))}
