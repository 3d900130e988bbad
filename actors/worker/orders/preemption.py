"""Gives up a set-up or a verification that a person's order has overtaken.

The command that runs is ended, and accounted for, before anyone else writes in the workspace. Then the job
ends with no verdict and no attempt spent, and the Coordinator queues it again.
"""

from ...protocol import messages as m
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ..context import Phases, Worker
from ..phases import PROVISION, VERIFY
from ..verify import pipeline as verify
from ..verify import scratch


def is_needed(worker: Worker, order: m.Message) -> bool:
    phase = worker.progress.phase
    if phase not in (*PROVISION, *VERIFY) or worker.verification.fault or worker.orders.preempted:
        return False
    match order:
        case m.Stop():
            return True
        case m.Freeze(held):
            return held
        case m.Revise(job):
            return job.task.verification_key != worker.job.task.verification_key
        case m.Tell() | m.TakeClaim():
            return phase in VERIFY
        case _:
            return False


def begin(worker: Worker) -> None:
    later = worker.progress.phase in VERIFY[VERIFY.index("scratch") :]
    worker.emit(e.SetAside((scratch.place(worker) if later else worker.place).path, worker.call_name))
    worker.move("interrupt")


def _interrupt(worker: Worker, _: int) -> Call:
    preempted = worker.orders.preempted
    assert preempted is not None
    return worker.at(preempted.path), git.Interrupt(preempted.call)


def _interrupted(worker: Worker, _: object) -> None:
    verify.go(worker, "audit")


PHASES: Phases = {"interrupt": Phase(_interrupt, _interrupted, refused=_interrupted, stoppable=False)}
