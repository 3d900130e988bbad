"""The Worker's behaviour: one job, from its dependencies' commits to a verified commit."""

from ..backends.backend import Backend
from ..protocol import messages as m
from ..protocol import worker_events as e
from ..protocol.decision import Decision
from ..protocol.failure import Failure
from ..protocol.phase import Phase
from ..protocol.sessions import Output, Request
from ..protocol.values import RunEnvironment
from .context import Worker, backoff_ms
from .conversation import flow, handover, notes, permissions
from .conversation.owner import ChannelOwner
from .orders import preemption, receiving
from .phases import AWAITING_LOCK, ENDED, NO_AGENT, PREPARE, VERIFY
from .prepare import pipeline as prepare
from .prepare import project_script, provisioning, revisit, taking_over, workspace
from .state.root import WorkerState
from .verify import (
    audit,
    checking,
    collecting,
    dropped_work,
    linearising,
    listing,
    scratch,
    starting_tests,
    storing,
)
from .verify import pipeline as verify

PHASES: dict[str, Phase[Worker]] = {
    **revisit.PHASES,
    **taking_over.PHASES,
    **workspace.PHASES,
    **project_script.PHASES,
    **provisioning.PHASES,
    **notes.PHASES,
    **permissions.PHASES,
    **collecting.PHASES,
    **scratch.PHASES,
    **checking.PHASES,
    **starting_tests.PHASES,
    **dropped_work.PHASES,
    **listing.PHASES,
    **storing.PHASES,
    **linearising.PHASES,
    **audit.PHASES,
    **preemption.PHASES,
}
"""The channel has the others."""


def handle(
    state: WorkerState, decision: Decision, environment: RunEnvironment, backend: Backend, message: m.Message
) -> None:
    worker = ChannelOwner(state, decision, environment, backend, PHASES)
    if isinstance(message, m.Order):
        worker.emit(e.OrderHeard())
    if preemption.is_needed(worker, message):
        preemption.begin(worker)
    _dispatch(worker, message)
    if worker.orders.stop and worker.progress.phase == ENDED:
        flow.stop(worker)
    worker.forget_channel()


def _dispatch(worker: Worker, message: m.Message) -> None:
    progress = worker.progress
    match message:
        case m.Outcome(ticket, result):
            if ticket == progress.ticket and not progress.resting:
                _outcome(worker, result)
        case m.Alarm():
            _wake(worker)
        case m.Hint(word):
            if worker.state.has_agent and progress.phase != ENDED:
                worker.channel.hinted(word)
        case m.Begin(job, placement):
            worker.emit(e.Assigned(job, placement))
            prepare.begin(worker)
        case m.TryAgain():
            receiving.try_again(worker, message)
        case m.WorkspaceLockGranted(history):
            if progress.phase == AWAITING_LOCK:
                worker.emit(e.WorkspaceLockChanged(history))
                (flow.carry_on if worker.workspace.prepared else prepare.begin)(worker)
        case m.Reachable(reachable):
            _reachable(worker, reachable)
        case m.HandOver():
            handover.offer(worker)
        case m.Stop():
            receiving.stop(worker)
        case _:
            assert isinstance(message, receiving.News), message
            receiving.record(worker, message)
            _act_on_news(worker)


def _act_on_news(worker: Worker) -> None:
    phase = worker.progress.phase
    if phase not in (AWAITING_LOCK, ENDED):
        response = "wake" if phase == NO_AGENT else worker.phase_named(phase)[0].on_news
        if response != "go on":
            _wake(worker, void_call=response == "call again")


def _outcome(worker: Worker, result: object) -> None:
    progress = worker.progress
    phase, context = worker.phase_named(progress.phase)
    if isinstance(result, Output):
        request = phase.parsed_as(context) if phase.parsed_as else phase.call(context, progress.index)
        assert isinstance(request, Request), progress.phase
        if result.readings:
            worker.channel.metered(result.readings)
        result = worker.backend.parse(request, result)
    if not isinstance(result, Failure):
        if progress.asks("host"):
            worker.withdraw()
        phase.done(context, result)
    elif handler := (result.is_final and phase.refused) or phase.failed:
        handler(context, result)
    else:
        worker.recover(result)


def _wake(worker: Worker, void_call: bool = False) -> None:
    progress = worker.progress
    phase, index, tries = progress.phase, progress.index, progress.tries
    if (
        not (progress.resting or void_call)
        or progress.host_away is not None
        or phase in (AWAITING_LOCK, ENDED)
    ):
        return
    if phase == NO_AGENT:
        flow.carry_on(worker)
    elif phase in PREPARE:
        prepare.go(worker, phase, index, tries)
    elif phase in VERIFY:
        verify.go(worker, phase, index, tries)
    else:
        worker.move(phase, index, tries)


def _reachable(worker: Worker, reachable: bool) -> None:
    progress = worker.progress
    if reachable == (progress.host_away is None):
        return
    worker.emit(e.Stalled(not reachable))
    if not reachable:
        return
    if progress.phase in PREPARE:
        worker.emit(
            e.Waiting(worker.now_ms)
        )  # The outage does not count against the project's set-up script.
    if progress.resting and progress.tries > 1:
        worker.rest(progress.phase, backoff_ms(progress.tries), progress.index, progress.tries)
    else:
        _wake(worker)
