"""The plan of `segue do`: one task, with what the person has left out taken from the repository."""

import json
import re
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from ...agents.programs import PROGRAMS
from ...errors import SegueError
from ...git.user_checkout import Checkout
from ...plan.model import Plan
from ...plan.parse import parse_plan
from ...store.folder import RunFolder, write_durably
from ..planning.planning_run import Settings, with_everyday, with_settings
from ..planning.project_commands import guess_commands
from ..planning.shared_setup import with_sharing
from . import preflight

TASK = "change"
PLAN_FILE = "plan.toml"
"""In the run's folder, so that a wrong guess can be mended with `resume --plan`."""
SHARED_KEYS = ("budget", "context", "setup", "copy", "copy_to_hosts", "protect", "regenerate")
"""What it takes from another plan, beyond what a planner does."""
_NAME_WORDS_MAX = 3


class SingleTask(NamedTuple):
    plan: Plan
    document: Settings


def single_task(
    text: str, checks: Sequence[str], files: Sequence[str], settings: Settings, checkout: Checkout
) -> SingleTask:
    objective = text.strip().encode(errors="replace").decode()
    if not objective:
        raise SegueError("The text is empty.", 'Say what you want done: segue do "Fix the typo".')
    found = guess_commands(checkout.root, runs_here=True)
    # As defaults, so that a later `segue integrate` has them too.
    defaults: Settings = dict(settings["defaults"])
    if found.setup and "setup" not in defaults and "setup" not in settings:
        defaults["setup"] = with_sharing(checkout.root, found.setup)
    if checks or (found.check and "checks" not in defaults):
        defaults["checks"] = list(checks) or [found.check]
    document = settings | {
        "name": "-".join(re.findall(r"\w{1,20}", objective)[:_NAME_WORDS_MAX]) or TASK,
        "defaults": defaults,
        "tasks": [{"id": TASK, "objective": objective, **({"files": list(files)} if files else {})}],
    }
    plan = _parsed(document)
    if plan.backend == "auto" and _can_run_here(plan):
        document["backend"] = "local"  # Superset's stock agents never ask, so no permissions hold there.
    plan = _parsed(document)
    document = with_everyday(document, plan, preflight.choose_backend(plan).backend)
    return SingleTask(_parsed(document), document)


def _parsed(document: Settings) -> Plan:
    return parse_plan(json.dumps(document, default=str).encode(), "The task")


def _can_run_here(plan: Plan) -> bool:
    program = PROGRAMS.get(plan.tasks[0].agent)
    return bool(program and shutil.which(program.executable) and shutil.which("tmux"))


def save(task: SingleTask, folder: RunFolder) -> None:
    write_durably(folder.path / PLAN_FILE, with_settings("", task.document).encode())
