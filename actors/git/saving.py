"""Gives refs to what nothing else would hold: stray commits, and files that are about to be put back.

A ref's name says what it holds and ends in a digest of that, so saving again changes nothing.
"""

from collections.abc import Iterable
from shlex import quote

from ..protocol.repository import Saved
from .leftovers import ABSENT
from .survey import OPAQUE, Survey
from .text import printable
from .workdir import Workdir, listing, records

_PATHS_MAX = 50
_NEW_FILE_BLOCKS_MAX = 2048
"""Of 512 bytes."""

# A worktree's reflog goes with it, but a branch's stays. What a rebase picked on its way is not work.
FIND_STRAYS = r"""
find_strays() {
  made=$(git rev-parse HEAD; git for-each-ref --format='%(objectname)' refs/worktree
    git log -g --no-show-signature --format='%H %gs' HEAD -- 2>/dev/null |
      awk '$2 ~ /^(commit|merge|cherry-pick|revert|am|pull)/ { print $1 }')
  loose=$(git rev-list $made --not --branches --tags --remotes --glob=refs/segue --)
  [ "$loose" ] || return 0
  git log -g --no-show-signature --format=%H --branches -- >"$scratch/logged"
  loose=$(printf '%s\n' "$made" | grep -Fx "$loose" | grep -Fxv -f "$scratch/logged") || return 0
  git merge-base --independent $loose
}
"""


def storing(paths: list[str]) -> str:
    """Lines that put the files' content in the repository, and print their entries."""
    if not paths:
        return ""
    return f"""make_scratch
(
export GIT_INDEX_FILE="$scratch/stored"
{listing(paths)} | git update-index --add --replace --remove -z --stdin
git ls-files -z --stage
)
"""


def saving_files(ref: str, message: str, paths: Iterable[str], more: str = "") -> str:
    """Lines, after `make_scratch`, that save HEAD with these files as they are now, unless `ref` exists."""
    return f"""git show-ref -q --verify {quote(ref)} || (
identify
export GIT_INDEX_FILE="$scratch/saved"
git read-tree HEAD
{listing(paths)} | git update-index --add --replace --remove -z --stdin
{more}
git update-ref {quote(ref)} "$(git commit-tree --no-gpg-sign -p HEAD -m {quote(message)} "$(git write-tree)")"
)
"""


def saving_users_changes(ref: str, found: Survey) -> str:
    """Large untracked files are left out: they are seldom source, and would weigh on the repository."""
    readable = {
        path: change for path, change in found.changes.items() if not change.present.startswith(OPAQUE)
    }
    tracked = [path for path, change in readable.items() if change.committed != ABSENT]
    new = listing(f"./{path}" for path, change in readable.items() if change.committed == ABSENT)
    small = f'[ $# = 0 ] || find "$@" -prune -size -{_NEW_FILE_BLOCKS_MAX} -print0'
    adding = f"{new} | xargs -0 sh -c {quote(small)} sh | git update-index --add --replace -z --stdin"
    return "make_scratch\n" + saving_files(ref, "Uncommitted changes before the task", tracked, adding)


def stray_ref(save_under: str, commit: str) -> str:
    """The ref that `saving_strays` gives it."""
    return f"{save_under}/stray-{commit[:10]}"


def saving_strays(save_under: str) -> str:
    """Lines, after `make_scratch`."""
    return f"""{FIND_STRAYS}
for stray in $(find_strays); do git update-ref {quote(save_under)}/stray-"$(printf %.10s $stray)" $stray; done
"""


def listing_saved(save_under: str) -> str:
    """Lines that print a part for `read_saved`."""
    patterns = " ".join(quote(f"{save_under}/{kind}-*") for kind in ("stray", "reverted"))
    return f"git for-each-ref --format='%(refname) %(objectname)' {patterns}; part\n"


def read_saved(workdir: Workdir, listed: str) -> tuple[Saved, ...]:
    refs = [line.split() for line in listed.splitlines()]
    script = "".join(f"git diff-tree -r -z --root --name-only --no-commit-id {id}; part\n" for _, id in refs)
    return tuple(
        Saved(
            "stray" if ref.rpartition("/")[2].startswith("stray-") else "reverted",
            ref,
            commit,
            tuple(map(printable, records(paths)[:_PATHS_MAX])),
        )
        for (ref, commit), paths in zip(refs, workdir.parts(script) if refs else (), strict=False)
    )
