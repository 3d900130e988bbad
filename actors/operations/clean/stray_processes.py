"""Finds what a run's agents and commands left running on this machine, by the marks in its environment."""

import contextlib
from collections.abc import Iterable

import psutil

from ...process.family import MARK
from ...protocol.values import RunEnvironment

_NO_TERMINAL = ""


def stray_processes(environment: RunEnvironment) -> dict[str, list[psutil.Process]]:
    """By the terminal that each descends from. The daemons of checks and set-up are under ""."""
    terminals = f"{environment.folder}/terminals/"
    myself = psutil.Process()
    spared = {myself.pid, *(parent.pid for parent in myself.parents())}
    found: dict[str, dict[int, psutil.Process]] = {}
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            variables = {} if process.pid in spared else process.environ()
            if (prompt := variables.get("SEGUE_PROMPT_FILE", "")).startswith(terminals):
                owner = prompt.removeprefix(terminals).partition("/")[0]
            elif MARK in variables and _works_in(process, environment.folder):
                owner = _NO_TERMINAL
            else:
                continue
            family = (process, *process.children(recursive=True))
            found.setdefault(owner, {}).update((each.pid, each) for each in family)
    return {owner: list(family.values()) for owner, family in found.items()}


def _works_in(process: psutil.Process, folder: str) -> bool:
    return process.cwd().startswith((f"{folder}/workspaces/", f"{folder}/scratch/"))


def described(processes: Iterable[psutil.Process]) -> str:
    names: list[str] = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            names.append(f"{process.name()} ({process.pid})")
    return ", ".join(names)
