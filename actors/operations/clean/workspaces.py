"""A run's workspaces: which are still there, and whether deleting one would lose anything."""

import os
from collections.abc import Container, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ...engine.facts import WorkerFacts
from ...plan.names import slug
from ...protocol import layout
from ...protocol import repository as git
from ...protocol.failure import Failure
from ...protocol.sessions import DeleteWorkspace, GetWorkspace, ListWorkspaces, Workspace
from ...protocol.values import ReadyHost
from ...text import first_few
from .inventory import THREADS, UNFINISHED, Inventory, Item, UsedWorkspace

_named = partial(first_few, most=8)


def find_used(inventory: Inventory) -> list[UsedWorkspace]:
    """With one call for each host, also for one that is away."""
    has_agent = [worker for worker in inventory.workers if worker.job.has_agent]
    in_use: dict[tuple[str, str], UsedWorkspace] = {}
    listings = {
        id: _listing(inventory, ready_host)
        for id, ready_host in {w.ready_host.id: w.ready_host for w in has_agent}.items()
    }
    for worker in has_agent:
        listing = listings[worker.ready_host.id]
        for workspace, made in _workspaces_of(inventory, worker, listing):
            if (listed := listing.get(workspace.id)) is not None:
                key = (worker.ready_host.id, workspace.id)
                found = replace(listed, setup_terminal=workspace.setup_terminal)
                known = in_use.get(key) or UsedWorkspace(worker.ready_host, found, [], False)
                in_use[key] = known._replace(workers=[*known.workers, worker], made=known.made or made)
    return list(in_use.values())


def _listing(inventory: Inventory, ready_host: ReadyHost) -> dict[str, Workspace]:
    if inventory.local:
        paths = Path(inventory.environment.folder).glob("workspaces/*")
        return {
            p.name: Workspace(p.name, p.name, layout.branch(inventory.environment.run, p.name), str(p))
            for p in paths
        }
    listed = inventory.ports.ask(ListWorkspaces(ready_host.id))
    if isinstance(listed, Failure):
        inventory.items.append(
            Item("host", None, ready_host.label, ready_host.label, "refused", listed.detail)
        )
        return {}
    return {workspace.id: workspace for workspace in listed}


def _workspaces_of(
    inventory: Inventory, worker: WorkerFacts, listing: dict[str, Workspace]
) -> Iterator[tuple[Workspace, bool]]:
    """Each with whether the job made it."""
    known = worker.workspace
    yield from ((workspace, True) for workspace in known.dropped)
    if known.current is not None:
        yield known.current, known.made
    elif known.being_made:
        # segue stopped before it could record what it had made.
        branch = layout.branch(inventory.environment.run, worker.job.id)
        yield from ((workspace, True) for workspace in listing.values() if workspace.branch == branch)


def survey_workspaces(
    inventory: Inventory, in_use: list[UsedWorkspace], only: Container[str] | None = None
) -> None:
    """`only` narrows it to these real paths on this machine."""
    rows = inventory.ledger.overview.tasks.values() if inventory.may_go_on else ()
    awaited = {row.task.workspace for row in rows if row.status not in ("completed", "failed")} - {None}

    def obstacle_to(used: UsedWorkspace) -> str | git.Salvaged:
        needed = any(
            inventory.is_unfinished(each) or each.job.task.workspace in awaited for each in used.workers
        )
        return UNFINISHED if needed else _loss(inventory, used) or _salvage(inventory, used, None)

    ours = [used for used in in_use if used.made and not used.workspace.main]
    if only is not None:
        here = (used for used in ours if used.ready_host.repository.host is None and used.workspace.path)
        ours = [used for used in here if os.path.realpath(used.workspace.path or "") in only]
    with ThreadPoolExecutor(THREADS) as pool:
        for used, obstacle in zip(ours, pool.map(obstacle_to, ours), strict=True):
            ready_host, workspace, _, _ = used
            item = Item("workspace", used.tasks, ready_host.label, workspace.path or workspace.name)
            if isinstance(obstacle, str):
                item.outcome, item.note = "refused", obstacle
            else:
                item.note = _remarks(inventory, used, obstacle, "will be")
                inventory.to_save += [item] if obstacle.files or obstacle.commits else []
            inventory.add(item, partial(_delete, inventory, used, item), keep=obstacle == UNFINISHED)
    for worker in inventory.workers if only is None else ():
        _survey_scratch(inventory, worker)


def _loss(inventory: Inventory, used: UsedWorkspace) -> str | None:
    """What deleting it would lose."""
    ready_host, workspace, workers, _ = used
    work = inventory.do(ready_host, workspace.path or "", git.Collect(workers[0].workspace.start))
    if isinstance(work, Failure):
        found = None if inventory.local else inventory.ports.ask(GetWorkspace(ready_host.id, workspace.id))
        emptied = work.kind == "gone" and isinstance(found, Failure) and found.kind == "gone"
        if emptied:
            return None
        if ready_host.repository.host is None and work.kind == "gone":
            if not Path(root := ready_host.repository.path).is_dir():
                return work.detail
            return (
                f"the repository at {root} does not know it: if that has taken another's place, "
                "move the first one back; otherwise save what you need, and delete the folder yourself"
            )
        return f"segue cannot tell whether its work is committed: {work.detail}"
    assert isinstance(work, git.Collected)
    if work.uncommitted:
        return f"it holds uncommitted work: {_named(work.uncommitted)}"
    if work.unfinished:
        return f"a git {work.unfinished} is half done in it"
    return None


def _salvage(inventory: Inventory, used: UsedWorkspace, folder: str | None) -> git.Salvaged | str:
    """What is saved first, or else why the workspace must stay."""
    ready_host, workspace, workers, _ = used
    refs = layout.saved_refs(inventory.environment.run, workers[-1].job.id)
    found = inventory.do(ready_host, workspace.path or "", git.Salvage(refs, folder))
    if isinstance(found, Failure):
        return (
            git.Salvaged() if found.kind == "gone" else f"what only it holds cannot be saved: {found.detail}"
        )
    assert isinstance(found, git.Salvaged)
    if found.repositories:
        return f"it holds a repository with commits that no remote has: {_named(found.repositories)}"
    return found


def _saved_files(inventory: Inventory, used: UsedWorkspace) -> str:
    return layout.saved_files(inventory.environment, used.ready_host.repository, slug(used.workspace.name))


def _remarks(
    inventory: Inventory, used: UsedWorkspace, salvaged: git.Salvaged, tense: str, *more: str
) -> str | None:
    remarks = [
        f"its stray commit {saved.commit[:10]} {tense} saved as {saved.ref}" for saved in salvaged.commits
    ]
    if salvaged.files:
        remarks.append(
            f"what no commit holds {tense} moved to {_saved_files(inventory, used)}: {_named(salvaged.files)}"
        )
    if unknown_terminals := inventory.unknown_terminals.get(used.workspace.id):
        remarks.append(
            f"with {unknown_terminals} terminal{'s' * (unknown_terminals > 1)} that segue did not open"
        )
    return "; ".join((*remarks, *more)) or None


def _delete(inventory: Inventory, used: UsedWorkspace, item: Item) -> str | None:
    ready_host, workspace, workers, _ = used
    if loss := _loss(inventory, used):  # An agent may have written since the survey.
        return loss
    findings: list[str] = []
    for worker in (each for each in workers if each.agent.launches and not _is_completed(inventory, each)):
        written = {"findings": layout.findings_file(worker.job.id)}
        written |= {"items": worker.job.listing.path} if worker.job.listing else {}
        for what, path in written.items():
            kept = inventory.do(ready_host, workspace.path or "", git.Keep(path, 0))
            if isinstance(kept, Failure) and kept.kind != "gone":
                return f"its {what} could not be saved: {kept.detail}"
            if isinstance(kept, git.Kept) and kept.digest:
                stored = layout.stored(inventory.environment.folder, kept.digest)
                findings.append(f"its unverified {what} are in {stored}")
    salvaged = _salvage(inventory, used, _saved_files(inventory, used))
    if isinstance(salvaged, str):
        return salvaged
    item.note = _remarks(inventory, used, salvaged, "is", *findings)
    if inventory.local:
        return _remove(inventory, ready_host, workspace.path or "")
    failure = inventory.ports.ask(DeleteWorkspace(ready_host.id, workspace.id))
    return failure and failure.detail


def _is_completed(inventory: Inventory, worker: WorkerFacts) -> bool:
    """Then its findings are in the store already."""
    row = inventory.ledger.overview.tasks.get(worker.job.task.id)
    return row is not None and row.commit is not None


def _survey_scratch(inventory: Inventory, worker: WorkerFacts) -> None:
    """A job removes its own scratch checkout, unless it is cut short."""
    ready_host, job = worker.ready_host, worker.job
    path = layout.scratch(inventory.environment, ready_host.repository, job.id)
    if ready_host.repository.host is None:
        exists = Path(path).is_dir()
    else:
        is_unfit = worker.workspace.has_unowned_edits or not worker.workspace.made
        has_had_one = not job.has_agent or job.task.verify != "workspace" or is_unfit
        exists = has_had_one and isinstance(inventory.do(ready_host, path, git.Resolve("HEAD")), git.Head)
    if exists:
        item = Item("workspace", job.task.id, ready_host.label, path, note="a scratch checkout")
        inventory.add(
            item, partial(_remove, inventory, ready_host, path), keep=inventory.is_unfinished(worker)
        )


def _remove(inventory: Inventory, ready_host: ReadyHost, path: str) -> str | None:
    result = inventory.do(ready_host, ready_host.repository.path, git.RemoveCheckout(path))
    return result.detail if isinstance(result, Failure) else None
