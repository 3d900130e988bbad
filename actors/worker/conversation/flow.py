"""What a prepared job does next, once the orders that waited for a safe moment are carried out."""

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.values import COORDINATOR
from ..context import Worker
from ..verify import audit
from ..verify import pipeline as verify
from . import launch

_AT_REST = ("idle", "done", "blocked", "exited")


def carry_on(w: Worker) -> None:
    if w.s.session is not None and not w.s.stop:
        w.move("look")
    elif not obey(w):
        launch.begin(w)


def take_up(w: Worker) -> None:
    """For a job that had ended."""
    s = w.s
    if s.session is not None and s.leaving is not None:
        w.move("close")
    elif s.claim_stands and not s.outbox and s.ordered_claim is None:
        verify.begin(w)
    else:
        if s.session is not None:
            launch.watch(w)
        carry_on(w)


def obey(w: Worker) -> bool:
    """True when an order has taken the job elsewhere. If there is an agent, it has just been looked at."""
    s = w.s
    if s.stop:
        stop(w)
        return True
    if s.ordered_claim is None or s.held:
        return False
    if s.session is not None and (s.session.state not in _AT_REST or s.session.delivery != "taken"):
        launch.dismiss(w, e.AgentLeaving("replaced"))  # It would go on changing the person's work.
        return True
    w.leave_limit()
    w.withdraw()
    if s.slot != "seated":
        w.rest("vacant")
        return True
    w.emit(e.Reported(s.ordered_claim))
    w.emit(e.Obeyed("claim"))
    verify.begin(w)
    return True


def stop(w: Worker) -> None:
    s = w.s
    if s.session is not None:
        launch.dismiss(w, e.AgentLeaving("stopped"))
        return
    if s.phase == "ended":
        w.emit(e.Obeyed("stop"))
        w.d.send(COORDINATOR, m.Stopped(s.job.id))
    else:
        audit.end_stopped(w)
