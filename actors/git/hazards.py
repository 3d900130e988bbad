"""Finds what would do harm once a commit is merged or pushed.

- A link into one of the repository's checkouts, or in the place of something ignored there. Git deletes an
  ignored folder without a word to make room for it.
- A secret from a `copy` file, under any name.
- A gitlink to a commit that no remote has. The files behind it go when the workspace does.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from ..policy.secret_files import secrets_in_file
from ..policy.secret_shapes import MASK
from ..protocol.repository import Hazard
from .history import Entry
from .refs import NO_SSH_PROMPTS
from .survey import SUBMODULE
from .text import decode, encode, printable
from .workdir import Workdir

LINK = "120000"
_COPIES_READ_MAX = 100
_COPY_BYTES_MAX = 1 << 16
_VALUE_CHARS_MIN = 8
_CREDENTIALS = re.compile(
    r"\.env|secret|credential|token|id_[a-z0-9]+$|\.(pem|key|p12|pfx|jks|keystore)$", re.I
)

USERS_CHECKOUTS = r"""
users_checkouts() {
  patiently git worktree list --porcelain | awk '
    /^worktree / { path = substr($0, 10); ours = 0 }
    /^branch refs\/heads\/segue\// || /^detached/ { ours = NR > 3 }
    /^$/ && !ours { print path }'
}
"""

_JUDGE_LINK = rf"""{USERS_CHECKOUTS}
find_common
homes="$common
$(patiently git worktree list --porcelain | sed -n 's/^worktree //p')" checkouts=$(users_checkouts)
leads_home() {{
  to=$1
  until [ -d "$to" ]; do to=$(dirname "$to"); done
  to=$(cd -P "$to" 2>/dev/null && pwd -P) || return 1
  printf '%s\n' "$homes" | {{
    while IFS= read -r home; do case $to/ in "$home"/*) exit 0 ;; esac; done
    exit 1
  }}
}}
displaces() {{
  printf '%s\n' "$checkouts" | {{
    while IFS= read -r home; do
      [ "$home" != "$PWD" ] && [ -e "$home/$1" ] || continue
      if git -C "$home" check-ignore -q -- "./$1" 2>/dev/null; then exit 0; fi
    done
    exit 1
  }}
}}
"""

_JUDGE_GITLINK = r"""
# can_be_fetched PATH COMMIT
can_be_fetched() {
  key=$(git config -f .gitmodules --name-only --get-regexp '^submodule\..*\.path$' |
    while IFS= read -r key; do
      if [ "$(git config -f .gitmodules "$key")" = "$1" ]; then printf %s "$key"; break; fi
    done)
  [ "$key" ] && url=$(git config -f .gitmodules "${key%.path}.url") || return 1
  if [ -e "./$1/.git" ]; then
    [ -z "$(git -C "./$1" for-each-ref --count=1 --contains "$2" refs/remotes)" ] || return 0
    git -C "./$1" ls-remote origin | grep -q "^$2"
  else
    case $url in .*) false ;; *) git ls-remote -- "$url" | grep -q "^$2" ;; esac
  fi
} 2>/dev/null
"""


class Copies(NamedTuple):
    """The files that `copy` brought, and the folder on this machine that they came from."""

    paths: list[str]
    source: str


class Found(NamedTuple):
    entries: dict[Entry, Hazard]
    messages: dict[str, str]
    """For each commit whose message holds a secret, the message without it."""


def find_hazards(
    workdir: Workdir, start: str, entries: Collection[Entry], copies: Copies, commits: Collection[str] = ()
) -> Found:
    """The entries' content must be in the repository. What `start` holds already is not the task's doing."""
    ordered = sorted(entries)
    files = [entry for entry in ordered if entry.content.startswith("10")]
    found = _secrets(workdir, start, files, copies, commits)
    found.entries.update(_links(workdir, start, [each for each in ordered if each.content.startswith(LINK)]))
    found.entries.update(_gitlinks(workdir, [each for each in ordered if each.content.startswith(SUBMODULE)]))
    return found


def needs_reading(entry: Entry, copies: Copies, for_messes: bool) -> bool:
    return entry.content.startswith(LINK) or (
        (for_messes or bool(copies.paths)) and entry.content.startswith("10")
    )


def _links(workdir: Workdir, start: str, links: list[Entry]) -> dict[Entry, Hazard]:
    if not links:
        return {}
    *targets, known = workdir.parts(
        "".join(f"git cat-file blob {link.id}; part\n" for link in links)
        + f"git ls-tree -r {start} | grep '^{LINK}' || :"
    )
    script = _JUDGE_LINK
    for index, (link, target) in enumerate(zip(links, targets, strict=True)):
        tests = [f"displaces {quote(link.path)}"]
        place = posixpath.normpath(posixpath.join(posixpath.dirname(link.path), target.replace("\0", "")))
        if link.id not in known and place.partition("/")[0] in ("", ".."):
            tests.append(f"leads_home {quote(place)}")
        script += f"if {' || '.join(tests)}; then echo {index}; fi\n"
    return {
        links[index]: Hazard("link", printable(links[index].path), printable(targets[index]))
        for index in map(int, workdir.parts(script)[0].split())
    }


def _gitlinks(workdir: Workdir, gitlinks: list[Entry]) -> dict[Entry, Hazard]:
    if not gitlinks:
        return {}
    tests = (
        f"can_be_fetched {quote(each.path)} {each.id} || echo {index}\n"
        for index, each in enumerate(gitlinks)
    )
    script = NO_SSH_PROMPTS + _JUDGE_GITLINK + "".join(tests)
    unfetchable = [gitlinks[int(index)] for index in workdir.parts(script)[0].split()]
    return {each: Hazard("repository", printable(each.path), each.id) for each in unfetchable}


def _secrets(
    workdir: Workdir, start: str, files: list[Entry], copies: Copies, commits: Collection[str]
) -> Found:
    found = Found({}, {})
    if not copies.paths or not (files or commits):
        return found
    values, wholes = _read_copies(workdir, copies)
    for entry in files:
        if entry.id in wholes and entry.path != wholes[entry.id]:
            found.entries[entry] = Hazard("secret", printable(entry.path), printable(wholes[entry.id]))
    ids = list(dict.fromkeys((*(entry.id for entry in files), *commits)))
    # One search of everything, since there is seldom anything to find.
    seen = _searching(
        workdir, values, f"printf '%s\\n' {' '.join(ids)} | git cat-file --batch | search -o || :"
    )
    tests = (
        f"printf '%s\\n' {quote(value)} | git grep -qF -f - {start} -- || printf '%s\\n' {quote(value)}\n"
        for value in dict.fromkeys(seen)
    )
    leaked = workdir.parts("".join(tests))[0].splitlines() if seen else []
    each = f'for id in {" ".join(ids)}; do git cat-file -p $id | search -o | sed -n "1s/^/$id /p"; done'
    holders = dict(line.split(" ", 1) for line in _searching(workdir, leaked, each))
    for entry in files:
        if (value := holders.get(entry.id)) is not None:
            found.entries[entry] = Hazard("secret", printable(entry.path), printable(values.get(value, "")))
    for commit in filter(holders.__contains__, commits):
        message = workdir.parts(f"git cat-file commit {commit}")[0].partition("\n\n")[2]
        found.messages[commit] = re.sub("|".join(map(re.escape, leaked)), MASK, message)
    return found


def _searching(workdir: Workdir, values: Iterable[str], script: str) -> list[str]:
    if not (patterns := "".join(f"{value}\n" for value in values)):
        return []
    opening = (
        'make_scratch\ncat >"$scratch/values"\nsearch() { LC_ALL=C grep -aF -f "$scratch/values" "$@"; }\n'
    )
    return workdir.parts(opening + script, encode(patterns))[0].splitlines()


def _read_copies(workdir: Workdir, copies: Copies) -> tuple[dict[str, str], dict[str, str]]:
    """The secret values, and the ids of binary credentials, each with its file.

    The copy and its source are both read: the worker may have moved one, and the user edited the other.
    """
    paths = sorted(copies.paths, key=lambda path: not _CREDENTIALS.search(path))[:_COPIES_READ_MAX]
    script = ""
    for path in paths:
        name = quote(f"./{path}")
        script += f"if [ -f {name} ]; then head -c {_COPY_BYTES_MAX} {name} | tr -d '\\000'; fi; part\n"
        if _CREDENTIALS.search(path):
            script += f"if [ -f {name} ] && [ -s {name} ]; then git hash-object {name}; fi\n"
        script += "part\n"
    parts = workdir.parts(script)
    values: dict[str, str] = {}
    wholes: dict[str, str] = {}
    for path, text, id in zip(paths, parts[::2], parts[1::2], strict=False):
        secrets = [*secrets_in_file(text), *secrets_in_file(_source_text(copies.source, path))]
        rows = (row.strip() for secret in secrets for row in secret.splitlines())
        values |= {row: path for row in rows if len(row) >= _VALUE_CHARS_MIN and not row.startswith("-----")}
        if id and printable(text) != text:  # A key that is no text has no values to look for.
            wholes[id.strip()] = path
    return values, wholes


def _source_text(folder: str, path: str) -> str:
    source = Path(folder, os.fsdecode(encode(path)))
    if not source.is_file():
        return ""
    with source.open("rb") as file:
        return decode(file.read(_COPY_BYTES_MAX)).replace("\0", "")
