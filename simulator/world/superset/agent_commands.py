"""The modelled `agents` commands and `snapshot`. All but `create` and `list` know only what hooks said."""

import re
import shlex

from .. import facts
from ..agents.agent import Agent
from ..agents.assignment import assignment_in
from ..agents.work import Work
from ..host import Host, Workspace
from ..terminal import Hook, Terminal
from .call import LATER, Call, Handler
from .grammar import CliError, to_json
from .presets import Preset

_ECHOED_BYTES_MAX = 512
_TRANSCRIPT_CHARS_MAX = 400_000
_STRIPPED = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def launch(call: Call, host: Host, workspace: Workspace) -> dict[str, object]:
    context, preset = call.context, _preset(call)
    host.require_worktree(workspace)
    prompt = _STRIPPED.sub("", call.flags.get("prompt", "")).replace("\t", " ")
    job = assignment_in(prompt)
    terminal = host.open_terminal(workspace, "agent")
    line = shlex.join((*preset.argv, prompt)) if len(prompt) <= _ECHOED_BYTES_MAX else prompt
    if len(line.encode(errors="replace")) > _ECHOED_BYTES_MAX:
        line = f". '/tmp/superset-launch-{terminal.id}.sh'"
    terminal.start_program(line)
    work = Work(call.fleet.contents, host, workspace.path, job)
    agent = terminal.agent = Agent(context, terminal, job, preset.program, work, preset.asks)
    terminal.agent_name, terminal.hook = preset.name, Hook("starting")
    context.facts.append(
        facts.AgentStarted(
            *(context.now_ms, job.task, job.role, job.token, terminal.id, host.id, workspace.id),
            *(host.git.worktrees[workspace.path].head, preset.program, preset.name, call.late),
            *(workspace.path, job.scope, job.protect),
        )
    )
    agent.launch(prompt)
    return {"kind": "terminal", "sessionId": terminal.id, "label": preset.label}


def require_agent(terminal: Terminal | None, wanted: str) -> Terminal:
    if terminal is None or terminal.hook.state in ("none", "exited"):
        raise CliError(f"No agent is running in terminal {wanted}")
    return terminal


def has_reached(terminal: Terminal, until: str) -> bool:
    if terminal.hook.state == "exited":
        raise CliError(f"The agent in terminal {terminal.id} is no longer running")
    return terminal.hook.state in ("idle", "blocked") if until == "settled" else terminal.hook.state == until


def time_out(terminal: Terminal, seconds: int) -> Handler:
    def expire(_: Call) -> object:
        raise CliError(f"Timed out after {seconds}s; agent is {terminal.hook.state}")

    return expire


def _preset(call: Call) -> Preset:
    wanted, effort = call.flags["agent"], call.flags.get("effort")
    preset = next((each for each in call.fleet.presets if wanted in (each.id, each.name)), None)
    if preset is None:
        raise CliError(f"No host agent config matching '{wanted}' — the agent may have been removed")
    if effort and not preset.efforts:
        raise CliError(f"{preset.label} does not support a reasoning effort override.")
    if effort and effort not in preset.efforts:
        choices = ", ".join(preset.efforts)
        raise CliError(
            f'Unsupported reasoning effort "{effort}" for {preset.label}. Choose one of: {choices}.'
        )
    return preset


def _list(call: Call) -> object:
    call.host(must_be_named=True)
    return [
        {
            "id": preset.id,
            "presetId": preset.name,
            "iconId": None,
            "label": preset.label,
            "command": preset.argv[0],
            "args": preset.argv[1:],
            "promptTransport": "argv",
            "promptArgs": (),
            "resumeArgs": (),
            "env": dict[str, str](),
            "order": order,
        }
        for order, preset in enumerate(call.fleet.presets)
    ]


def _create(call: Call) -> object:
    if not call.flags.get("prompt"):
        raise CliError("Missing --prompt", "Pass --prompt, or --resume-session to restore a previous session")
    return launch(call, *call.workspace())


def _wait(call: Call) -> object:
    terminal = require_agent(call.any_terminal(), call.flags["terminal"])
    until, seconds = call.flags.get("until", "settled"), call.timeout_s()

    def poll(_: Call) -> object:
        if not has_reached(terminal, until):
            return LATER
        return {"terminalId": terminal.id, "state": terminal.hook.state, "lastEventType": terminal.hook.event}

    return call.wait(terminal, poll, {seconds: time_out(terminal, seconds)})


def _explain(call: Call) -> object:
    terminal = call.any_terminal()
    state, event = (terminal.hook.state, terminal.hook.event) if terminal else ("none", None)
    return {
        "terminalId": call.flags["terminal"],
        "state": state,
        "agentId": terminal and terminal.agent_name,
        "headline": f"The agent's state is {state}.",
        "because": f"Its last event was {event}." if event else "No hook event is on record.",
        "details": (),
        "lastEventType": event,
        "lastEventAt": terminal and terminal.hook.wall_ms,
    }


def _read(call: Call) -> object:
    terminal = call.any_terminal()
    text = terminal.agent.transcript() if terminal and terminal.agent else None
    if terminal is None or text is None:
        raise CliError("No transcript for that terminal")
    return {"harness": terminal.agent_name, "text": text[-_TRANSCRIPT_CHARS_MAX:]}


def _snapshot(call: Call) -> object:
    """Put together from each workspace's text, or a large plan would spend its time here."""
    host, entries = call.host(), call.context.snapshot_entries
    wanted = call.flags.get("workspace")
    listed = [id for id in host.workspaces if id == wanted] if wanted else host.workspaces
    if not listed:
        return {"workspaces": []}
    texts = [entries.get(id) or entries.setdefault(id, _entry(host, host.workspaces[id])) for id in listed]
    texts[0] = '{\n  "workspaces": [\n' + texts[0]
    texts[-1] += "\n  ]\n}\n"
    return ",\n".join(texts)


def _entry(host: Host, workspace: Workspace) -> str:
    def terminal_entry(terminal: Terminal) -> object:
        known = terminal.hook.event is not None
        agent = {"id": terminal.agent_name, "state": terminal.hook.state} if known else None
        return {"id": terminal.id, "title": None, "agent": agent}

    entry = {
        "id": workspace.id,
        "name": workspace.name,
        "project": host.project.name,
        "branch": workspace.branch,
        "terminals": [terminal_entry(each) for each in workspace.terminals if each.state == "live"],
        "layout": None,
        "layoutError": None,
    }
    return "    " + to_json(entry).rstrip().replace("\n", "\n    ")


HANDLERS: dict[str, Handler] = {
    "agents list": _list,
    "agents create": _create,
    "agents wait": _wait,
    "agents explain": _explain,
    "agents read": _read,
    "snapshot": _snapshot,
}
