"""The built-in agent programs. Each file here bears the name of one, and sets `PROGRAM` to its class."""

import re
import shlex
from collections.abc import Mapping, Sequence
from importlib import import_module

from ...plan.model import Agent
from ...program_names import PROGRAM_NAMES
from ...protocol.sessions import AgentInfo
from ..program import AcpTraits, Program

PROGRAMS: dict[str, Program] = {
    name: import_module(f".{name}", __name__).PROGRAM(name) for name in PROGRAM_NAMES
}

_LAUNCHERS = ("env", "npx", "bunx", "pnpm", "dlx", "exec", "command", "node")
_SETTING = re.compile(r"\w+=.*|-.*", re.DOTALL)
_APPROVES_UNASKED = re.compile(
    r"--(?:yolo|(?:auto|always)-(?:approve|accept)[\w-]*|(?:trust|allow)-(?:all[\w-]*|tools?)|yes-always"
    r"|dangerously-[\w-]+|(?:skip|bypass)-permissions[\w-]*|full-auto|no-confirm)(?!=(?:false|0)$)(?:=.*)?"
)
"""What the flag is called in programs that are not built in."""
_OWN_FLAGS = {"cursor-agent": {"-f", "--force"}, "droid": {"--auto"}}
_NEVER_ASK = ("amp", "pi", "mastracode")
"""Of the programs that Superset has presets for."""


def recognise(
    command: str, args: Sequence[str], env: Mapping[str, object] | None = None
) -> tuple[str | None, bool]:
    """Which built-in program a command runs, and whether it would skip permission prompts.

    `env` is None when segue sets the launch up itself, and so can make the program ask.
    """
    try:
        words = [*shlex.split(command), *args]
    except ValueError:
        words = [command, *args]
    for at, word in enumerate(words):
        name = word.rpartition("/")[2]
        for program in PROGRAMS.values():
            adapter = program.acp.adapter or program.package
            executables = {program.executable, (program.acp.adapter or program.executable).rpartition("/")[2]}
            if executables & {name, command.rpartition("/")[2]} or re.fullmatch(
                rf"({re.escape(program.package)}|{re.escape(adapter)})(@.*)?", word
            ):
                skips = program.skips_prompts.search(" ".join(words[at + 1 :])) is not None
                if program.made_to_ask and env is not None:
                    settings = (*words[:at], *(f"{key}={value}" for key, value in env.items()))
                    skips |= not any(map(program.made_to_ask.match, settings))
                return program.name, skips
        if name not in _LAUNCHERS and not _SETTING.fullmatch(word):
            flags = words[at + 1 :]
            approves = any(
                _APPROVES_UNASKED.fullmatch(flag) or flag in _OWN_FLAGS.get(name, ()) for flag in flags
            )
            return None, approves or name in _NEVER_ASK
    return None, False


def acp_traits(program: str | None) -> AcpTraits:
    return PROGRAMS[program].acp if program else AcpTraits()


def is_sandboxed(program: str | None, words: Sequence[str]) -> bool:
    """By its command line. The user's own settings may lift the sandbox, but segue does not read them."""
    leaves = PROGRAMS[program].leaves_sandbox if program in PROGRAMS else None
    return leaves is not None and leaves.search(" ".join(words)) is None


def is_configured_sandboxed(config: Agent) -> bool:
    words = (*(config.command or (config.like or "",)), *config.args)
    program = config.like or recognise(words[0], words[1:])[0]
    return not config.bypass_permissions and is_sandboxed(program, words)


def has_records(agent: AgentInfo) -> bool:
    """Whether its usage can be read from a record while it runs."""
    program = PROGRAMS.get(agent.program or "")
    return bool((agent.config and agent.config.reports_usage) or (program and program.records))
