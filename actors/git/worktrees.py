"""Adds and removes worktrees.

A worktree is registered first and filled afterwards. Its index comes last, once its files are on the disk,
so one without an index was cut short. Nothing here runs `git worktree prune`, which would also forget
the user's worktrees on a disk that is not mounted.
"""

from shlex import quote

from ..protocol.repository import Checkout, Done, RemoveCheckout
from .shell import GitError
from .stamps import SET_UP_AT
from .workdir import REMOVE_TREE, Workdir, revision

_REMOVING = f"{REMOVE_TREE}was_set_up() {{ own=$entry; [ -e {SET_UP_AT} ]; }}"
_WORDS = """
find_common
if [ -d "${path%/*}/" ]; then path=$(cd -P "${path%/*}/" && pwd -P)/${path##*/}; fi
# Sets $entry, the folder in which git has $path on record.
find_entry() {
  entry=
  for file in "$common"/worktrees/*/gitdir; do
    [ -f "$file" ] && { IFS= read -r points <"$file" || :; } 2>/dev/null || continue
    case $points in /*) ;; *) if [ "${file%/*}/$points" -ef "$path/.git" ]; then points=$path/.git; fi ;; esac
    if [ "$points" = "$path/.git" ]; then entry=${file%/gitdir}; fi
  done
}
holds_files() { [ -e "$path" ] && [ -n "$(ls -A "$path" | grep -vx "$1")" ]; }
remove() {
  [ ! -d "$path/.git" ] || refuse "$path is a repository, not a worktree that segue made."
  if was_set_up; then remove_large_tree "$path"; else remove_tree "$path"; fi
  [ -z "$entry" ] || rm -rf "$entry"
}
find_entry
"""

# A new worktree inherits the patterns of a sparse one. Without them, git checks out everything.
_MARK_SCRATCH = ': >"$own/segue-scratch"; rm -f "$own/info/sparse-checkout"'


def checkout(workdir: Workdir, operation: Checkout) -> Done:
    if operation.branch is None:
        when_whole = '[ -e "$entry/segue-scratch" ] || refuse "$path is a workspace, not a scratch checkout."'
        verify = f"git rev-parse -q --verify {revision(operation.commit + '^{commit}')}"
        target, mark = f'--detach "$path" {revision(operation.commit)}', _MARK_SCRATCH
    else:
        when_whole = "exit 0"
        verify = f"git rev-parse -q --verify refs/heads/{revision(operation.branch)}"
        target, mark = f'"$path" {revision(operation.branch)}', ""
    missing = quote(f"{operation.branch or operation.commit} is not in the repository {workdir.path}.")
    workdir.run(f"""{_path(operation.path)}{_REMOVING}{_WORDS}
whole=
if [ "$entry" ] && [ -e "$entry/index" ] && [ -f "$path/.git" ]; then whole=1; {when_whole}; fi
{verify} >/dev/null || refuse {missing}
if [ ! "$whole" ] && [ ! -e "${{entry:-/nowhere}}/segue-scratch" ] && holds_files '\\.git'; then
  [ "$entry" ] && [ ! -e "$entry/index" ] ||
    refuse "$path holds files, but is not a worktree of this repository. Move it away."
  # Almost surely half a checkout, but nothing proves that no work is in it.
  mv "$path" "$path.unfinished.$$"
fi
if [ "$entry" ] || [ -e "$path" ]; then remove; fi
patiently git -c worktree.useRelativePaths=false worktree add -q --no-checkout {target} >&2
cd "$path"
find_own
{mark}
export GIT_LFS_SKIP_DOWNLOAD_ERRORS=1
GIT_INDEX_FILE=$own/segue-first-index git read-tree --reset -u HEAD
sync_folders . "$own"
mv "$own/segue-first-index" "$own/index"
""")
    return Done()


def remove_checkout(workdir: Workdir, operation: RemoveCheckout) -> Done:
    workdir.run(f"""{_path(operation.path)}{_REMOVING}{_WORDS}
if [ ! "$entry" ] && holds_files ''; then
  grep -qF "gitdir: $common/worktrees/" "$path/.git" 2>/dev/null ||
    refuse "$path is not a worktree of this repository, so segue will not remove it."
fi
remove
""")
    return Done()


def _path(path: str) -> str:
    if not path.startswith("/") or path.rstrip("/").rpartition("/")[2] in ("", ".", "..") or "\n" in path:
        raise GitError(f"{path!r} cannot be the path of a worktree.")
    return f"path={quote(path.rstrip('/'))}"
