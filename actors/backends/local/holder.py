"""The calls that reach an ACP agent's holder, which runs in a tmux pane like any agent."""

from shlex import quote

import msgspec

from ...agents.launch import LaunchLine, LaunchOptions
from ...agents.programs import acp_traits
from ...policy.masking import Secrets
from ...protocol.acp import HolderReading, HolderSetup, LaunchHolder, Status
from ...protocol.failure import Failure
from .launch import agent_script, own_line, session_script
from .scripts import PROMPT_FILE, holder_scripts

# The holder is started before the agent's variables are set, since they may lead Python elsewhere.
_START = 'read -r python <python\nexec "$python" -P -m segue.actors.holder'


def launch_script(request: LaunchHolder, tmux: str, socket: str, folder: str) -> str:
    """Its one argument is segue's own Python."""
    launch, config = request.launch, request.launch.config
    assert config is not None
    traits, line = acp_traits(request.program), own_line(launch, config)
    line = LaunchLine(line.argv, {**line.env, **traits.env, **(traits.ask_env if launch.guarded else {})})
    setup = HolderSetup(
        launch.path,
        launch.resume,
        traits.ask_mode if launch.guarded else traits.bypass_mode if config.bypass_permissions else None,
        launch.model,
        launch.effort,
        config.bypass_permissions,
        traits.thoughts_apart,
        request.cost_before_usd,
        traits.subagent_signs,
    )
    options = LaunchOptions(prompt=launch.prompt, scratch=folder, hook_log="", attachments=launch.attachments)
    files = {
        f"{folder}/prompt": options.full_prompt,
        f"{folder}/setup.json": msgspec.json.encode(setup).decode(),
        f"{folder}/agent": agent_script(launch, line, request.program, folder),
        **holder_scripts(tmux, socket, launch.token, folder),
    }
    start = f"export {quote(f'{PROMPT_FILE}={folder}/prompt')}\n{_START}"
    prepare = f'cd {quote(folder)}; rm -f status.json next wake; mkfifo wake; printf "%s\\n" "$1" >python'
    return session_script(launch, tmux, socket, folder, start, files, (prepare,))


def reading(stdout: str, lost: str | None = None) -> HolderReading | Failure:
    """The `status` script prints whether the pane is dead, if it is there, and then the holder's status."""
    pane, status = _parts(stdout)
    if lost is None and (status is None or not pane):
        return Failure("unknown", "The status of the agent's holder was cut short.")
    status = status or Status()
    if lost is None and pane.startswith("1") and status.ending is None:
        lost = "The agent's holder has ended."
    return HolderReading(status, lost)


def masked(stdout: str, secrets: Secrets) -> str:
    pane, status = _parts(stdout)
    return pane + ("damaged" if status is None else msgspec.json.encode(secrets.mask_record(status)).decode())


def _parts(stdout: str) -> tuple[str, Status | None]:
    pane = stdout[:2] if stdout.startswith(("0\n", "1\n")) else ""
    try:
        return pane, msgspec.json.decode(stdout.removeprefix(pane) or "{}", type=Status)
    except msgspec.DecodeError:
        return pane, None
