"""Puts a checkout on a new branch, so that the old one stays where it is."""

from shlex import quote

from ..protocol.repository import BranchOff, Done, MoveBranch
from .commands import settled_survey
from .refs import move_branch
from .shell import GitError
from .workdir import Workdir, revision


def branch_off(workdir: Workdir, operation: BranchOff) -> Done:
    found = settled_survey(workdir)
    if found.branch == operation.branch:
        return Done()
    if found.unfinished:
        raise GitError(f"A {found.unfinished} is unfinished in {workdir.path}.")
    elsewhere = quote(f"{workdir.path} no longer holds {operation.commit[:12]}.")
    workdir.run(f"git merge-base --is-ancestor {revision(operation.commit)} HEAD || refuse {elsewhere}")
    move_branch(workdir, MoveBranch(operation.branch, found.head))
    workdir.run(f"find_own\nbegin_writing\ngit symbolic-ref HEAD refs/heads/{revision(operation.branch)}")
    return Done()
