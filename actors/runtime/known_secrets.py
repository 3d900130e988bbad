"""The values to mask on this machine: from the environment, the plan's agents and the `copy` files."""

import contextlib
import os
from pathlib import Path

from ..errors import SegueError
from ..git.user_checkout import git, started_in
from ..plan.model import Plan
from ..plan.patterns import matches, stems
from ..policy.masking import Secrets
from ..policy.secret_files import longest_first, passwords_in_file
from ..policy.secrets import secret_values
from ..protocol.values import RunEnvironment

_COPY_BYTES_MAX = 1 << 16
_COPIES_MAX = 500


def run_secrets(environment: RunEnvironment, plan: Plan, earlier: tuple[str, ...] = ()) -> Secrets:
    """`earlier` are values that workspaces may still hold, though the plan or a file has changed."""
    return Secrets.of(environment, plan, (*earlier, *known_secrets(plan, started_in(environment))))


def known_secrets(plan: Plan, checkout: Path) -> tuple[str, ...]:
    environments = (os.environ, *(agent.env for agent in plan.agents.values()))
    values = [value for each in environments for value in secret_values(each)]
    for path in _copies(checkout, tuple({pattern for task in plan.tasks for pattern in task.copy})):
        with contextlib.suppress(FileNotFoundError, PermissionError):
            if path.is_file() and path.stat().st_size <= _COPY_BYTES_MAX:
                values += passwords_in_file(path.read_text("utf-8", errors="replace"))
    return longest_first(values)


def _copies(checkout: Path, patterns: tuple[str, ...]) -> list[Path]:
    """Of a whole folder, the likely settings come first: those that start with a dot, or lie near the top."""
    if not patterns:
        return []
    roots = {f":(literal){'/'.join(stem) or '.'}" for pattern in patterns for stem in stems(pattern)}
    try:
        listing = git(checkout, "-c", "core.fsmonitor=false", "ls-files", "-zco", "--", *roots) or ""
    except (SegueError, ValueError):  # A trace can be read where there is no git.
        return []
    paths = [path for path in listing.split("\0") if path and matches(path, patterns)]
    paths.sort(key=lambda path: (not path.rpartition("/")[2].startswith("."), path.count("/")))
    return [checkout / path for path in paths[:_COPIES_MAX]]
