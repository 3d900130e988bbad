"""A run's workspaces: which are still there, and whether deleting one would lose anything."""

from collections.abc import Iterator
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


def find_used(r: Inventory) -> list[UsedWorkspace]:
    """With one call for each host, also for one that is away."""
    has_agent = [worker for worker in r.workers if worker.job.has_agent]
    holdings: dict[tuple[str, str], UsedWorkspace] = {}
    listings = {
        id: _listing(r, ready_host)
        for id, ready_host in {w.ready_host.id: w.ready_host for w in has_agent}.items()
    }
    for worker in has_agent:
        listing = listings[worker.ready_host.id]
        for workspace, made in _workspaces_of(r, worker, listing):
            if (listed := listing.get(workspace.id)) is not None:
                key = (worker.ready_host.id, workspace.id)
                found = replace(listed, setup_terminal=workspace.setup_terminal)
                known = holdings.get(key) or UsedWorkspace(worker.ready_host, found, [], False)
                holdings[key] = known._replace(workers=[*known.workers, worker], made=known.made or made)
    return list(holdings.values())


def _listing(r: Inventory, ready_host: ReadyHost) -> dict[str, Workspace]:
    if r.local:
        paths = Path(r.environment.folder).glob("workspaces/*")
        return {
            p.name: Workspace(p.name, p.name, layout.branch(r.environment.run, p.name), str(p)) for p in paths
        }
    listed = r.ports.ask(ListWorkspaces(ready_host.id))
    if isinstance(listed, Failure):
        r.items.append(Item("host", None, ready_host.label, ready_host.label, "refused", listed.detail))
        return {}
    return {workspace.id: workspace for workspace in listed}


def _workspaces_of(
    r: Inventory, worker: WorkerFacts, listing: dict[str, Workspace]
) -> Iterator[tuple[Workspace, bool]]:
    """Each with whether the job made it."""
    known = worker.workspace
    yield from ((workspace, True) for workspace in known.dropped)
    if known.current is not None:
        yield known.current, known.made
    elif known.being_made:
        # segue stopped before it could record what it had made.
        branch = layout.branch(r.environment.run, worker.job.id)
        yield from ((workspace, True) for workspace in listing.values() if workspace.branch == branch)


def survey(r: Inventory, holdings: list[UsedWorkspace]) -> None:
    rows = r.ledger.overview.tasks.values() if r.may_go_on else ()
    awaited = {row.task.workspace for row in rows if row.status not in ("completed", "failed")} - {None}

    def obstacle_to(holding: UsedWorkspace) -> str | git.Salvaged:
        needed = any(r.is_unfinished(each) or each.job.task.workspace in awaited for each in holding.workers)
        return UNFINISHED if needed else _loss(r, holding) or _salvage(r, holding, None)

    ours = [holding for holding in holdings if holding.made and not holding.workspace.main]
    with ThreadPoolExecutor(THREADS) as pool:
        for holding, obstacle in zip(ours, pool.map(obstacle_to, ours), strict=True):
            ready_host, workspace, _, _ = holding
            item = Item("workspace", holding.tasks, ready_host.label, workspace.path or workspace.name)
            if isinstance(obstacle, str):
                item.outcome, item.note = "refused", obstacle
            else:
                item.note = _remarks(r, holding, obstacle, "will be")
                r.to_save += [item] if obstacle.files or obstacle.commits else []
            r.add(item, partial(_delete, r, holding, item), keep=obstacle == UNFINISHED)
    for worker in r.workers:
        _survey_scratch(r, worker)


def _loss(r: Inventory, holding: UsedWorkspace) -> str | None:
    """What deleting it would lose."""
    ready_host, workspace, workers, _ = holding
    work = r.do(ready_host, workspace.path or "", git.Collect(workers[0].workspace.start))
    if isinstance(work, Failure):
        found = None if r.local else r.ports.ask(GetWorkspace(ready_host.id, workspace.id))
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


def _salvage(r: Inventory, holding: UsedWorkspace, folder: str | None) -> git.Salvaged | str:
    """What is saved first, or else why the workspace must stay."""
    ready_host, workspace, workers, _ = holding
    refs = layout.saved_refs(r.environment.run, workers[-1].job.id)
    found = r.do(ready_host, workspace.path or "", git.Salvage(refs, folder))
    if isinstance(found, Failure):
        return (
            git.Salvaged() if found.kind == "gone" else f"what only it holds cannot be saved: {found.detail}"
        )
    assert isinstance(found, git.Salvaged)
    if found.repositories:
        return f"it holds a repository with commits that no remote has: {_named(found.repositories)}"
    return found


def _saved_files(r: Inventory, holding: UsedWorkspace) -> str:
    return layout.saved_files(r.environment, holding.ready_host.repository, slug(holding.workspace.name))


def _remarks(
    r: Inventory, holding: UsedWorkspace, salvaged: git.Salvaged, tense: str, *more: str
) -> str | None:
    remarks = [
        f"its stray commit {saved.commit[:10]} {tense} saved as {saved.ref}" for saved in salvaged.commits
    ]
    if salvaged.files:
        remarks.append(
            f"what no commit holds {tense} moved to {_saved_files(r, holding)}: {_named(salvaged.files)}"
        )
    if unknown_terminals := r.unknown_terminals.get(holding.workspace.id):
        remarks.append(
            f"with {unknown_terminals} terminal{'s' * (unknown_terminals > 1)} that segue did not open"
        )
    return "; ".join((*remarks, *more)) or None


def _delete(r: Inventory, holding: UsedWorkspace, item: Item) -> str | None:
    ready_host, workspace, workers, _ = holding
    if loss := _loss(r, holding):  # An agent may have written since the survey.
        return loss
    findings: list[str] = []
    for worker in (each for each in workers if each.agent.launches and not _is_completed(r, each)):
        kept = r.do(ready_host, workspace.path or "", git.Keep(layout.findings_file(worker.job.id), 0))
        if isinstance(kept, Failure) and kept.kind != "gone":
            return f"its findings could not be saved: {kept.detail}"
        if isinstance(kept, git.Kept) and kept.digest:
            findings.append(f"its unverified findings are in {r.environment.folder}/store/{kept.digest}")
    salvaged = _salvage(r, holding, _saved_files(r, holding))
    if isinstance(salvaged, str):
        return salvaged
    item.note = _remarks(r, holding, salvaged, "is", *findings)
    if r.local:
        return _remove(r, ready_host, workspace.path or "")
    failure = r.ports.ask(DeleteWorkspace(ready_host.id, workspace.id))
    return failure and failure.detail


def _is_completed(r: Inventory, worker: WorkerFacts) -> bool:
    """Then its findings are in the store already."""
    row = r.ledger.overview.tasks.get(worker.job.task.id)
    return row is not None and row.commit is not None


def _survey_scratch(r: Inventory, worker: WorkerFacts) -> None:
    """A job removes its own scratch checkout, unless it is cut short."""
    ready_host, job = worker.ready_host, worker.job
    path = layout.scratch(r.environment, ready_host.repository, job.id)
    if ready_host.repository.host is None:
        exists = Path(path).is_dir()
    else:
        is_unfit = worker.workspace.has_unowned_edits or not worker.workspace.made
        has_had_one = not job.has_agent or job.task.verify == "clean" or is_unfit
        exists = has_had_one and isinstance(r.do(ready_host, path, git.Resolve("HEAD")), git.Head)
    if exists:
        item = Item("workspace", job.task.id, ready_host.label, path, note="a scratch checkout")
        r.add(item, partial(_remove, r, ready_host, path), keep=r.is_unfinished(worker))


def _remove(r: Inventory, ready_host: ReadyHost, path: str) -> str | None:
    result = r.do(ready_host, ready_host.repository.path, git.RemoveCheckout(path))
    return result.detail if isinstance(result, Failure) else None
