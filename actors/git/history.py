"""Reads what each of a task's commits brought, and takes things out of all of them.

Taking out rewrites only what it must. Every commit keeps its author, dates, message and other files, and one
that held nothing of the kind, nor has an ancestor that did, keeps its id.
"""

import re
from collections.abc import Collection, Mapping
from shlex import quote
from typing import NamedTuple

from .leftovers import ABSENT
from .survey import content, id_of, set_entries
from .workdir import records


class Entry(NamedTuple):
    """One version of one path."""

    path: str
    content: str

    @property
    def id(self) -> str:
        return id_of(self.content)


class Commit(NamedTuple):
    id: str
    parents: list[str]
    brought: dict[str, str]
    """What differs from its first parent."""
    replaced: dict[str, str]
    """What that parent had there."""


def reading(start: str) -> str:
    """Lines that print two parts for `read_history`."""
    return f"""
commits=$(git rev-list --reverse --topo-order --parents HEAD --not {start} --)
printf %s "$commits"; part
[ -z "$commits" ] || printf '%s\\n' "$commits" | cut -d' ' -f1,2 |
  git diff-tree --stdin --root --always -r -z --no-renames --ignore-submodules=none; part
"""


def read_history(listed: str, diffs: str) -> list[Commit]:
    """Oldest first."""
    commits = {id: Commit(id, parents, {}, {}) for id, *parents in map(str.split, listed.splitlines())}
    fields = iter(records(diffs))
    commit = None
    for field in fields:
        if not field.startswith(":"):
            commit = commits[field]
        elif commit is not None:
            old_mode, new_mode, old, new, _ = field[1:].split()
            path = next(fields)
            commit.brought[path], commit.replaced[path] = content(new_mode, new), content(old_mode, old)
    return list(commits.values())


def entries_of(commits: list[Commit]) -> set[Entry]:
    return {Entry(*item) for commit in commits for item in commit.brought.items() if item[1] != ABSENT}


def taking_out(commits: list[Commit], unwanted: Collection[Entry], messages: Mapping[str, str]) -> str:
    """Lines that rewrite the commits, and move HEAD and the index. The files stay as they are.

    Where a commit holds an unwanted entry it gets what was there before. `messages` replace commits' own.
    """
    head = commits[-1].id
    stand_ins: dict[str, dict[str, str]] = {}
    rewritten: set[str] = set()
    script = ""
    for commit in commits:
        inherited = stand_ins.get(commit.parents[0], {}) if commit.parents else {}
        own = stand_ins[commit.id] = {
            path: old for path, old in inherited.items() if path not in commit.brought
        }
        for path, new in commit.brought.items():
            if Entry(path, new) in unwanted:
                own[path] = inherited.get(path, commit.replaced[path])
        if own or commit.id in messages or not rewritten.isdisjoint(commit.parents):
            script += _rewriting(commit, own, rewritten, messages.get(commit.id))
            rewritten.add(commit.id)
    return f"""
find_own
make_scratch
begin_writing
(
export GIT_INDEX_FILE="$scratch/index" LC_ALL=C
{script}echo "$new_{head}" >"$scratch/head"
)
{set_entries(stand_ins[head].items(), head)}git update-ref -m segue HEAD "$(cat "$scratch/head")" {head}
"""


def _rewriting(commit: Commit, entries: dict[str, str], rewritten: set[str], message: str | None) -> str:
    assert re.fullmatch("[0-9a-f]+", commit.id)
    parents = "".join(f"echo parent {f'$new_{id}' if id in rewritten else id}; " for id in commit.parents)
    original = f"git cat-file commit {commit.id}"
    body = f"{original} | sed '1,/^$/d'" if message is None else f"printf %s {quote(message)}"
    return f"""git read-tree {commit.id}
{set_entries(entries.items(), commit.id)}tree=$(git write-tree)
new_{commit.id}=$({{
  echo tree $tree; {parents}
  {original} | sed -n -e '/^$/q' -e '/^author /p' -e '/^committer /p' -e '/^encoding /p'
  echo; {body}
}} | git hash-object -t commit -w --stdin)
"""
