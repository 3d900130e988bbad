"""Asks a repository on this machine a question, and changes nothing there."""

import os
from collections.abc import Mapping

from ..policy.git_environment import without_repository


def read_git(
    folder: str,
    *words: str,
    stdin: str = "",
    extra: Mapping[str, str] = {},
    exits: tuple[int, ...] = (0,),
) -> str | None:
    """Its output, byte for byte, or None when it fails."""
    import subprocess  # Slow to load, and a run with nothing to offer needs none.

    variables = {**without_repository(os.environ), **extra}
    # Or a folder that has lost its `.git` would answer for a repository further up.
    variables["GIT_CEILING_DIRECTORIES"] = os.path.dirname(folder)
    argv = ("git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-C", folder)
    try:
        done = subprocess.run((*argv, *words), input=os.fsencode(stdin), capture_output=True, env=variables)
    except OSError:
        return None
    return os.fsdecode(done.stdout) if done.returncode in exits else None
