"""What all worktrees share, and the user's checkouts: notes how they stand, and later finds what has changed.

The note lies in the workspace's git directory, not in the trace: it can be large, and a config holds secrets.
`shared_changes.py` decides which changes are worth a warning.
"""

import json
from shlex import quote

import msgspec

from ..protocol.repository import EXCHANGE, Audit, Audited, Done, NoteSharedState, SharedChange
from .hazards import USERS_CHECKOUTS
from .leftovers import CACHES
from .saving import listing_saved, read_saved, saving_strays
from .shared_changes import (
    CheckoutState,
    Findings,
    Move,
    SharedState,
    changes_between,
    checkout_ref,
    is_watched,
    lost_ref,
)
from .survey import read_raw_diff
from .text import encode, printable, short_name
from .workdir import Workdir, records

_REFLOG_ENTRIES_MAX = 200
_NAMES_MAX = 2000
_REFLOG = f"log -g -n {_REFLOG_ENTRIES_MAX} --no-show-signature --date=unix --format='%H %gd %gs'"

_SHARED = """
find_own
find_common
make_scratch
printf %s "$common"; part
git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags |
  grep -v ' refs/heads/segue/' || :; part
git log -g --no-show-signature --format='%H %gs' refs/stash -- 2>/dev/null || :; part
git config --local --list -z; part
git config --global --list -z 2>/dev/null || :; part
for file in "$common"/hooks/* "$common/info/exclude" "$common/info/attributes"; do
  case $file in *.sample) continue ;; esac
  [ -f "$file" ] || continue
  [ -x "$file" ] && mode=+x || mode=-x
  printf '%s\\000' "$file" "$(git hash-object -w --no-filters "$file") $mode"
done; part
"""
_OTHERS = f"ls-files -z --others --exclude-standard -x /{EXCHANGE} " + " ".join(
    f"-x {name}" for name in CACHES
)
# Through a copy of the index, so that nothing of the user's is written. `core.bare` may have been set.
_CHECKOUT = f"""
export GIT_WORK_TREE="$PWD"
git rev-parse HEAD; part
cp -p "$(git rev-parse --git-path index)" "$scratch/checkout"
export GIT_INDEX_FILE="$scratch/checkout"
git add -u >/dev/null 2>&1 || :
git write-tree; part
git diff-index --cached -z --no-renames --ignore-submodules HEAD --; part
git {_OTHERS}; part
git {_OTHERS} --ignored --directory; part
"""
_CHECKOUT_PARTS = 5


def note(workdir: Workdir, operation: NoteSharedState) -> Done:
    state, _ = _read(workdir, operation.checkouts)
    file = _file(operation.name)
    # The `json` module can escape names that are not UTF-8.
    text = json.dumps(msgspec.to_builtins(state))
    workdir.run(f"find_own\numask 077\ncat >{file}.new\nmv -f {file}.new {file}", encode(text))
    return Done()


def audit(workdir: Workdir, operation: Audit) -> Audited:
    strays = "" if operation.users else saving_strays(operation.save_under)
    file = _file(operation.name)
    listed, noted = workdir.parts(f"""find_own
make_scratch
{strays}{listing_saved(operation.save_under)}if [ -s {file} ]; then cat {file}; fi""")
    saved = read_saved(workdir, listed)
    if not noted:
        return Audited(saved)
    raw = json.loads(noted)
    before = SharedState(**raw | {"checkouts": [CheckoutState(**each) for each in raw["checkouts"]]})
    after, branch = _read(workdir, tuple(each.path for each in before.checkouts))
    findings = _findings(workdir, operation, before, after, branch)
    changes = changes_between(before, after, findings, operation)
    _keep_what_restores(workdir, operation, before, after, changes)
    return Audited(
        saved, tuple(SharedChange(c.kind, printable(c.text), tuple(map(printable, c.paths))) for c in changes)
    )


def _file(name: str) -> str:
    return f'"$own/segue-shared-{short_name(name)}"'


def _read(workdir: Workdir, checkouts: tuple[str, ...]) -> tuple[SharedState, str]:
    """With the branch that is checked out here."""
    script = _SHARED + "git symbolic-ref -q --short HEAD || :; part\n"
    for path in checkouts:
        # One that git cannot read gives empty parts, and is passed over.
        script += f"""set +e
(set -e; cd {quote(path)}{_CHECKOUT}) >"$scratch/parts" 2>/dev/null
if [ $? = 0 ]; then cat "$scratch/parts"; else {"part; " * _CHECKOUT_PARTS}fi
"""
    common, refs, stash, local, everywhere, hooks, branch, *rest = workdir.parts(script)
    files = records(hooks)
    state = SharedState(
        common,
        {name: id for id, name in (line.split(" ", 1) for line in refs.split("\n") if line)},
        {id: subject for id, _, subject in (line.partition(" ") for line in stash.splitlines())},
        {"local": _config(local), "global": _config(everywhere)},
        dict(zip(files[::2], files[1::2], strict=True)),
    )
    for index, path in enumerate(checkouts):
        head, tree, dirty, untracked, ignored = rest[index * _CHECKOUT_PARTS :][:_CHECKOUT_PARTS]
        others = [*records(untracked), *filter(is_watched, records(ignored))]
        # segue's own folder may lie in the checkout.
        ours = workdir.path.removeprefix(f"{path}/").partition("/")[0]
        if head:
            state.checkouts.append(
                CheckoutState(
                    path,
                    head.strip(),
                    tree.strip(),
                    {name: change.present for name, change in read_raw_diff(dirty).items()},
                    [name for name in others if name.partition("/")[0] != ours],
                )
            )
    return state, branch.strip()


def _config(listed: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for key, found, value in (record.partition("\n") for record in records(listed)):
        values.setdefault(key, []).append(value if found else "true")
    return values


def _findings(
    workdir: Workdir, operation: Audit, before: SharedState, after: SharedState, branch: str
) -> Findings:
    """Asks git only about what has changed."""
    findings = Findings(branch)
    changed = [ref for ref, old in before.refs.items() if after.refs.get(ref) != old]
    if changed:
        skipping = "" if operation.users else '[ "$home" != "$PWD" ] || continue'
        users, own = workdir.parts(f"""{USERS_CHECKOUTS}
users_checkouts | while IFS= read -r home; do
  {skipping}
  git -C "$home" {_REFLOG} HEAD -- 2>/dev/null || :
done; part
git {_REFLOG} HEAD -- 2>/dev/null || :""")
        findings.users_moves = _moves(users)
        made = () if operation.users else _moves(own)
        findings.made_here = {move.commit for move in made if move.subject.startswith("commit")}
    for ref in (ref for ref in changed[:_NAMES_MAX] if ref in after.refs):
        old, new = before.refs[ref], after.refs[ref]
        logged, gained, lost = workdir.parts(f"""
git {_REFLOG} {quote(ref)} -- 2>/dev/null || :; part
git rev-list -n {_NAMES_MAX} {new} --not {old} -- 2>/dev/null || :; part
git rev-list -n 1 {old} --not {new} -- 2>/dev/null || :""")
        findings.moves[ref], findings.gained[ref] = _moves(logged), set(gained.split())
        findings.rewound |= {ref} if lost else set()
    gone = {before.refs[ref] for ref in changed if ref not in after.refs}
    for ref in (ref for ref, id in after.refs.items() if id in gone and ref not in before.refs):
        findings.moves[ref] = _moves(workdir.parts(f"git {_REFLOG} {quote(ref)} -- 2>/dev/null || :")[0])
    for id in before.stash.keys() - after.stash.keys():
        findings.stashed[id] = _names(
            workdir, f"{_between(f'{id}^', id)}\ngit ls-tree -r -z --name-only {id}^3"
        )
    for was, now in (
        (was, now) for was in before.checkouts for now in after.checkouts if was.path == now.path
    ):
        if was.head != now.head:
            findings.committed[was.path] = _names(workdir, _between(was.head, now.head))
        if kept := sorted(set(was.others) & set(now.others))[:_NAMES_MAX]:
            names = " ".join(quote(f"./{name.rstrip('/')}") for name in kept)
            newer = f"find {names} -maxdepth 2 -newer {_file(operation.name)} -print0"
            written = _names(workdir, f"find_own\ncd {quote(was.path)}\n{newer}")
            findings.written[was.path] = {name.removeprefix("./") for name in written}
    return findings


def _between(old: str, new: str) -> str:
    return f"git diff-tree -r -z --no-renames --name-only {old} {new}"


def _names(workdir: Workdir, script: str) -> set[str]:
    return set(records(workdir.parts(f"{{\n{script}\n}} 2>/dev/null || :")[0]))


def _moves(reflog: str) -> list[Move]:
    rows = (f"{line}  ".split(" ", 2) for line in reflog.splitlines())
    return [Move(commit, selector.rpartition("@")[2], subject.strip()) for commit, selector, subject in rows]


def _keep_what_restores(
    workdir: Workdir, operation: Audit, before: SharedState, after: SharedState, changes: list[SharedChange]
) -> None:
    """Git's housekeeping would delete what the commands in the warnings need, and what they take away."""
    said = "\n".join(change.text for change in changes)
    script = "".join(
        f"git update-ref {quote(lost_ref(operation, id))} {id} || :\n"
        for id in {*before.refs.values(), *before.stash, *after.refs.values()}
        if said and id[:12] in said
    )
    for was in before.checkouts:
        if (ref := checkout_ref(operation, was.path)) in said:
            commit = f"git commit-tree --no-gpg-sign -p {was.head} -m 'The checkout as it stood' {was.tree}"
            script += f'identify\ngit update-ref {quote(ref)} "$({commit})" "" 2>/dev/null || :\n'
    if script:
        workdir.run(script)
