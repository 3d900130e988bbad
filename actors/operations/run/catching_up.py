"""Turns the REF of `integrate --onto` into a command, with the commit that it names now."""

from pathlib import Path

from ...engine.overview import Overview
from ...errors import SegueError
from ...git.user_checkout import git
from ...protocol import layout
from ...protocol.commands import Integrate
from ...store.folder import RunFolder


def catch_up_command(folder: RunFolder, overview: Overview, ref: str) -> Integrate:
    environment = overview.environment
    root = Path(
        environment.checkout
        if environment.checkout and Path(environment.checkout).is_dir()
        else environment.repository
    )
    commit = git(root, "rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        fix = "Name a branch, a tag or a commit, such as `--onto main`. Run `git fetch` first for a remote's."
        raise SegueError(f"{ref} names no commit in {root}.", fix)
    if git(root, "merge-base", commit, environment.base) is None:
        raise SegueError(
            f"{ref} has no history in common with this run.", "Name the branch that it started from."
        )
    # What others may have fetched is never rewritten.
    pushed = git(root, "for-each-ref", f"refs/remotes/*/{layout.integration_branch(environment.run)}")
    return Integrate(commit, ref, rewrite=not pushed and not (folder.path / "pull-request.json").exists())
