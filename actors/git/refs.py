"""Reads and moves branches, here and on a remote."""

import re
from collections.abc import Callable
from shlex import quote
from typing import cast

from ..protocol.repository import (
    AwaitTips,
    BranchState,
    Done,
    Fetch,
    FetchBranch,
    Fetched,
    Head,
    InspectBranch,
    MoveBranch,
    Push,
    Relation,
    Resolve,
    Tips,
)
from .shell import GitError
from .text import decode, printable
from .workdir import GIT_TIMEOUT_MS, Workdir, revision

_POLL_MS = 250
_NETWORK_ERROR = re.compile(
    "Could not resolve host|Connection (refused|timed out|reset|closed)|Network is unreachable"
    "|No route to host|Failed to connect|Operation timed out|early EOF|returned error: 5",
    re.IGNORECASE,
)
NO_SSH_PROMPTS = """
[ "$GIT_SSH$GIT_SSH_COMMAND$(git config core.sshCommand)" ] || export GIT_SSH_COMMAND='ssh -o BatchMode=yes'
"""
_FETCHING = """
# A fetch that was killed can leave a commit without its files.
whole() { git rev-list --quiet --objects "$1^{commit}" --not --branches -- 2>/dev/null; }
fetch() {
  case $(git fetch -h 2>&1) in *write-fetch-head*) quietly=--no-write-fetch-head ;; *) quietly= ;; esac
  patiently git fetch -q $quietly --no-tags --no-prune --no-recurse-submodules --refmap= "$@"
}
"""
_USE_OF_REF = """
use_of_ref() {
  checkouts=$(patiently git worktree list --porcelain) || return
  case "$checkouts
" in *"
branch $ref
"*) echo "checked out"; return ;; esac
  find_common
  for file in "$common"/rebase-*/head-name "$common"/worktrees/*/rebase-*/head-name; do
    if [ -f "$file" ] && [ "$(cat "$file")" = "$ref" ]; then echo "being rebased"; return; fi
  done
}
"""


def resolve(workdir: Workdir, operation: Resolve) -> Head:
    unknown = quote(f"{operation.ref} names no commit in {workdir.path}.")
    commit, branch = workdir.parts(f"""
git rev-parse -q --verify {revision(operation.ref + "^{commit}")} || refuse {unknown}
part
git symbolic-ref -q HEAD || :
""")
    return Head(commit.strip(), printable(branch.strip().removeprefix("refs/heads/")) or None)


def move_branch(workdir: Workdir, operation: MoveBranch) -> Done:
    expect = revision(operation.expect) if operation.expect else ""
    save = revision(operation.save_as) if operation.save_as and expect else ""
    workdir.run(f"""{_USE_OF_REF}
name={revision(operation.branch)} to={revision(operation.to)} expect={expect} save={save}
ref=refs/heads/$name
move() {{
  git "$@" update-ref --no-deref -m segue "$ref" "$to" "$expect" || return
  # git syncs a reftable before it writes its last bytes, and without those no ref can be read.
  [ ! -d .git/reftable ] || sync_folders .git
}}
if [ -z "$expect" ] && move -c core.filesRefLockTimeout=0 2>/dev/null; then exit 0; fi
now=$(git rev-parse -q --verify "$ref") || now=
[ "$now" != "$to" ] || exit 0
[ "$now" = "$expect" ] || refuse "The branch $name is at ${{now:-no commit}}, not at ${{expect:-no commit}}."
use=$(use_of_ref)
[ -z "$use" ] || refuse "The branch $name is $use, so segue will not move it."
if [ "$save" ] && [ "$(git rev-parse -q --verify "refs/heads/$save")" != "$now" ]; then
  git update-ref --no-deref -m segue "refs/heads/$save" "$now" ""
fi
# Git has waited for the lock much longer than any living process holds it.
move 2>/dev/null || {{
  git check-ref-format "$ref" || refuse "$name cannot be the name of a branch."
  find_common
  rm -f "$common/$ref.lock" 2>/dev/null || :
  clear_table_lock "$common"
  move
}}
""")
    return Done()


def inspect_branch(workdir: Workdir, operation: InspectBranch) -> BranchState:
    tip, relation, use = workdir.parts(f"""{_USE_OF_REF}
ref=refs/heads/{revision(operation.branch)} commit={revision(operation.commit)}
use=$(use_of_ref)
tip=$(git rev-parse -q --verify "$ref") || tip=
if ! git cat-file -e "$commit^{{commit}}" 2>/dev/null; then relation=lost
elif [ -z "$tip" ]; then relation=apart
elif [ "$tip" = "$commit" ]; then relation=same
elif git merge-base --is-ancestor "$commit" "$tip"; then relation=ahead
elif git merge-base --is-ancestor "$tip" "$commit"; then relation=behind
else relation=apart; fi
printf %s "$tip"; part; printf %s $relation; part; printf %s "$use"
""")
    return BranchState(tip or None, cast("Relation", relation), bool(use))


def await_tips(workdir: Workdir, operation: AwaitTips, unwanted: Callable[[], bool]) -> Tips:
    if not operation.known:
        return Tips({})
    refs = " ".join(revision(f"refs/heads/{branch}") for branch in operation.known)
    known = "\n".join(tip or f"refs/heads/{branch} missing" for branch, tip in operation.known.items())
    script = f"""
left={operation.wait_ms}
while :; do
  tips=$(printf '%s\\n' {refs} | git cat-file --batch-check='%(objectname)')
  [ "$tips" = {quote(known)} ] && [ $left -gt 0 ] || break
  if sleep {min(_POLL_MS, operation.wait_ms) / 1000} 2>/dev/null; then left=$((left - {_POLL_MS}))
  else sleep 1; left=$((left - 1000)); fi
done
printf %s "$tips"
"""
    lines = decode(
        workdir.run(script, timeout_ms=operation.wait_ms + GIT_TIMEOUT_MS, unwanted=unwanted)
    ).split("\n")
    return Tips(
        {name: "" if " " in line else line for name, line in zip(operation.known, lines, strict=True)}
    )


def push(workdir: Workdir, operation: Push) -> Done:
    remote, commit = revision(operation.remote), revision(operation.commit)
    mirror = quote(f"remote.{operation.remote}.mirror=false")
    git, force = ("git", "+") if operation.force else (f"hooked_git -c {mirror}", "")
    # With hooks off, nothing else would send the LFS content.
    _over_network(
        workdir,
        f"""
find_common
if [ -d "$common/lfs/objects" ] && git lfs version >/dev/null 2>&1; then
  git lfs push {remote} {commit} >&2
fi
{git} push -q --no-follow-tags --no-signed --recurse-submodules=no {remote} \
  {force}{commit}:refs/heads/{revision(operation.branch)} >&2
""",
    )
    return Done()


def fetch_branch(workdir: Workdir, operation: FetchBranch) -> Fetched:
    remote, branch = revision(operation.remote), revision(operation.branch)
    missing = quote(f"The remote {operation.remote} has no branch {operation.branch}.")
    since = revision(operation.since) if operation.since else "$tip"
    script = f"""{_FETCHING}
ref=refs/heads/{branch} commit={revision(operation.commit)}
listed=$(git ls-remote {remote} "$ref")
tip=$(printf '%s\\n' "$listed" | while read -r id name; do [ "$name" != "$ref" ] || echo "$id"; done)
[ "$tip" ] || refuse {missing}
whole "$tip" || fetch {remote} "$ref"
whole "$tip" || refuse "$ref was rewritten while it was fetched."
if [ "$tip" = "$commit" ]; then relation=same
elif git merge-base --is-ancestor "$commit" "$tip"; then relation=ahead
elif git merge-base --is-ancestor "$tip" "$commit"; then relation=behind
else relation=apart; fi
git merge-base --is-ancestor {since} "$tip" && history=kept || history=rewritten
echo "$tip" $relation $history
"""
    tip, relation, history = _over_network(workdir, script).split()
    return Fetched(tip, cast("Relation", relation), history == "rewritten")


def fetch(workdir: Workdir, operation: Fetch) -> Done:
    script = f"{_FETCHING}set --\n"
    for commit, branch in operation.commits.items():
        script += f'whole {revision(commit)} || set -- "$@" refs/heads/{revision(branch)}\n'
    script += f'[ $# -gt 0 ] || exit 0\nfetch {revision(operation.remote)} "$@"\n'
    for commit, branch in operation.commits.items():
        missing = quote(f"The branch {branch} on {operation.remote} does not hold {commit}.")
        script += f"whole {revision(commit)} || refuse {missing}\n"
    _over_network(workdir, script)
    return Done()


def _over_network(workdir: Workdir, script: str) -> str:
    try:
        return decode(workdir.run(NO_SSH_PROMPTS + script))
    except GitError as error:
        if error.failure.kind == "refused" and _NETWORK_ERROR.search(error.failure.detail):
            raise GitError(error.failure.detail, "unreachable") from error
        raise
