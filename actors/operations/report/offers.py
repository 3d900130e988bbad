"""Compares the branches that a run offers with the repository as it is now.

The trace knows which commit was verified. A branch is only a name, which anyone may have moved or deleted
since. And a merge overwrites ignored files without a word: `--no-overwrite-ignore` guards only a
fast-forward. What is found here is true of this moment, so it is never stored. Nothing is written and no
other host is asked, since `status` must be quick.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from ...engine.ledger import Ledger
from ...engine.summary import MovedBase, RunSummary, StaleBranch, TaskSummary, summarize
from ...errors import repository_moved
from ...git.reading_git import read_git
from ...protocol import layout
from ...protocol.values import RunEnvironment, RunWarning
from ...store.runs import own_folder

OVERWRITES = "merge-overwrites"
"""The kind of the warning that merging the work would destroy files of the user's."""

_MERGES_EXAMINED_MAX = 10
_PATHS_A_CALL_MAX = 500


class Offer(NamedTuple):
    branch: str
    commit: str
    host: str
    task: str | None = None
    """None is the integration."""


def current_summary(ledger: Ledger, trace: Path, live: bool) -> RunSummary:
    """The summary, with what has become of its branches. A copied or simulated trace has no repository."""
    summary, environment = summarize(ledger, str(trace), live), ledger.header.environment
    offers = list(_offers(ledger, summary, live)) if own_folder(trace, environment) else []
    if not offers:
        return summary
    tips = _tips(
        environment,
        [
            *(offer.branch for offer in offers if offer.host == "local"),
            *filter(None, [environment.base_branch]),
        ],
    )
    stale = _stale(environment, offers, tips)
    merged_into = _merged_into(environment, summary, tips)
    if tips is None:
        text = f"git cannot read the repository {environment.repository}, which held this run's branches."
        if not os.path.isdir(environment.repository):
            text = str(repository_moved(environment.repository))
        found = {RunWarning("repository-gone", text, ()): None}
    else:
        # Deleting a branch that is merged is only tidying up.
        gone = [offer for offer, each in stale.items() if not each.tip]
        tidied = gone if merged_into else _taken_in(environment, gone[:_MERGES_EXAMINED_MAX], tips)
        amiss = {offer: each for offer, each in stale.items() if offer not in tidied}
        found = {**dict(_branch_warnings(summary, amiss)), **dict.fromkeys(_overwrites(environment, summary))}
    of_task: defaultdict[str | None, list[RunWarning]] = defaultdict(list)
    for warning, task in found.items():
        of_task[task].append(warning)
    return replace(
        summary,
        tasks=[replace(task, warnings=task.warnings + of_task[task.id]) for task in summary.tasks],
        warnings=[*summary.warnings, *found],
        stale_branches=list(stale.values()),
        moved_base=None if merged_into else _moved_base(environment, summary, tips),
        merged_into=merged_into,
    )


def _merged_into(environment: RunEnvironment, summary: RunSummary, tips: dict[str, str] | None) -> str | None:
    results = results_of(summary)
    is_merged = 0 < len(results) <= _MERGES_EXAMINED_MAX and _taken_in(environment, results, tips) == results
    return environment.base_branch if is_merged else None


def _taken_in(environment: RunEnvironment, offers: list[Offer], tips: dict[str, str] | None) -> list[Offer]:
    """Those whose work the base branch has."""
    branch = environment.base_branch
    if branch is None or tips is None or tips.get(branch) == environment.base or not offers:
        return []
    from ...git.merged import has_taken_in  # Slow to load, and seldom needed.

    tip = tips.get(branch, branch)
    return [offer for offer in offers if has_taken_in(environment.repository, tip, offer.commit)]


def _moved_base(
    environment: RunEnvironment, summary: RunSummary, tips: dict[str, str] | None
) -> MovedBase | None:
    branch = environment.base_branch
    if branch is None or tips is None or tips.get(branch) == environment.base:
        return None
    from .base_branch import moved_base  # Slow to load, and seldom needed.

    results = [offer.commit for offer in results_of(summary) if offer.host == "local"]
    return moved_base(environment.repository, branch, results[:_MERGES_EXAMINED_MAX])


def results_of(summary: RunSummary) -> list[Offer]:
    """What a person would merge to have all the completed work: the integration, or the tasks' branches."""
    landing = summary.integration
    if landing and landing.branch and landing.commit and landing.landed:
        return [Offer(landing.branch, landing.commit, landing.host)]
    after = {task.id: task.after for task in summary.tasks}
    editors = [task for task in summary.tasks if task.commit and task.verified and task.verified.files]
    held: set[str] = set()
    stack = [parent for task in editors for parent in task.after]
    while stack:
        if (id := stack.pop()) not in held:
            held.add(id)
            stack += after[id]
    last = {(task.host, task.branch): task for task in sorted(editors, key=lambda task: task.ended_ms or 0)}
    wanted = {last[task.host, task.branch].id for task in editors if task.branch and task.id not in held}
    return [_offer(task) for task in editors if task.id in wanted]


def _offer(task: TaskSummary) -> Offer:
    return Offer(task.branch or "", task.commit or "", task.host or "local", task.id)


def _offers(ledger: Ledger, summary: RunSummary, live: bool) -> Iterator[Offer]:
    """A shared workspace's branch stands for the last task that completed there."""
    run, landing = ledger.overview, summary.integration
    moving = live and run.integration is not None and run.integration.job is not None
    if landing and landing.branch and landing.commit and not moving:
        yield Offer(landing.branch, landing.commit, landing.host)
    tasks = {task.id: task for task in summary.tasks}
    edited = {(t.host, t.branch) for t in summary.tasks if t.commit and t.verified and t.verified.files}
    last = {(tasks[id].host, tasks[id].branch): tasks[id] for id in run.completed}
    yield from (_offer(task) for key, task in last.items() if task.branch and key in edited)


def _tips(environment: RunEnvironment, branches: list[str]) -> dict[str, str] | None:
    """None when the repository cannot be read."""
    ours = layout.branch(environment.run, "")
    patterns = [f"refs/heads/{name}" for name in (ours, *(b for b in branches if not b.startswith(ours)))]
    listing = read_git(
        environment.repository, "for-each-ref", "--format=%(refname:strip=2) %(objectname)", *patterns
    )
    if listing is None:
        return None
    return {name: tip for name, _, tip in (line.partition(" ") for line in listing.split("\n"))}


def _stale(
    environment: RunEnvironment, offers: list[Offer], tips: dict[str, str] | None
) -> dict[Offer, StaleBranch]:
    unseen = [offer for offer in offers if tips is None or offer.host != "local"]
    stale = {offer: StaleBranch(offer.branch, offer.commit, "unknown") for offer in unseen}
    changed = [
        offer for offer in offers if offer not in stale and (tips or {}).get(offer.branch) != offer.commit
    ]
    if tips is not None and changed:
        commits = "".join(f"{offer.commit}\n" for offer in changed)
        present = set(
            (
                read_git(environment.repository, "cat-file", "--batch-check=%(objectname)", stdin=commits)
                or ""
            ).split("\n")
        )
        for offer in changed:
            tip = tips.get(offer.branch)
            state = "lost" if offer.commit not in present else "moved" if tip else "gone"
            stale[offer] = StaleBranch(offer.branch, offer.commit, state, tip)
    return stale


def _branch_warnings(
    summary: RunSummary, stale: dict[Offer, StaleBranch]
) -> Iterator[tuple[RunWarning, str | None]]:
    landed = set(summary.integration.landed if summary.integration else ())
    at_work = {(t.host, t.branch) for t in summary.tasks if t.status not in ("completed", "failed")}
    for offer, found in stale.items():
        if (offer.host, offer.branch) in at_work:
            continue  # The next task in a shared workspace is meant to move it.
        if found.state == "unknown" or (found.tip is None and offer.task in landed):
            continue  # Deleting the branch of a task that has landed is only tidying up.
        what = f"has moved to {found.tip[:10]} since it was verified" if found.tip else "is gone"
        text = f"The branch {offer.branch} {what}. The verified commit is {offer.commit[:12]}"
        text += ", which git no longer has." if found.state == "lost" else "."
        if offer.task is None:
            aim = "To check what it holds now, and keep that" if found.tip else "To make it again"
            text += f"\n{aim}:\n    segue integrate {summary.run}"
        yield RunWarning("branch-moved" if found.tip else "branch-gone", text, ()), offer.task


def _overwrites(environment: RunEnvironment, summary: RunSummary) -> Iterator[RunWarning]:
    if summary.state == "running":
        return
    checkout = environment.checkout if os.path.isdir(environment.checkout) else environment.repository
    results = results_of(summary)[:_MERGES_EXAMINED_MAX]
    if paths := sorted({path for offer in results for path in _in_the_way(checkout, offer.commit)}):
        text = (
            f"The work adds paths at which {checkout} has ignored or untracked files. "
            "A merge can overwrite those without a word, so move them away first."
        )
        yield RunWarning(
            OVERWRITES, text, tuple(os.fsencode(path).decode(errors="replace") for path in paths)
        )


def _in_the_way(checkout: str, commit: str) -> set[str]:
    """What git does not track, and a merge of `commit` would put something in the place of."""

    def paths(*words: str) -> list[str]:
        return (read_git(checkout, *words) or "").split("\0")[:-1]

    diff = ("diff-tree", "-r", "-z", "--name-only", "--no-renames")
    added = paths(*diff, "--diff-filter=A", "HEAD", commit, "--")
    obstacles = {path: obstacle for path in added if (obstacle := _obstacle(checkout, path))}
    if not obstacles:
        return set()
    # What the user has deleted since, and the work has not touched, does not come back.
    fork = (read_git(checkout, "merge-base", "HEAD", commit) or "HEAD").strip()
    suspects = sorted({obstacles[path] for path in paths(*diff, fork, commit, "--") if path in obstacles})
    found: set[str] = set()
    for start in range(0, len(suspects), _PATHS_A_CALL_MAX):
        some = suspects[start : start + _PATHS_A_CALL_MAX]
        folders = [path for path in some if _is_folder(os.path.join(checkout, path))]
        found |= set(some) - set(folders) - set(paths("ls-files", "-z", "--", *some))
        others = paths("ls-files", "-z", "--others", "--", *folders) if folders else []
        found |= {folder for folder in folders if any(path.startswith(f"{folder}/") for path in others)}
    return found


def _obstacle(checkout: str, path: str) -> str | None:
    """Whatever is at `path`, or a file or a link where it needs a folder."""
    for part in (*map(str, reversed(PurePosixPath(path).parents)), path):
        full = os.path.join(checkout, part)
        if not os.path.lexists(full):
            return None
        if not _is_folder(full):
            return part
    return path


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)
