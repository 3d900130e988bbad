"""What a prepared job does next, once the orders that waited for a safe moment are carried out."""

from ...protocol import messages as m
from ...protocol import worker_events as e
from ...protocol.values import COORDINATOR
from ..context import Worker
from ..phases import ENDED, NO_AGENT
from ..verify import audit
from ..verify import pipeline as verify
from . import launch


def carry_on(worker: Worker) -> None:
    if worker.state.has_agent and not worker.orders.stop:
        worker.channel.poll()
    elif not obey(worker):
        launch.begin(worker)


def take_up(worker: Worker) -> None:
    """For a job that had ended."""
    state = worker.state
    if state.has_agent and worker.conversation.leaving is not None:
        worker.channel.close()
    elif state.claim_stands and not worker.notes.waiting and worker.orders.claim is None:
        verify.begin(worker)
    else:
        if state.has_agent:
            worker.channel.attach()
        carry_on(worker)


def obey(worker: Worker) -> bool:
    """True when an order has taken the job elsewhere. If there is an agent, it has just been looked at."""
    orders = worker.orders
    if orders.stop:
        stop(worker)
        return True
    if orders.claim is None or orders.held:
        return False
    if worker.state.has_agent and not worker.channel.is_at_rest:
        launch.dismiss(worker, e.AgentLeaving("replaced"))  # It would go on changing the person's work.
        return True
    launch.leave_limit(worker)
    worker.withdraw()
    if not worker.progress.has_slot:
        worker.rest(NO_AGENT)
        return True
    worker.emit(e.Reported(orders.claim))
    worker.emit(e.Obeyed("claim"))
    verify.begin(worker)
    return True


def stop(worker: Worker) -> None:
    if worker.state.has_agent:
        launch.dismiss(worker, e.AgentLeaving("stopped"))
    elif worker.progress.phase == ENDED:
        worker.emit(e.Obeyed("stop"))
        worker.send(COORDINATOR, m.Stopped(worker.job.id))
    else:
        audit.end_stopped(worker)
