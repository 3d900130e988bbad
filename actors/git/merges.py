"""Merges commits without a checkout."""

from shlex import quote

from ..plan.patterns import matches
from ..protocol.repository import Merge, Merged
from .survey import read_raw_diff, set_entries
from .text import printable
from .workdir import Workdir, records, revision

_MERGING = """
merging_git() { git -c merge.renames=true -c merge.directoryRenames=false -c merge.conflictStyle=merge "$@"; }
# Both print the merged tree and the conflicted paths, and exit 1 on a conflict.
merge_in_memory() { merging_git merge-tree --write-tree -z --name-only --no-messages "$ours" "$theirs"; }
merge_before_2_38() (
  GIT_DIR=$(git rev-parse --absolute-git-dir) && mkdir -p "$scratch/tree" && cd "$scratch/tree" || exit 2
  export GIT_DIR GIT_WORK_TREE="$scratch/tree" GIT_INDEX_FILE="$scratch/index" GIT_LFS_SKIP_SMUDGE=1
  git -c core.sparseCheckout=false read-tree --reset -u "$ours" || exit 2
  code=0
  merging_git merge-recursive $(git merge-base --all "$ours" "$theirs") -- "$ours" "$theirs" >&2 || code=$?
  [ $code -le 1 ] && git diff-files -z --name-only --diff-filter=U >"$scratch/paths" || exit 2
  if [ $code = 1 ]; then git add --all --force || exit 2; fi
  tree=$(git write-tree) || exit 2
  printf '%s\\000' "$tree"
  cat "$scratch/paths"
  exit $code
)
# Dated by its parents, so that the same merge is the same commit.
join() {
  date=$(git rev-list --timestamp --no-walk -1 "$ours" "$theirs")
  export GIT_AUTHOR_DATE="@${date%% *} +0000" GIT_COMMITTER_DATE="@${date%% *} +0000"
  git commit-tree --no-gpg-sign -p "$ours" -p "$theirs" -m "$message" "$1"
}
"""


def merge(workdir: Workdir, operation: Merge) -> Merged:
    words = f"{_MERGING}message={quote(operation.message)}\n"
    names = " ".join(revision(f"{name}^{{commit}}") for name in (operation.base, *operation.commits))
    ours, *conflict = workdir.parts(f"""{words}
commits=$(git rev-parse {names} --)
set -- ${{commits%--}}
ours=$1 index=-1
shift
for theirs in {" ".join(map(revision, operation.holds))}; do
  if git cat-file -e "$theirs" 2>/dev/null && ! git merge-base --is-ancestor "$theirs" "$ours"; then
    identify
    ours=$(join "$ours^{{tree}}")
  fi
done
for theirs; do
  index=$((index + 1))
  fork=$(git merge-base "$ours" "$theirs") || refuse "$ours and $theirs have no history in common."
  if [ "$fork" = "$theirs" ]; then continue; fi
  if [ "$fork" = "$ours" ]; then ours=$theirs; continue; fi
  [ "$scratch" ] || {{ make_scratch; identify; }}
  code=0
  merge_in_memory >"$scratch/result" 2>/dev/null || code=$?
  if [ $code -gt 1 ] || [ ! -s "$scratch/result" ]; then
    code=0
    merge_before_2_38 >"$scratch/result" || code=$?
  fi
  [ $code -le 1 ] || exit $code
  if [ $code = 1 ]; then
    printf %s "$ours"; part; printf %s "$theirs"; part; printf %s $index; part; cat "$scratch/result"
    exit
  fi
  ours=$(join "$(tr -d '\\000' <"$scratch/result")")
done
printf %s "$ours"
""")
    if not conflict:
        return Merged(ours)
    theirs, index, result = conflict
    tree, *listed = records(result)
    paths = sorted(set(listed))
    script = f"{words}ours={ours} theirs={theirs} tree={tree}\nidentify\n"
    if kept := [path for path in paths if matches(printable(path), operation.keep_ours)]:
        differences = read_raw_diff(workdir.parts(f"git diff-tree -r -z --no-renames {ours} {tree}")[0])
        entries = [(path, differences[path].committed) for path in kept if path in differences]
        script += f"""make_scratch
export GIT_INDEX_FILE="$scratch/index"
git read-tree $tree
{set_entries(entries, ours)}tree=$(git write-tree)
"""
    commit = workdir.parts(script + "join $tree")[0].strip()
    return Merged(commit, tuple(map(printable, paths)), operation.commits[int(index)])
