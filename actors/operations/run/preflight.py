"""Chooses the backend, and finds what would stop a plan before anything has been made."""

import os
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from ...agents.programs import PROGRAMS
from ...backends.local.backend import GET_TMUX
from ...backends.superset.backend import SupersetBackend
from ...errors import SegueError
from ...git.user_checkout import Checkout, git
from ...plan.model import Agent, Plan
from ...plan.rules import check_for_local
from ...program_names import SUPERSET_NAMES
from ...protocol.failure import Failure
from ...protocol.sessions import Describe
from ...runtime.sync_sessions import SyncSessions
from . import misled_checks


class BackendChoice(NamedTuple):
    backend: Literal["superset", "local"]
    program: str
    why: str = ""
    """Set when segue chose."""


def choose_backend(plan: Plan) -> BackendChoice:
    if plan.backend == "local":
        return BackendChoice("local", _tmux())
    own = [name for name in agents_of(plan) if name in plan.agents]
    if plan.backend == "auto" and own:
        return BackendChoice("local", _tmux(), f"the plan defines the agent {own[0]} itself")
    if over_acp := [name for name in own if plan.agents[name].protocol == "acp"]:
        problem = f"The agent {over_acp[0]} speaks ACP, and Superset starts agents only in terminals."
        raise SegueError(problem, "Use `--backend local`, or name one of Superset's agents.")
    program, problem = find_superset()
    if program is not None:
        return BackendChoice("superset", program, "its CLI is installed" if plan.backend == "auto" else "")
    if plan.backend == "auto":
        why = "the `superset` on PATH is another program" if problem else "Superset's CLI is not installed"
        return BackendChoice("local", _tmux(), why)
    fix = "Install it (https://docs.superset.sh/cli), or use `--backend local`."
    raise SegueError(problem) if problem else SegueError("Superset's CLI is not on PATH.", fix)


def find_superset() -> tuple[str | None, str]:
    """The CLI's path, or else what is wrong with the program that has its name."""
    problem = ""
    for name in SUPERSET_NAMES:
        if (path := shutil.which(name)) is None:
            continue
        path = os.path.abspath(path)
        reply = SyncSessions(SupersetBackend(path)).ask(Describe())
        if not isinstance(reply, Failure) or reply.kind != "refused":
            return path, ""
        problem = problem or reply.detail
    return None, problem


def _tmux() -> str:
    if (path := shutil.which("tmux")) is None:
        raise SegueError("The local backend needs tmux, which is not on PATH.", GET_TMUX)
    return os.path.abspath(path)


def agents_of(plan: Plan) -> list[str]:
    named = [name for task in plan.tasks for name in task.agents]
    if plan.integrate and plan.integration.agent in plan.agents:
        named.append(plan.integration.agent)
    return list(dict.fromkeys(named))


def check_commands(plan: Plan, checkout: Checkout) -> None:
    for problem in misled_checks.problems(plan, checkout):
        raise problem


def check_prices(plan: Plan) -> None:
    """A budget in dollars alone needs a price. A model that is not named is found out in mid-run."""
    for task in plan.tasks:
        if task.model and any(budget and budget.units == ("usd",) for budget in (plan.budget, task.budget)):
            config = plan.agents.get(task.agent) or Agent(like=task.agent)
            program = None if config.command else PROGRAMS.get(config.like or "")
            if program and program.records and program.records.needs_listing(task.model):
                from ...metering.prices import is_listed

                if not is_listed(task.model):
                    raise SegueError(
                        f"segue knows no price for {task.model}, the model of task {task.id}, so it cannot "
                        "hold a budget in dollars.",
                        "Add `tokens` to the budget, name another model, or upgrade genai-prices.",
                    )


def check_local(plan: Plan, checkout: Checkout, base: str) -> None:
    check_for_local(plan)
    for name in agents_of(plan):
        config = plan.agents.get(name) or Agent(like=name)
        if problem := missing_program(name, config, checkout, base):
            raise problem


def missing_program(name: str, config: Agent, checkout: Checkout, base: str) -> SegueError | None:
    program = config.command[0] if config.command else PROGRAMS[config.like or name].executable
    if "/" in program and not Path(program).is_absolute():
        return _missing_from_workspace(name, program, checkout, base)
    if shutil.which(program, path=config.env.get("PATH")) is not None:
        script = "".join(config.command[1:2])  # As in `python3 agent.py`.
        is_here = not os.path.isabs(script) and os.path.isfile(checkout.root / script)
        return _missing_from_workspace(name, script, checkout, base) if is_here else None
    fix = f"Correct `command` under [agents.{name}]."
    if not config.command:
        fix = f"Install it with `{PROGRAMS[config.like or name].install}`, or name another agent."
    return SegueError(f"The program {program} of the agent {name} is not installed, or not on PATH.", fix)


def _missing_from_workspace(name: str, path: str, checkout: Checkout, base: str) -> SegueError | None:
    """Set-up or a `copy` may yet put an ignored file there."""
    tracked = git(checkout.root, "cat-file", "-e", f"{base}:{os.path.normpath(path)}") is not None
    if tracked or git(checkout.root, "check-ignore", "-q", "--", path) is not None:
        return None
    fix = "Agents start in a workspace, which holds only committed files. Commit it, or give its full path."
    return SegueError(f"The program {path} of the agent {name} is not in the base commit.", fix)
