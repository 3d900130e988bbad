"""Which scripted agent a launch's command line starts, and what its hooks write."""

import json
from functools import partial

from ....actors.plan.model import Plan
from .. import facts
from ..agents.agent import Agent
from ..agents.assignment import assignment_in, resumed_in
from ..agents.frames import Program
from ..agents.work import Work
from ..fleet import Fleet
from .holder import HeldAgent
from .pane import Pane

_FRAMED: dict[str | None, Program] = {"claude": "claude", "codex": "codex"}


def can_run(plan: Plan) -> bool:
    """Whether the plan stays on this machine, with agents that the model can play there."""
    names = {plan.integration.agent, *(name for task in plan.tasks for name in task.agents)}
    names -= {name for name, table in plan.agents.items() if table.protocol == "acp"}
    likes = {table.like if (table := plan.agents.get(name)) else name for name in names}
    return likes <= {None, *_FRAMED} and not any(host for task in plan.tasks for host in task.hosts)


def start_agent(fleet: Fleet, pane: Pane) -> None:
    context, host, script = fleet.context, fleet.local, pane.script
    executable, earlier = script.argv[0], fleet.sessions.get(script.resumes)
    job = resumed_in(script.prompt, earlier.job) if earlier else assignment_in(script.prompt)
    tables = (table for table in context.plan.agents.values() if table.command[:1] == (executable,))
    program = _FRAMED.get(next((table.like for table in tables), executable), "plain")
    asks = not any(word.startswith("--dangerously-") for word in script.argv)
    work = Work(fleet.contents, host, script.workspace, job)
    agent = (
        HeldAgent(context, pane, job, work)
        if script.holder
        else Agent(context, pane, job, program, work, asks)
    )
    pane.agent = agent
    agent.suggests &= script.allows_suggestions
    host.terminals[pane.id] = pane
    pane.ignores_hang_up = context.strikes("ignored-hang-up", job.subject)
    pane.is_animated = lambda: (
        program != "plain" and not script.holder and agent.busy and agent.dialog is None
    )
    pane.awaits_line = lambda: program == "plain" and agent.running and not agent.busy
    if executable == program or script.holder:
        pane.hook_line = partial(_hook_line, agent)
        pane.session = script.resumes or context.new_id(f"session:{job.subject}")
        fleet.sessions[pane.session] = agent
    context.facts.append(
        facts.AgentStarted(
            *(context.now_ms, job.task, job.role, job.token, pane.id, host.id, script.workspace),
            *(host.git.worktrees[script.workspace].head, agent.program, executable, False),
            *(script.workspace, job.scope, job.protect, earlier and earlier.terminal.id),
        )
    )
    if earlier:
        assert script.resumes in ((script.holder.resume,) if script.holder else script.argv), script.argv
        agent.resume(earlier, script.prompt if script.holder or "--" in script.argv else None)
    else:
        agent.launch(script.prompt)


def _hook_line(agent: Agent, event: str) -> str:
    payload: dict[str, object]
    match agent.program, event:
        case "codex", "Stop":
            payload = {"type": "agent-turn-complete", "last-assistant-message": agent.last_answer}
        case "claude", "Stop":
            payload = {"hook_event_name": "Stop", "last_assistant_message": agent.last_answer}
            kinds = ["subagent"] * (agent.background == "subagent") + ["shell"] * agent.view.commands
            if kinds:
                payload["background_tasks"] = [{"type": kind, "status": "running"} for kind in kinds]
        case "claude", "PermissionRequest":
            command = {"command": agent.dialog and agent.dialog.command}
            payload = {"hook_event_name": event, "tool_name": "Bash", "tool_input": command}
        case "claude", "Start":
            payload = {"hook_event_name": "UserPromptSubmit"}
        case "claude", "Failed":
            payload = {"hook_event_name": "StopFailure"}
        case _:
            return ""
    return json.dumps(payload, separators=(",", ":")) + "\n"
