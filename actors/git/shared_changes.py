"""Which changes to what all worktrees share are worth a warning, and the command that restores each. Pure.

Git does not record who did a thing, and the user goes on working during a run. What leaves a trail in one of
the user's own checkouts is taken to be theirs: a commit, a pull or a rebase shows in that checkout's reflog,
and a popped stash in its files. New branches and tags harm nobody. An edit to the checkout's files leaves no
trail, so all such edits share one text, which makes them one warning however many jobs see them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from shlex import join, quote
from typing import NamedTuple

import msgspec

from ..agents.programs import PROGRAMS
from ..plan.patterns import matches
from ..protocol.repository import Audit, SharedChange, SharedKind
from .leftovers import OUTPUT_FOLDERS, is_cache
from .text import printable, short_name

_MEANWHILE = "while agents were at work"
_SAID_MAX = 10
_PATHS_MAX = 50
_ROUTINE_KEYS = re.compile(
    r"(branch|gui|gitg|lfs|maintenance|vscode)\..*|submodule\..*\.active|remote\..*\.(gh-resolved|glab-.*)"
    r"|extensions\.worktreeconfig|core\.repositoryformatversion|safe\.directory"
)
"""Git and its tools write these as a side effect of everyday commands."""
_NEW_ROUTINE_KEYS = re.compile(r"submodule\..*\.url|remote\..*\.(url|fetch)|filter\.lfs\..*")
_TOOL_FOLDERS = (".idea", ".vscode", *(each.state_folder for each in PROGRAMS.values() if each.state_folder))
_CHURN = re.compile(
    r"\.(log|out|pid|py[co]|sw[a-p]|tmp|egg-info)$|~$"
    rf"|(^|/)({'|'.join(map(re.escape, _TOOL_FOLDERS))}|logs?|tmp)(/|$)"
)
_WORKERS_STASH = re.compile(r"(?:WIP on|On) segue/")
_STASHED_ON = re.compile(r"(?:WIP on|On) (segue/[^:]*|[^:/ ]+):")


class CheckoutState(msgspec.Struct):
    path: str
    head: str
    tree: str
    """Its tracked files as they are."""
    dirty: dict[str, str]
    others: list[str]
    """Untracked files, and ignored files and folders."""


class SharedState(msgspec.Struct):
    git_directory: str
    refs: dict[str, str]
    stash: dict[str, str]
    """Each entry's commit, with its subject."""
    config: dict[str, dict[str, list[str]]]
    """By scope, then by key."""
    hooks: dict[str, str]
    """Each file's blob, and the argument of `chmod` that gives its mode."""
    checkouts: list[CheckoutState] = []


class Move(NamedTuple):
    """An entry of a reflog."""

    commit: str
    time: str
    subject: str


@dataclass
class Findings:
    """What git says of the things that have changed."""

    branch: str
    """The workspace's own."""
    users_moves: list[Move] = field(default_factory=list[Move])
    made_here: set[str] = field(default_factory=set[str])
    moves: dict[str, list[Move]] = field(default_factory=dict[str, list[Move]])
    """For each ref that has moved, or is new at the commit of one that has gone. Newest first."""
    gained: dict[str, set[str]] = field(default_factory=dict[str, set[str]])
    rewound: set[str] = field(default_factory=set[str])
    stashed: dict[str, set[str]] = field(default_factory=dict[str, set[str]])
    """The paths in each stash entry that has gone."""
    committed: dict[str, set[str]] = field(default_factory=dict[str, set[str]])
    """For each checkout, the paths in which its HEAD has changed."""
    written: dict[str, set[str]] = field(default_factory=dict[str, set[str]])
    """For each checkout, those of its `others` that have been written."""


def is_watched(path: str) -> bool:
    """False for what editors, builds and servers write all day."""
    name = path.rstrip("/")
    return not (is_cache(name) or _CHURN.search(name) or not set(name.split("/")).isdisjoint(OUTPUT_FOLDERS))


def lost_ref(audit: Audit, commit: str) -> str:
    return f"{audit.save_under}/was-{commit[:10]}"


def checkout_ref(audit: Audit, path: str) -> str:
    """One for the whole run."""
    return f"{audit.save_under.rpartition('/')[0]}/_checkout.{short_name(path)[:4]}"


def changes_between(
    before: SharedState, after: SharedState, found: Findings, audit: Audit
) -> list[SharedChange]:
    pairs = [(was, now) for was in before.checkouts for now in after.checkouts if was.path == now.path]
    touched = {was.path: _touched(was, now, found) for was, now in pairs}
    arrived = set[str]().union(*touched.values(), *found.committed.values())
    popped = {id for id, paths in found.stashed.items() if paths & arrived}
    changes = [
        *_said("refs", _refs(before, after, found)),
        *_said("stash", _stash(before, after, found, popped)),
        *_said("config", _config(before, after)),
        *_said("hooks", _hooks(before, after)),
    ]
    stashes = any(not _workers_branch(after, id) for id in after.stash.keys() - before.stash.keys())
    for was, now in pairs:
        committed = found.committed.get(was.path, set())
        cleaned = {*was.dirty, *was.others} - {*now.dirty, *now.others} - committed
        paths = touched[was.path].difference(*(found.stashed[id] for id in popped))
        paths |= set() if stashes else cleaned
        paths |= {path for path in committed if audit.scope and matches(printable(path), audit.scope)}
        if watched := sorted(path for path in paths if path in now.dirty or is_watched(path)):
            changes.append(
                SharedChange("checkout", _checkout_text(was.path, audit), tuple(watched[:_PATHS_MAX]))
            )
    return changes


def _touched(was: CheckoutState, now: CheckoutState, found: Findings) -> set[str]:
    edited = {path for path, content in now.dirty.items() if was.dirty.get(path) != content}
    return edited | (set(now.others) - set(was.others)) | found.written.get(was.path, set())


def _checkout_text(path: str, audit: Audit) -> str:
    git, ref = f"git -C {quote(path)}", checkout_ref(audit, path)
    return (
        f"Files in your checkout changed {_MEANWHILE}. If that was not you, a worker wrote there. "
        f"To see each change to a tracked file, and undo those you choose:\n{git} restore -p --source={ref} ."
    )


def _said(kind: SharedKind, texts: Iterator[str]) -> list[SharedChange]:
    """Each is a warning of its own, so that jobs that saw the same change give the same words."""
    every = list(texts)
    if len(every) > _SAID_MAX:
        every[_SAID_MAX:] = ["\n".join(every[_SAID_MAX:])]
    return [SharedChange(kind, text) for text in every]


def _restorable(what: str, command: str) -> str:
    return f"{what} {_MEANWHILE}. To restore it:\n{command}"


def _refs(before: SharedState, after: SharedState, found: Findings) -> Iterator[str]:
    for ref, old in before.refs.items():
        new, (_, folder, name) = after.refs.get(ref), ref.split("/", 2)
        what = f"The {'tag' if folder == 'tags' else 'branch'} {name}"
        if new is None:
            visited = any(
                move.subject.startswith(f"checkout: moving from {name} to") for move in found.users_moves[:1]
            )
            renamed = any(
                f"renamed {ref} to" in move.subject for moves in found.moves.values() for move in moves
            )
            if not renamed and not (visited and old in after.refs.values()):
                restore = join(("git", "update-ref", ref, old[:12]))
                yield _restorable(f"{what} was deleted", restore)
        elif new != old and not _moved_by_the_user(ref, old, found):
            restore = join(("git", "update-ref", ref, old[:12], new[:12]))
            yield _restorable(f"{what} was moved from {old[:10]} to {new[:10]}", restore)


def _moved_by_the_user(ref: str, old: str, found: Findings) -> bool:
    moves = list(takewhile(lambda move: move.commit != old, found.moves.get(ref, ())))
    if not moves or found.gained[ref] & found.made_here:
        return False
    users = {(move.commit, move.time) for move in found.users_moves}

    def is_users(move: Move) -> bool:
        discards = move.subject.startswith(("reset", "branch")) and ref in found.rewound
        in_a_checkout = bool(move.subject) and (move.commit, move.time) in users
        return (in_a_checkout and not discards) or move.subject.startswith("fetch")

    return all(map(is_users, moves))


def _workers_branch(state: SharedState, id: str) -> str | None:
    """The branch of a new stash entry, unless it is the user's. Old gits give only its name's last part."""
    on = _STASHED_ON.match(state.stash[id])
    branches = (ref for ref in state.refs if ref.startswith("refs/heads/"))
    return on[1] if on and not any(ref.endswith(f"/{on[1]}") for ref in branches) else None


def _stash(before: SharedState, after: SharedState, found: Findings, popped: set[str]) -> Iterator[str]:
    for id, subject in before.stash.items():
        if id not in after.stash and id not in popped and not _WORKERS_STASH.match(subject):
            restore = join(("git", "stash", "store", "-m", subject, id[:12]))
            what = f"Your stash entry {quote(subject)} was dropped, or popped into a task's work,"
            yield _restorable(what, restore)
    for id, subject in after.stash.items():
        on = None if id in before.stash else _workers_branch(after, id)
        if on and f"/{found.branch}".endswith(f"/{on}"):
            yield (
                f"A worker left an entry on your stash, {quote(subject)}, which its commit does not hold. "
                f"`git stash drop` with its number removes it. To see it:\ngit stash show -p {id[:12]}"
            )


def _config(before: SharedState, after: SharedState) -> Iterator[str]:
    for scope, now in after.config.items():
        was = before.config[scope]
        for key in dict.fromkeys((*was, *now)):
            old, new = was.get(key, []), now.get(key, [])
            if old == new or _ROUTINE_KEYS.fullmatch(key) or (not old and _NEW_ROUTINE_KEYS.fullmatch(key)):
                continue
            git = ("git", "config", f"--{scope}")
            commands = [
                join((*git, "--add" if at else "--replace-all", key, each)) for at, each in enumerate(old)
            ]
            restore = " && ".join(commands) or join((*git, "--unset-all", key))
            how = f"set to {quote(new[-1])}" if new else "unset"
            yield _restorable(f"Git's {scope} setting {key} was {how}", restore)


def _hooks(before: SharedState, after: SharedState) -> Iterator[str]:
    for path in dict.fromkeys((*before.hooks, *after.hooks)):
        old, new = before.hooks.get(path), after.hooks.get(path)
        name, file = path.removeprefix(f"{after.git_directory}/"), quote(path)
        if old is None:
            yield f"Git's {name} was added {_MEANWHILE}. To switch it off:\nmv {file} {file}.sample"
        elif old != new:
            blob, mode = old.split()
            restore = f"git cat-file blob {blob[:12]} > {file} && chmod {mode} {file}"
            how = "changed" if new else "deleted"
            yield _restorable(f"Git's {name} was {how}", restore)
