"""The messes that a later commit cannot mend, since the history would still hold them: tokens, huge files.

So they are hazards. None is committed, and one that the worker has removed is taken out of its commits.
"""

import re
from collections.abc import Collection
from shlex import quote

from ..policy.messes.intent import is_allowed
from ..policy.messes.tokens import Token, is_refused, tokens_in
from ..policy.secret_shapes import MASK, TOKEN_STARTS
from ..protocol.repository import LARGE_FILE_BYTES, Hazard, MessRules
from .hazards import Found
from .history import Entry
from .text import encode, printable
from .workdir import Workdir, records

_STARTS = "|".join(start.replace(".", "[.]") for start in TOKEN_STARTS)
# Little of the content comes back: the words that begin like a token, and the first rows of private keys.
_SEARCH = rf"""
export LC_ALL=C
contents() {{ awk '$2 <= {LARGE_FILE_BYTES} {{ print $1 }}' "$scratch/sizes" | git cat-file --batch; }}
git cat-file --batch-check='%(objectname) %(objectsize)' >"$scratch/sizes"
awk '$2 > {LARGE_FILE_BYTES}' "$scratch/sizes"; part
contents | tr -c 'A-Za-z0-9_.-' '\n' | grep -E '(^[nt-]?|[.])({_STARTS}).{{8}}' | cut -c1-2000 | sort -u |
  sed -E 's/^[nt]({_STARTS})/\1/'
contents | grep -a -A6 -e '-----BEGIN [A-Z ]*PRIVATE KEY' | tr -d '\000'
"""


def find_history_messes(
    workdir: Workdir, start: str, entries: Collection[Entry], rules: MessRules, commits: Collection[str] = ()
) -> Found:
    """The entries' content must be in the repository. What `start` holds already is not the task's doing."""
    files = {entry: entry.id for entry in sorted(entries) if entry.content[:2] == "10"}
    found = Found({}, {})
    if not (ids := list(dict.fromkeys((*files.values(), *commits)))):
        return found
    sizes, words = workdir.parts(f"make_scratch\n{_SEARCH}", encode("".join(f"{id}\n" for id in ids)))
    large = {id: int(size) for id, size in map(str.split, sizes.splitlines())}
    suspects = {entry: id for entry, id in files.items() if id in large}
    for entry in _newly_large(workdir, start, suspects):
        if not is_allowed(rules, "large_files", entry.path):
            found.entries[entry] = Hazard("large_files", printable(entry.path), str(large[files[entry]]))
    held = _holders(workdir, start, tokens_in(words), [id for id in ids if id not in large])
    for entry, id in files.items():
        refused = [token for token in held.get(id, ()) if is_refused(token, entry.path)]
        if refused and not is_allowed(rules, "tokens", entry.path):
            found.entries[entry] = Hazard("tokens", printable(entry.path), refused[0].description)
    for commit in commits:
        if values := [re.escape(token.value) for token in held.get(commit, ())]:
            message = workdir.parts(f"git cat-file commit {commit}")[0].partition("\n\n")[2]
            found.messages[commit] = re.sub("|".join(values), MASK, message)
    return found


def _newly_large(workdir: Workdir, start: str, suspects: dict[Entry, str]) -> list[Entry]:
    """A file that was half as large at the start may be edited, moved and copied."""
    if not suspects:
        return []
    listed = records(workdir.parts(f"git ls-tree -r -l -z {start}")[0])
    known = {
        name
        for line, path in (record.split("\t", 1) for record in listed)
        for _, kind, id, size in [line.split()]
        if kind == "blob" and 2 * int(size) > LARGE_FILE_BYTES
        for name in (id, path)
    }
    return [entry for entry, id in suspects.items() if id not in known and entry.path not in known]


def _holders(workdir: Workdir, start: str, tokens: list[Token], ids: list[str]) -> dict[str, list[Token]]:
    """The tokens that are new since `start`, by the ids of the objects that hold them."""
    if not tokens:
        return {}
    by_value = {token.value: token for token in tokens}
    script = f"""make_scratch
export LC_ALL=C
cat >"$scratch/values"
git grep -ahoF -f "$scratch/values" {start} -- | sort -u; part
for id in {" ".join(map(quote, ids))}; do
  git cat-file -p $id | grep -aoF -f "$scratch/values" | sort -u | sed "s/^/$id /"
done
"""
    old, found = workdir.parts(script, encode("".join(f"{value}\n" for value in by_value)))
    held: dict[str, list[Token]] = {}
    for id, value in map(str.split, found.splitlines()):
        if value not in old:
            held.setdefault(id, []).append(by_value[value])
    return held
