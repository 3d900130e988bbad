"""Finds what a worker did, and commits what it left."""

from collections.abc import Collection
from shlex import quote
from typing import NamedTuple

from ..policy.secret_shapes import MASK, TOKEN
from ..protocol.repository import Collect, Collected, Hazard, Mess
from .commands import settled_survey
from .hazards import Copies, Found, find_hazards, needs_reading
from .history import Entry, entries_of, read_history, reading, taking_out
from .history_messes import find_history_messes
from .leftovers import ABSENT, chosen, offenders_first, offends
from .messes import find_messes
from .saving import storing
from .shell import TAIL_BYTES
from .stamps import COLLECTED
from .survey import OPAQUE, Survey, read_raw_diff, set_entries, survey
from .text import printable, spellings
from .workdir import Workdir, listing, records, revision

_LACKING = "lacking"
_MARKER = quote("^(<{7,}|>{7,}) ")


class _Left(NamedTuple):
    """What the worker has left uncommitted."""

    paths: list[str]
    hazards: list[Hazard]
    left_out: list[Hazard]


def collect(workdir: Workdir, operation: Collect, source: str) -> Collected:
    """`source` is the folder on this machine that copies came from."""
    start = revision(operation.start)
    history = f"""
git diff-tree -r -z --no-renames --ignore-submodules=none {start} HEAD --; part
if git merge-base --is-ancestor {start} HEAD; then printf yes; fi; part
{reading(start)}"""
    verifying = operation.message is not None or operation.tidy
    probe = f"[ -e {quote(f'./{operation.findings}')} ] || printf {_LACKING}" if operation.findings else ":"
    found = settled_survey(workdir, f"{history}part; {probe}\n" + f": >{COLLECTED}\n" * verifying)
    lacks_findings = found.extra[-1] == _LACKING
    copies = Copies(found.ledger.copies, source)
    in_place = not found.unfinished and operation.branch in (None, found.branch)
    may_write = operation.message is not None and in_place
    may_tidy = verifying and in_place and operation.only is None and found.extra[1] == "yes"
    if may_tidy:
        found = _without_swept_up(workdir, found, operation, history)
    left = _left(workdir, found, operation, copies)
    hook_output = None
    if may_write and _may_commit(found, left, operation):
        found, hook_output = _commit(workdir, found, left, operation, history)
        left = _left(workdir, found, operation, copies)
    hazards, rewriting = _committed_hazards(workdir, found, operation, copies, may_tidy)
    if rewriting:
        found = survey(workdir, first=rewriting, then=history)
        left = _left(workdir, found, operation, copies)
    committed = read_raw_diff(found.extra[0])
    users = found.ledger.users_touched(committed, found.changes) if operation.only is not None else []
    return Collected(
        found.head,
        found.branch and printable(found.branch),
        tuple(map(printable, sorted(committed))),
        tuple(map(printable, offenders_first(left.paths, operation))),
        descends=found.extra[1] == "yes",
        hook_output=hook_output,
        markers=_with_markers(workdir, operation.markers_in, left.paths),
        unfinished=found.unfinished,
        hazards=tuple(dict.fromkeys((*hazards, *left.hazards))),
        left_out=tuple(left.left_out),
        users=tuple(map(printable, users)),
        messes=_messes(workdir, found, left, operation) if in_place else (),
        lacks_findings=lacks_findings,
    )


def _messes(workdir: Workdir, found: Survey, left: _Left, operation: Collect) -> tuple[Mess, ...]:
    committed = read_raw_diff(found.extra[0])
    changes = {path: committed[path] for path in chosen(committed, operation)}
    if operation.mess_rules is None or not changes or chosen(left.paths, operation):
        return ()
    return tuple(find_messes(workdir, revision(operation.start), found.head, changes, operation.mess_rules))


def _hazards(
    workdir: Workdir,
    operation: Collect,
    entries: Collection[Entry],
    copies: Copies,
    commits: Collection[str] = (),
) -> Found:
    start = revision(operation.start)
    found = find_hazards(workdir, start, entries, copies, commits)
    if operation.mess_rules is None:
        return found
    # In a workspace of the user's, the other files and the commits may be theirs.
    paths = set(chosen([entry.path for entry in entries], operation))
    entries = [entry for entry in entries if entry.path in paths]
    commits = commits if operation.only is None else ()
    more = find_history_messes(workdir, start, entries, operation.mess_rules, commits)
    messages = {id: TOKEN.sub(MASK, text) for id, text in found.messages.items()}
    return Found(more.entries | found.entries, more.messages | messages)


def _left(workdir: Workdir, found: Survey, operation: Collect, copies: Copies) -> _Left:
    paths, changes = found.ledger.to_collect(found.changes, operation), found.changes
    entries = [Entry(path, changes[path].present) for path in paths]
    screened = set(chosen(paths, operation) if operation.mess_rules is not None else ())
    if unread := [entry.path for entry in entries if needs_reading(entry, copies, entry.path in screened)]:
        # A file that is being written has another id by now.
        wanted = set(unread)
        stored = records(workdir.parts(storing(unread))[0])
        ids = {path: line[:-2] for line, path in (record.split("\t", 1) for record in stored)}
        entries = [
            Entry(path, ids.get(path, ABSENT)) if path in wanted else Entry(path, id) for path, id in entries
        ]
    found_hazards = _hazards(workdir, operation, entries, copies).entries
    hazards = {entry.path: hazard for entry, hazard in found_hazards.items()}
    for path in found.repositories:
        if path in paths:
            hazards[path] = Hazard("repository", printable(path))
    links = [
        path for path, each in hazards.items() if each.kind == "link" and changes[path].committed == ABSENT
    ]
    left_out = [hazards.pop(path) for path in links]
    return _Left([path for path in paths if path not in links], list(hazards.values()), left_out)


def _committed_hazards(
    workdir: Workdir, found: Survey, operation: Collect, copies: Copies, may_rewrite: bool
) -> tuple[list[Hazard], str]:
    """Those that the worker must mend, and the lines that take the others out of the history."""
    commits = read_history(*found.extra[2:4]) if found.extra[1] == "yes" else []
    entries, net = entries_of(commits), read_raw_diff(found.extra[0])
    hazards, messages = _hazards(workdir, operation, entries, copies, [commit.id for commit in commits])
    for entry in entries:
        if entry.path in copies.paths:
            hazards[entry] = Hazard("secret", printable(entry.path), printable(entry.path))
    if not may_rewrite:
        return [*hazards.values(), *(Hazard("secret", f"the message of {id[:10]}") for id in messages)], ""

    def is_work(entry: Entry) -> bool:
        change = net.get(entry.path)
        if change is None or change.present != entry.content:
            return False
        return hazards[entry].kind != "link" or change.committed != ABSENT

    if lasting := [hazard for entry, hazard in hazards.items() if is_work(entry)]:
        return lasting, ""
    return [], taking_out(commits, hazards, messages) if hazards or messages else ""


def _without_swept_up(workdir: Workdir, found: Survey, operation: Collect, history: str) -> Survey:
    """Takes leftovers and copies out of what the worker committed. The files stay where they are."""
    committed = read_raw_diff(found.extra[0])
    paths = found.ledger.swept_up(committed, operation)
    if not paths:
        return found
    if found.ledger.must_leave_history(paths):
        commits, swept = read_history(*found.extra[2:4]), set(paths)
        unwanted = {Entry(*item) for commit in commits for item in commit.brought.items() if item[0] in swept}
        return survey(workdir, first=taking_out(commits, unwanted, {}), then=history)
    restoring = set_entries([(path, committed[path].committed) for path in paths], found.head)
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
tidy=$(git commit-tree --no-gpg-sign -p {found.head} -m 'Take out files that tools left behind' \\
  "$(cat "$scratch/tree")")
{restoring}git update-ref -m segue HEAD "$tidy" {found.head}
"""
    return survey(workdir, first=first, then=history)


def _choosing_message(operation: Collect) -> str:
    """Lines that set `$message`."""
    texts = (operation.message or "", *operation.other_messages)
    messages = " ".join(quote(text.replace("\0", "").strip() or "Work in progress") for text in texts)
    return f"""set -- {messages}
message=$1 hook=$(hooked_git rev-parse --git-path hooks/commit-msg)
if [ $# -gt 1 ] && [ -x "$hook" ]; then
  for each; do
    printf '%s\\n' "$each" >"$own/segue-message"
    if "$hook" "$own/segue-message" >/dev/null 2>&1 </dev/null; then message=$each; break; fi
  done
fi"""


def _may_commit(found: Survey, left: _Left, operation: Collect) -> bool:
    paths = chosen(left.paths, operation)
    if not _takeable(found, paths) or chosen([hazard.path for hazard in left.hazards], operation):
        return False
    # A stray change that the worker committed and has now undone must not keep the undoing out.
    committed = read_raw_diff(found.extra[0])
    undone = {
        path for path in paths if path in committed and committed[path][0] == found.changes[path].present
    }
    changed = (*chosen(committed, operation), *paths)
    return not any(offends(path, operation) for path in changed if path not in undone)


def _takeable(found: Survey, paths: list[str]) -> list[str]:
    return [path for path in paths if not found.changes[path].present.startswith(OPAQUE)]


def _commit(
    workdir: Workdir, before: Survey, left: _Left, operation: Collect, history: str
) -> tuple[Survey, str | None]:
    taken = _takeable(before, chosen(left.paths, operation))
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
    # What the user had staged stays staged.
    users = set(before.staged) - set(taken) if operation.only is not None else set[str]()
    restaging = set_entries([(path, before.staged[path].present) for path in users], before.head)
    commit = 'commit -q --cleanup=whitespace -m "$message"'
    after = survey(
        workdir,
        first=f"""
find_own
begin_writing
identify
{set_entries(index.items(), before.head)}
{listing(to_read)} | git update-index --add --replace --remove -z --stdin
code=0 said=
if ! git diff-index --cached --quiet --ignore-submodules=none HEAD --; then
{_choosing_message(operation)}
  hooked_git {commit} >"$own/segue-hook-output" 2>&1 || code=$?
  if [ -s "$own/segue-hook-output" ]; then said=$(tail -c {TAIL_BYTES} "$own/segue-hook-output"); fi
  case $code:$said in
    [01]:*) ;;
    # The hooks that judge the work have passed it by now.
    *"aborted by hook"* | *"aborted by the reference-transaction hook"*) git {commit} >&2; code=0 ;;
    *) refuse "$said" ;;
  esac
fi
{restaging}""",
        then=f'{history}printf %s $code; part; printf %s "$said"',
    )
    code, said = after.extra[-2:]
    after = _without_smuggled(workdir, before, after, set(taken), history, restaging)
    links = {link.path for link in left.left_out}
    still = chosen(after.ledger.to_collect(after.changes, operation), operation)
    remaining = [path for path in _takeable(after, still) if printable(path) not in links]
    if code != "0":
        return after, printable(said) or "A commit hook refused the work, and printed nothing."
    if remaining and after.head != before.head:
        return after, printable(said) or "A commit hook changed files, and printed nothing."
    return after, None


def _without_smuggled(
    workdir: Workdir, before: Survey, after: Survey, left: set[str], history: str, restaging: str
) -> Survey:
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
    index = {path: change.committed for path, change in after.staged.items()} | dict(smuggled)
    first = f"find_own\nbegin_writing\nidentify\n{set_entries(index.items(), after.head)}{amend}\n{restaging}"
    return survey(workdir, first=first, then=history)


def _with_markers(workdir: Workdir, paths: tuple[str, ...], uncommitted: list[str]) -> tuple[str, ...]:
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
    return tuple(records(workdir.parts(script)[0]))
