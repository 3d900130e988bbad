"""The built-in agent programs. Each file here bears the name of one, and sets `PROGRAM` to its class."""

import re
import shlex
from collections.abc import Sequence
from importlib import import_module

from ...plan.model import Agent
from ...program_names import PROGRAM_NAMES
from ..program import Program

PROGRAMS: dict[str, Program] = {
    name: import_module(f".{name}", __name__).PROGRAM(name) for name in PROGRAM_NAMES
}

_LAUNCHERS = ("env", "npx", "bunx", "pnpm", "dlx", "exec", "command", "node")
_SETTING = re.compile(r"\w+=.*|-.*", re.DOTALL)


def recognise(command: str, args: Sequence[str]) -> tuple[str | None, bool]:
    """Which built-in program a command runs, and whether it would skip permission prompts."""
    try:
        words = [*shlex.split(command), *args]
    except ValueError:
        words = [command, *args]
    for at, word in enumerate(words):
        name = word.rpartition("/")[2]
        for program in PROGRAMS.values():
            if program.executable in (name, command.rpartition("/")[2]) or re.fullmatch(
                rf"{re.escape(program.package)}(@.*)?", word
            ):
                return program.name, program.skips_prompts.search(" ".join(words[at + 1 :])) is not None
        if name not in _LAUNCHERS and not _SETTING.fullmatch(word):
            break
    return None, False


def is_sandboxed(program: str | None, words: Sequence[str]) -> bool:
    """By its command line. The user's own settings may lift the sandbox, but segue does not read them."""
    leaves = PROGRAMS[program].leaves_sandbox if program in PROGRAMS else None
    return leaves is not None and leaves.search(" ".join(words)) is None


def is_configured_sandboxed(config: Agent) -> bool:
    words = (*(config.command or (config.like or "",)), *config.args)
    program = config.like or recognise(words[0], words[1:])[0]
    return not config.bypass_permissions and is_sandboxed(program, words)
