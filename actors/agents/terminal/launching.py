"""Opens an agent's terminal, and closes it."""

from ...protocol import worker_events as e
from ...protocol.failure import Failure
from ...protocol.phase import Call, Phase
from ...protocol.sessions import CloseTerminal, Launch, ListTerminals
from ..channel import Closed, Started
from . import pacing
from .context import TerminalStep


def start(step: TerminalStep) -> None:
    state = step.state
    if step.can("named_launch") or (state.abandoned and state.abandoned[-1] == state.token):
        # After an abandoned launch the old list stands, so that its late terminal is still unknown.
        _launch(step, state.known_terminals)
    else:
        step.owner.move("census")


def list_terminals(step: TerminalStep, _: int) -> Call:
    return ListTerminals(step.owner.ready_host.id, step.owner.surroundings.workspace.id)


def _launch(step: TerminalStep, existing: tuple[str, ...]) -> None:
    step.emit(e.LaunchIntended(step.owner.new_token(), existing, step.owner.wall_ms))
    step.owner.move("launch")


def _request(step: TerminalStep, _: int) -> Call:
    return step.owner.launch_request(step.state.token)


def _request_without_prompt(step: TerminalStep) -> Launch:
    owner, workspace = step.owner, step.owner.surroundings.workspace
    return Launch(
        owner.ready_host.id, workspace.id, workspace.path or "", owner.agent.id, "", step.state.token
    )


def launched(step: TerminalStep, terminal: str, adopted: bool = False) -> None:
    owner = step.owner
    owner.tell(Started(terminal, adopted))
    step.attach()
    step.sleep(0 if adopted or owner.situation.has_orders else pacing.first_look_ms(step))


def _launch_failed(step: TerminalStep, failure: Failure) -> None:
    if failure.kind == "unknown" and not step.can("named_launch"):
        step.emit(e.Waiting(step.now_ms))
        step.owner.move("search")
    else:
        step.owner.recover(failure)


def _close(step: TerminalStep, _: int) -> Call:
    return CloseTerminal(step.terminal())


def _closed(step: TerminalStep, _: object) -> None:
    step.owner.tell(Closed())


PHASES: dict[str, Phase[TerminalStep]] = {
    "census": Phase(list_terminals, _launch, purpose="list the workspace's terminals"),
    "launch": Phase(
        _request,
        launched,
        _launch_failed,
        purpose="launch the agent",
        stoppable=False,
        parsed_as=_request_without_prompt,
    ),
    "close": Phase(_close, _closed, refused=_closed, stoppable=False, metered=True),
}
