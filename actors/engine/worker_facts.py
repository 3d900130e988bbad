"""Reads a Worker's state for the overview."""

from ..protocol.sessions import Terminal
from ..protocol.usage import Metering
from ..worker.phases import VERIFY
from ..worker.state.root import WorkerState
from .facts import AgentFacts, Stage, WorkerFacts, WorkFacts, WorkspaceFacts


def facts_of(state: WorkerState) -> WorkerFacts:
    work = state.verification
    return WorkerFacts(
        job=state.job,
        ready_host=state.ready_host,
        stage=_stage(state),
        activity=_activity(state),
        waits_for_host=state.progress.host_away is not None and state.progress.phase != "ended",
        stopping=state.orders.stop,
        is_handed_over=state.orders.held and state.orders.preempted is None,
        workspace=_workspace(state),
        agent=_agent(state),
        work=WorkFacts(state.claim, work.commit or None, work.files, work.checks, work.findings),
    )


def _stage(state: WorkerState) -> Stage:
    if state.progress.phase == "ended":
        return "ended"
    if not state.workspace.prepared:
        return "prepare"
    if state.progress.phase in VERIFY:
        return "verify"
    return "agent" if state.has_agent else "prepare"


def _activity(state: WorkerState) -> str | None:
    task, phase = state.job.task, state.progress.phase
    commands = {"setup": task.setup, "scratch_setup": task.setup, "check": task.checks}.get(phase, ())
    if state.progress.index < len(commands):
        return f"{'checking' if phase == 'check' else 'setting up'}: {commands[state.progress.index].run}"
    if phase == "ended":
        return None
    if not state.workspace.prepared:
        return "preparing the workspace"
    if phase in VERIFY or phase == "interrupt":
        return "verifying"
    if not state.has_agent:
        return "starting the agent"
    if state.terminals.suspected:
        return f"silent for a long time: {state.conversation.activity}".rstrip(": ")
    return state.conversation.activity or "working"


def _workspace(state: WorkerState) -> WorkspaceFacts:
    return WorkspaceFacts(
        current=state.workspace.found,
        made=state.workspace.made,
        being_made=state.progress.phase in ("branch_and_checkout", "checkout", "create"),
        dropped=state.workspace.dropped,
        branch=state.workspace.branch,
        start=state.workspace.start,
        prepared=state.workspace.prepared,
        has_unowned_edits=state.workspace.sharing.has_unowned_edits,
    )


def _agent(state: WorkerState) -> AgentFacts:
    terminals, workspace = state.terminals, state.workspace.found
    current = terminals.current
    return AgentFacts(
        handle=state.conversation.handle,
        terminal=Terminal(state.ready_host.id, workspace.id, current) if current and workspace else None,
        launches=state.conversation.launches,
        token=state.conversation.token,
        being_launched=state.progress.phase in ("launch", "search", "identify"),
        known_terminals=terminals.known,
        retyped=terminals.retyped,
    )


def metering_of(state: WorkerState) -> Metering | None:
    conversation, workspace = state.conversation, state.workspace.found
    agent, session = conversation.spending.agent, conversation.session
    if agent is None or workspace is None or workspace.path is None:
        return None
    config = agent.config
    return Metering(
        None if config and config.reports_usage else agent.program,
        conversation.token,
        session and session.id,
        workspace.path,
        state.workspace.made,
        config.env if config else {},
    )
