"""A run's branches in this repository. One goes only if a branch of the user's has its work."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...git import merged
from ...git.reading_git import read_git
from ...git.user_checkout import git
from ...protocol import layout
from ...protocol.values import RunEnvironment
from .inventory import HERE, Inventory, Item


class Branch(NamedTuple):
    name: str
    tip: str
    checked_out_in: str


class Merged(NamedTuple):
    into: str
    is_linked: bool
    """The commits themselves are there, and not only their content."""


def list_branches(environment: RunEnvironment) -> list[Branch]:
    form = "--format=%(refname:strip=2)%00%(objectname)%00%(worktreepath)%00"
    ours = f"refs/heads/{layout.branch(environment.run, '')}"
    rows = (read_git(environment.repository, "for-each-ref", form, ours) or "").split("\0\n")[:-1]
    return [Branch(*row.split("\0")) for row in rows]


def find_merged(inventory: Inventory) -> dict[Branch, Merged | str]:
    """For each branch, where it is merged or else why it stays."""
    environment, run = inventory.environment, inventory.ledger.overview
    found: dict[Branch, Merged | str] = {}
    branches = list_branches(environment)
    if inventory.may_go_on or not branches:
        return dict.fromkeys(branches, "its run is unfinished")
    repository, targets = environment.repository, merged.users_branches(environment)
    # A linear integration stands for the merges that were checked, and those hold the tasks' own commits.
    landing = run.integration
    checked = (
        {landing.head.commit: landing.evidence.commit}
        if landing and landing.head and landing.evidence
        else {}
    )
    taken_in: dict[str, Merged] = {}
    for commit in dict.fromkeys((*checked, *(branch.tip for branch in branches))):
        if into := next((each for each in targets if merged.has_taken_in(repository, each, commit)), None):
            taken_in[commit] = Merged(merged.short_name(into), merged.is_ancestor(repository, commit, into))
    holders = {checked.get(commit, commit): how.into for commit, how in taken_in.items()}
    retriable = {
        worker.workspace.branch
        for worker in inventory.workers
        if not (job := run.jobs[worker.job.id]).for_integration and job.role != "review"
        if job.task in run.tasks and run.tasks[job.task].commit is None
    }
    for branch in branches:
        within = (
            Merged(into, is_linked=False)
            for holder, into in holders.items()
            if merged.is_ancestor(repository, branch.tip, holder)
        )
        if branch.name in retriable:
            found[branch] = "its task has failed, and `segue retry` needs it"
        else:
            found[branch] = taken_in.get(branch.tip) or next(within, "its work is not merged")
    return found


def holds_merged(found: dict[Branch, Merged | str]) -> set[str]:
    """The checkouts that must go before those branches can."""
    return {
        os.path.realpath(each.checked_out_in)
        for each, how in found.items()
        if isinstance(how, Merged) and each.checked_out_in
    }


def survey_branches(inventory: Inventory, found: dict[Branch, Merged | str]) -> None:
    """After the workspaces."""
    going = {os.path.realpath(item.name) for item, _ in inventory.actions if item.kind == "workspace"}
    for branch, how in found.items():
        item = Item("branch", None, HERE, branch.name, "kept")
        inventory.items.append(item)
        if isinstance(how, str):
            item.note = how
        elif branch.checked_out_in and os.path.realpath(branch.checked_out_in) not in going:
            item.note = _in_use(branch)
        else:
            saved = None if how.is_linked else layout.merged_ref(inventory.environment.run, branch.name)
            item.outcome = "planned"
            item.note = f"merged into {how.into}" + (f"; its commits stay as {saved}" if saved else "")
            inventory.actions.append((item, partial(_delete, inventory.environment, branch, saved)))


def _in_use(branch: Branch) -> str:
    return f"it is checked out in {branch.checked_out_in}"


def _delete(environment: RunEnvironment, branch: Branch, saved: str | None) -> str | None:
    repository = Path(environment.repository)
    now = next((each for each in list_branches(environment) if each.name == branch.name), None)
    if now is None:
        return None
    if now.checked_out_in:
        return _in_use(now)
    if saved and git(repository, "update-ref", "--create-reflog", saved, branch.tip) is None:
        return f"git cannot write {saved}"
    if git(repository, "update-ref", "--no-deref", "-d", f"refs/heads/{branch.name}", branch.tip) is None:
        return "it has moved meanwhile, or git has it locked"
    return None
