"""Reads a checkout: how its files differ from HEAD, and the ledger that segue keeps in its git directory.

Content is named as in git's index, "MODE OID", after git's own filters, so line endings and LFS need no care.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from shlex import quote

import msgspec

from ..protocol.repository import EXCHANGE, SAVED
from .leftovers import ABSENT, CACHES, Change, Leftovers
from .shell import GitError
from .workdir import Workdir, listing, records

SUBMODULE = "160000"
OPAQUE = "opaque"
"""Content that git cannot take: a repository inside the checkout, or a file that may not be read."""
_UNHASHED = "unhashed"

_UNTRACKED = "ls-files -z --others --exclude-standard " + " ".join(f"-x {name}" for name in CACHES)
_SURVEY = f"""
find_own
if [ -s "$own/segue-ledger" ]; then cat "$own/segue-ledger"; fi; part
for sign in rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do
  if [ -e "$own/$sign" ]; then printf %s $sign; break; fi
  # A reftable holds the last two, which then have no file. A branch could have their name.
  if [ -d "$own/reftable" ] &&
    [ "$(git rev-parse -q --verify --symbolic-full-name $sign 2>/dev/null)" = $sign ]; then
    printf %s $sign; break
  fi
done; part
status() {{
  git status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uno --ignore-submodules=dirty
}}
# "Assume unchanged" and "skip worktree" would hide an edit from git, but not from the checks.
if git ls-files -v | LC_ALL=C grep -q '^[a-zS]'; then (
  export GIT_INDEX_FILE="$own/segue-index.$$"
  trap 'rm -f "$GIT_INDEX_FILE"' EXIT
  cp -p "$own/index" "$GIT_INDEX_FILE"
  unflag() {{ git ls-files -z | git update-index "$1" -z --stdin 2>/dev/null || :; }}
  unflag --no-assume-unchanged
  if [ "$(git config --bool core.sparseCheckout)" != true ]; then unflag --no-skip-worktree
  else  # Before 2.36, git overlooks a file that has been written outside the sparse patterns.
    git ls-files -v -z | xargs -0 sh -c 'for row; do
      case $row in S*) [ ! -e "${{row#S }}" ] || printf "%s\\000" "${{row#S }}" ;; esac
    done' sh | git update-index --no-skip-worktree -z --stdin
  fi
  printf '# flagged\\000'
  status
); else status; fi; part
git {_UNTRACKED} -x /{EXCHANGE}; part
if [ -f .gitmodules ]; then
  git submodule --quiet foreach '
    inside=$(git status --porcelain -uno --ignore-submodules=untracked
      git {_UNTRACKED} | tr "\\000" "\\n")
    [ -z "$inside" ] ||
      printf "%s\\000" "$sm_path" "$({{ echo "$inside"; git diff-index -p HEAD; }} | cksum)"' || :
fi; part
"""
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Underway(msgspec.Struct):
    """A command that has started, and the checkout as it was before."""

    purpose: str
    changes: dict[str, Change]
    staged: dict[str, Change]
    save_under: str = SAVED


class LeftoversLedger(Leftovers):
    underway: Underway | None = None

    def saving(self) -> str:
        """The lines that store it. The `json` module can escape file names that are not UTF-8."""
        text = quote(json.dumps(msgspec.to_builtins(self)))
        new = '"$own/segue-ledger.new"'
        return f'find_own\nprintf %s {text} >{new}\nsync_file {new}\nmv -f {new} "$own/segue-ledger"\n'


@dataclass
class Survey:
    ledger: LeftoversLedger
    head: str = ""
    branch: str | None = None
    unfinished: str | None = None
    changes: dict[str, Change] = field(default_factory=dict[str, Change])
    """HEAD against the files."""
    staged: dict[str, Change] = field(default_factory=dict[str, Change])
    """HEAD against the index."""
    repositories: list[str] = field(default_factory=list[str])
    """Those inside the checkout that git does not track."""
    flagged: bool = False
    """Whether the index tells git to overlook some files."""
    extra: list[str] = field(default_factory=list[str])
    """The parts that the caller's own lines printed."""

    def untracked_folders(self, workdir: Workdir) -> list[str]:
        if not any(change.committed == ABSENT and "/" in path for path, change in self.changes.items()):
            return []
        return records(workdir.parts(f"git {_UNTRACKED} --directory")[0])


def survey(workdir: Workdir, *, first: str = "", then: str = "") -> Survey:
    """`first` and `then` are more lines for the same script. `first` prints nothing."""
    ledger, sign, status, untracked, submodules, *extra = workdir.parts(first + _SURVEY + then)
    found = Survey(_read_ledger(ledger, workdir), unfinished=_UNFINISHED.get(sign), extra=extra)
    for record in records(status):
        _read_status(record, found)
    changes = found.changes
    for path in records(untracked):
        name = path.rstrip("/")
        committed = changes[name].committed if name in changes else ABSENT
        changes[name] = Change(committed, _UNHASHED if name == path else OPAQUE)
        found.repositories += [name] * (name != path)
    unhashed = [path for path, change in changes.items() if change.present == _UNHASHED]
    for path, content in _hash(workdir, unhashed).items():
        changes[path] = changes[path]._replace(present=content)
    inside = records(submodules)
    for path, checksum in zip(inside[::2], inside[1::2], strict=True):
        changes[path] = Change(SUBMODULE, f"{OPAQUE} {checksum}")
    found.changes = {path: change for path, change in changes.items() if change.committed != change.present}
    return found


def content(mode: str, oid: str) -> str:
    return f"{mode} {oid}" if int(mode) else ABSENT


def id_of(content: str) -> str:
    return content.partition(" ")[2]


def read_raw_diff(text: str) -> dict[str, Change]:
    """The output of `diff-tree -r -z`, as old and new content."""
    fields = records(text)
    return {
        path: Change(content(old_mode, old), content(new_mode, new))
        for line, path in zip(fields[::2], fields[1::2], strict=True)
        for old_mode, new_mode, old, new, _ in [line[1:].split()]
    }


def set_entries(entries: Iterable[tuple[str, str]], head: str) -> str:
    """The line that gives paths this content in the index. `head` shows how long an id is."""
    lines = [f"{entry or '0 ' + '0' * len(head)}\t{path}" for path, entry in entries]
    return f"{listing(lines)} | git update-index -z --index-info\n" if lines else ""


def _read_ledger(text: str, workdir: Workdir) -> LeftoversLedger:
    try:
        raw = json.loads(text or "{}")
        underway = raw.pop("underway", None)
        ledger = LeftoversLedger(**raw | {name: _changes(raw.get(name, {})) for name in ("files", "users")})
        if underway:
            before, staged = _changes(underway["changes"]), _changes(underway["staged"])
            ledger.underway = Underway(underway["purpose"], before, staged, underway.get("save_under", SAVED))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise GitError(
            f"The file segue-ledger in the git directory of {workdir.path} is damaged: delete it."
        ) from error
    return ledger


def _changes(raw: dict[str, list[str]]) -> dict[str, Change]:
    return {path: Change(*pair) for path, pair in raw.items()}


def _read_status(record: str, found: Survey) -> None:
    if record.startswith("# branch.oid "):
        found.head = record.split()[2]
        if found.head == "(initial)":
            raise GitError("The branch that is checked out has no commit.")
    elif record.startswith("# branch.head ") and record != "# branch.head (detached)":
        found.branch = record.split(" ", 2)[2]
    elif record == "# flagged":
        found.flagged = True
    elif record.startswith("1 "):
        _, state, _, head_mode, index_mode, file_mode, head_oid, index_oid, path = record.split(" ", 8)
        committed, indexed = content(head_mode, head_oid), content(index_mode, index_oid)
        if committed != indexed:
            found.staged[path] = Change(committed, indexed)
        present = indexed if state[1] == "." else _UNHASHED if int(file_mode) else ABSENT
        found.changes[path] = Change(committed, present)
    elif record.startswith("u "):
        found.unfinished = found.unfinished or "merge"
        found.changes[record.split(" ", 10)[10]] = Change("unmerged", OPAQUE)


def _hash(workdir: Workdir, paths: list[str]) -> dict[str, str]:
    """Through an index of its own, which takes any name and any kind of file, and stores no content."""
    if not paths:
        return {}
    add = "git update-index --add --replace --remove --info-only"
    (entries,) = workdir.parts(f"""
find_own
export GIT_INDEX_FILE="$own/segue-index.$$"
trap 'rm -f "$GIT_INDEX_FILE"' EXIT
names() {{ {listing(paths)}; }}
names | {add} -z --stdin 2>/dev/null || {{
  git read-tree --empty
  names | xargs -0 -n 1 {add} -- 2>/dev/null || :
}}
git ls-files -z --stage
""")
    hashed = {path: line[:-2] for line, path in (record.split("\t", 1) for record in records(entries))}
    return {path: hashed.get(path, OPAQUE) for path in paths}
