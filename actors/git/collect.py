"""Finds what a worker did, and commits what it left."""

from shlex import quote

from ..protocol.repository import Collect, Collected
from .commands import settled_survey
from .leftovers import offenders_first, offends
from .shell import TAIL_BYTES
from .site import Site, listing, records, revision
from .survey import OPAQUE, Survey, read_raw_diff, set_entries, survey
from .text import printable, spellings

_MARKER = quote("^(<{7,}|>{7,}) ")
_MESSAGE_CHARS_MAX = 10_000


def collect(site: Site, operation: Collect) -> Collected:
    start = revision(operation.start)
    history = f"""
git diff-tree -r -z --no-renames --ignore-submodules=none {start} HEAD --; part
if git merge-base --is-ancestor {start} HEAD; then printf yes; fi; part
"""
    found = settled_survey(site, history)
    in_place = not found.unfinished and operation.branch in (None, found.branch)
    may_write = operation.message is not None and in_place
    if (may_write or (operation.tidy and in_place)) and found.extra[1] == "yes":
        found = _without_swept_up(site, found, operation, history)
    left = found.ledger.to_collect(found.changes, operation)
    hook_output = None
    if may_write and _may_commit(found, left, operation):
        found, hook_output = _commit(site, found, left, operation, history)
        left = found.ledger.to_collect(found.changes, operation)
    return Collected(
        found.head,
        found.branch and printable(found.branch),
        tuple(map(printable, sorted(read_raw_diff(found.extra[0])))),
        tuple(map(printable, offenders_first(left, operation))),
        descends=found.extra[1] == "yes",
        hook_output=hook_output,
        markers=_with_markers(site, operation.markers_in, left),
        unfinished=found.unfinished,
    )


def _without_swept_up(site: Site, found: Survey, operation: Collect, history: str) -> Survey:
    """Takes leftovers and copies out of what the worker committed. The files stay where they are."""
    committed = read_raw_diff(found.extra[0])
    paths = found.ledger.swept_up(committed, operation)
    if not paths:
        return found
    restoring = set_entries([(path, committed[path].committed) for path in paths], found.head)
    parent, message = found.head, "Take out files that tools left behind"
    if found.ledger.must_leave_history(paths):
        parent = revision(operation.start)
        message = _own_messages(site, parent, found.head)
    first = f"""
find_own
make_scratch
begin_writing
identify
(
export GIT_INDEX_FILE="$scratch/index"
git read-tree {found.head}
{restoring}git write-tree >"$scratch/tree"
)
tidy=$(git commit-tree --no-gpg-sign -p {parent} -m {quote(message)} "$(cat "$scratch/tree")")
{restoring}git update-ref -m segue HEAD "$tidy" {found.head}
"""
    return survey(site, first=first, then=history)


def _message(operation: Collect) -> str:
    return (operation.message or "").replace("\0", "").strip() or "Work in progress"


def _own_messages(site: Site, start: str, head: str) -> str:
    """What the worker wrote in the commits that are about to become one."""
    said = site.parts(f"git log --reverse --no-show-signature --format=%B {start}..{head} --")[0]
    return printable(said).strip()[:_MESSAGE_CHARS_MAX] or "Work in progress"


def _may_commit(found: Survey, left: list[str], operation: Collect) -> bool:
    if not _takeable(found, left):
        return False
    # A stray change that the worker committed and has now undone must not keep the undoing out.
    committed = read_raw_diff(found.extra[0])
    undone = {
        path for path in left if path in committed and committed[path][0] == found.changes[path].present
    }
    return not any(offends(path, operation) for path in [*committed, *left] if path not in undone)


def _takeable(found: Survey, paths: list[str]) -> list[str]:
    return [path for path in paths if not found.changes[path].present.startswith(OPAQUE)]


def _commit(
    site: Site, before: Survey, left: list[str], operation: Collect, history: str
) -> tuple[Survey, str | None]:
    taken = _takeable(before, left)
    # An id that is already in the index, or a deletion, needs no reading of the file.
    ready = {
        path: change.present
        for path in taken
        for change in [before.changes[path]]
        if not change.present or before.staged.get(path) == change
    }
    index = {path: change.committed for path, change in before.staged.items()} | ready
    to_read = [path for path in taken if path not in ready]
    if before.flagged:  # A fresh entry has no flags.
        index |= {path: before.changes[path].committed for path in to_read}
    commit = f"commit -q --cleanup=whitespace -m {quote(_message(operation))}"
    after = survey(
        site,
        first=f"""
find_own
begin_writing
identify
{set_entries(index.items(), before.head)}
{listing(to_read)} | git update-index --add --replace --remove -z --stdin
code=0 said=
if ! git diff-index --cached --quiet --ignore-submodules=none HEAD --; then
  hooked_git {commit} >"$own/segue-hook-output" 2>&1 || code=$?
  if [ -s "$own/segue-hook-output" ]; then said=$(tail -c {TAIL_BYTES} "$own/segue-hook-output"); fi
  case $code:$said in
    [01]:*) ;;
    # The hooks that judge the work have passed it by now.
    *"aborted by hook"*) git {commit} >&2; code=0 ;;
    *) refuse "$said" ;;
  esac
fi
""",
        then=f'{history}printf %s $code; part; printf %s "$said"',
    )
    code, said = after.extra[2:]
    after = _without_smuggled(site, before, after, set(left), history)
    remaining = _takeable(after, after.ledger.to_collect(after.changes, operation))
    if code != "0":
        return after, printable(said) or "A commit hook refused the work, and printed nothing."
    if remaining and after.head != before.head:
        return after, printable(said) or "A commit hook changed files, and printed nothing."
    return after, None


def _without_smuggled(site: Site, before: Survey, after: Survey, left: set[str], history: str) -> Survey:
    """A hook that runs `git add -A` puts leftovers and copies in the commit. Takes them out again."""
    was, now = read_raw_diff(before.extra[0]), read_raw_diff(after.extra[0])
    smuggled = [
        (path, (was[path].present if path in was else change.committed))
        for path, change in now.items()
        if path not in left and was.get(path) != change
        if path in before.changes or not after.ledger.workers({path: change})
    ]
    if not smuggled:
        return after
    amend = "git commit -q --amend --no-edit --allow-empty >&2"
    first = f"find_own\nbegin_writing\nidentify\n{set_entries(smuggled, after.head)}{amend}\n"
    return survey(site, first=first, then=history)


def _with_markers(site: Site, paths: tuple[str, ...], uncommitted: list[str]) -> tuple[str, ...]:
    if not paths:
        return ()
    script = ""
    for path in paths:
        sources = "; ".join(
            f"cat {quote('./' + name)} || :"
            if name in uncommitted
            else f"git cat-file blob {quote('HEAD:' + name)} || :"
            for name in spellings(path)
        )
        script += f"if ({sources}) 2>/dev/null | LC_ALL=C grep -Eq {_MARKER}; then {listing([path])}; fi\n"
    return tuple(records(site.parts(script)[0]))
