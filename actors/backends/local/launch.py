"""The script that starts an agent in tmux. A prompt is too long for a tmux command, so it goes in a file."""

from collections.abc import Mapping
from shlex import join, quote

from ...agents.launch import NEW_SESSION, SESSION_FILE, LaunchLine, LaunchOptions
from ...agents.own_records import USAGE_VARIABLE
from ...agents.programs import PROGRAMS
from ...agents.records import USAGE_FILE
from ...plan.model import Agent
from ...policy.git_environment import REPOSITORY_VARIABLES
from ...protocol.layout import READ_EXPORTS
from ...protocol.sessions import Launch
from .scripts import BIRTH, PROMPT_FILE, terminal_scripts

PROMPT = "{prompt}"
COLS, ROWS = 160, 50
_OPTIONS = (
    ("-s", "exit-empty", "on"),
    ("-s", "escape-time", "10"),
    ("-g", "history-limit", "3000"),
    ("-g", "status", "off"),
    ("-gw", "remain-on-exit", "on"),
    # Or the server looks up each pane's program twice a second.
    ("-gw", "automatic-rename", "off"),
    # The notice that a pane is dead would push the first row of a short screen out of sight.
    ("-gqw", "remain-on-exit-format", ""),
)
_SET_OPTIONS = " \\; ".join(join(("set-option", *option)) for option in _OPTIONS)
_INHERITED = (
    "TMUX",
    "TMUX_PANE",
    *(name for program in PROGRAMS.values() for name in program.nesting_variables),
    "SUPERSET_TERMINAL_ID",
)
"""These would tell the agent that it runs inside whatever started segue."""
# Drawn by the script, since a launch that is made again must not ask for an id that is taken.
_DRAW_SESSION = (
    "session=$(od -An -N16 -tx1 /dev/urandom | "
    r"sed -E 's/ //g; s/(.{8})(.{4}).(.{3}).(.{3})/\1-\2-4\3-8\4-/; q')"
)


def launch_script(launch: Launch, tmux: str, socket: str, folder: str) -> str:
    config = launch.config or Agent(like=launch.agent)
    line = _line(launch, config, folder)
    start = agent_script(launch, line, config.like, folder)
    return session_script(launch, tmux, socket, folder, start, {f"{folder}/probe": line.probe, **line.files})


def agent_script(launch: Launch, line: LaunchLine, program: str | None, folder: str) -> str:
    trust = PROGRAMS[program].trust_env if program and launch.trusted else {}
    screen = PROGRAMS[program].screen_env if program else {}
    own = launch.config.env if launch.config else {}
    variables = {**screen, **line.env, **trust, **own, **launch.env, PROMPT_FILE: f"{folder}/prompt"}
    if launch.config and launch.config.reports_usage:
        variables[USAGE_VARIABLE] = f"{folder}/{USAGE_FILE}"
    session_file = f"{folder}/{SESSION_FILE}"
    return "\n".join(
        (
            f"cd {quote(launch.path)} || exit",
            f"unset {' '.join((*_INHERITED, *REPOSITORY_VARIABLES))}",
            READ_EXPORTS,
            *(f"export {quote(f'{name}={value}')}" for name, value in variables.items()),
            *([f'{_DRAW_SESSION}; echo "$session" >{quote(session_file)}'] * (NEW_SESSION in line.argv)),
            *([line.prelude] if line.prelude else []),
            "exec " + " ".join(_word(word, launch.prompt) for word in line.argv),
        )
    )


def session_script(
    launch: Launch,
    tmux: str,
    socket: str,
    folder: str,
    start: str,
    more_files: Mapping[str, str],
    prepare: tuple[str, ...] = (),
) -> str:
    """Writes the terminal's folder, runs the lines of `prepare`, and has a new session run `start`."""
    opening = (
        f"prompt=$(cat {quote(folder)}/prompt)\n"
        f"(umask 077; echo $$ >{quote(folder)}/pid)\n"
        f'{BIRTH}(umask 077; echo "$PPID $$ $(birth $$)" >{quote(folder)}/process)\n'
    )
    like = launch.config.like if launch.config else launch.agent
    files = {
        f"{folder}/prompt": launch.prompt,
        f"{folder}/hooks": "",
        f"{folder}/{SESSION_FILE}": launch.resume or "",
        **terminal_scripts(tmux, socket, launch.token, folder, like),
        f"{folder}/start": f"{opening}{start}\n",
        **more_files,
    }
    server = join((tmux, "-S", socket, "-u", "-f", "/dev/null"))
    size, window = f"-x {COLS} -y {ROWS}", f"-t {quote(f'={launch.token}:')}"
    # tmux 3.2 ignores a new session's size. Resizing pins it, which a person who attaches would not want.
    resize = f"resize-window {window} {size} \\; set-option -wu {window} window-size"
    return "\n".join(
        (
            "set -e",
            f"{server} has-session -t {quote('=' + launch.token)} 2>/dev/null && exit",
            # This launch may have been made before, on a server that is out of reach now.
            f"[ ! -e {quote(folder)}/process ] || /bin/sh {quote(folder)}/close </dev/null 2>/dev/null || :",
            f"[ -d {quote(launch.path)} ] || {{ echo 'The workspace folder is missing.' >&2; exit 1; }}",
            f"(umask 077; mkdir -p {quote(folder)}; rm -f {quote(folder)}/ended",
            *(f"printf %s {quote(text)} >{quote(path)}" for path, text in files.items()),
            *prepare,
            ")",
            f"cd {quote(folder)}",
            f"{server} start-server \\; {_SET_OPTIONS} \\; new-session -d -s {quote(launch.token)} {size} "
            f"/bin/sh ./run \\; {resize} </dev/null",
            "",
        )
    ).replace("\0", "")


def _word(word: str, prompt: str) -> str:
    if word == NEW_SESSION:
        return '"$session"'
    return '"$prompt"'.join(quote(part) if part else "" for part in word.split(prompt)) or "''"


def _line(launch: Launch, config: Agent, folder: str) -> LaunchLine:
    if not config.command:
        options = LaunchOptions(
            prompt=launch.prompt,
            scratch=folder,
            hook_log=f"{folder}/hooks",
            model=launch.model,
            effort=launch.effort,
            attachments=launch.attachments,
            permissions="bypass" if config.bypass_permissions else "ask" if launch.guarded else None,
            extra_args=config.args,
            resume=launch.resume,
        )
        return PROGRAMS[config.like or launch.agent].launch(options)
    return own_line(launch, config)


def own_line(launch: Launch, config: Agent) -> LaunchLine:
    """For an agent with a `command`."""
    words = (*config.command, *config.args)
    extras = {"SEGUE_MODEL": launch.model, "SEGUE_EFFORT": launch.effort}
    extras["SEGUE_ATTACHMENTS"] = "\n".join(launch.attachments)
    return LaunchLine(
        tuple(word.replace(PROMPT, launch.prompt) for word in words),
        {name: value for name, value in extras.items() if value},
    )
