"""Finds what would be lost with a worktree, beside uncommitted work, and moves it to safety.

A name proves nothing: a source file may lie in a folder that `build/` ignores. So time decides. What was
here when the first agent came is set-up's, and what checks wrote into an output folder is theirs. Every other
file that git does not track is somebody's. The time is the inode's, which `mv` and `cp -p` do not carry over.
"""

import re
from shlex import quote

from ..protocol.repository import EXCHANGE, Salvage, Salvaged, Saved
from .leftovers import CACHES, OUTPUT_FOLDERS, parents
from .saving import FIND_STRAYS, listing_saved, read_saved, saving_strays, stray_ref
from .stamps import COLLECTED, COMMAND_ENDED, PREPARED
from .text import printable
from .workdir import Workdir, listing, records

_INSTALLED = " -o ".join(f"-name {quote(name)}" for name in (*CACHES, "node_modules", "*.egg-info"))
_WALK = f"find . \\( {_INSTALLED} \\) -prune -o -name .git -prune"
_SIGNS_OF_A_CACHE = ("CACHEDIR.TAG", "pyvenv.cfg")
_SEGUES_OWN = re.compile(
    rf"{re.escape(EXCHANGE)}/(\.gitignore|[^/]*/(task\.md|findings\.md|items[^/]*\.txt|note-\d+(-findings)?\.md"
    r"|inputs/.*))|.*\.py[co]"
)

# A commit is the repository's own if it was made there. Others were cloned, or fetched by their id.
_HAS_OWN_COMMITS = r"""
has_own_commits() (
  cd "$1" && git rev-parse -q --verify HEAD >/dev/null || exit 1
  made=$(git for-each-ref --format='%(objectname)' refs/heads refs/stash
    git log -g --all --no-show-signature --format='%H %gs' |
      awk '$2 !~ /^(clone|checkout|fetch|branch|reset|pull)/ && NF > 1 { print $1 }')
  [ "$made" ] && [ "$(git rev-list -n 1 $made --not --remotes --)" ]
) 2>/dev/null
"""


def salvage(workdir: Workdir, operation: Salvage) -> Salvaged:
    files = "-o \\( -type f -o -type l \\)"
    inner, signs, tracked, written, checks, strays = workdir.parts(f"""{FIND_STRAYS}
find_own
make_scratch
{_WALK} -print0; part
{_WALK} -o \\( {" -o ".join(f"-name {name}" for name in _SIGNS_OF_A_CACHE)} \\) -print0; part
git ls-files -z --recurse-submodules; part
if [ -e {PREPARED} ]; then {_WALK} {files} -cnewer {PREPARED} -print0; else {_WALK} {files} -print0; fi; part
if [ -e {COLLECTED} ] && [ -s {COMMAND_ENDED} ]; then
  {_WALK} {files} -cnewer {COLLECTED} ! -cnewer {COMMAND_ENDED} -print0
fi; part
find_strays""")
    outputs = {path for path in _paths(checks) if not set(path.split("/")[:-1]).isdisjoint(OUTPUT_FOLDERS)}
    caches = {path.rpartition("/")[0] + "/" for path in _paths(signs)}
    untracked = sorted(set(_paths(written)) - set(records(tracked)) - outputs)
    own = [path for path in untracked if caches.isdisjoint(parents(path)) and not _SEGUES_OWN.fullmatch(path)]
    repositories = _with_own_commits(
        workdir, [path.removesuffix("/.git") for path in _paths(inner) if "/" in path]
    )
    if repositories or operation.folder is None:
        commits = tuple(Saved("stray", stray_ref(operation.save_under, id), id) for id in strays.split())
        return Salvaged(tuple(map(printable, repositories)), tuple(map(printable, own)), commits)
    (listed, _) = workdir.parts(
        "make_scratch\n"
        + saving_strays(operation.save_under)
        + _moving(own, operation.folder)
        + listing_saved(operation.save_under)
    )
    commits = tuple(saved for saved in read_saved(workdir, listed) if saved.commit in strays.split())
    return Salvaged((), tuple(map(printable, own)), commits)


def _paths(found: str) -> list[str]:
    return [path.removeprefix("./") for path in records(found)]


def _with_own_commits(workdir: Workdir, folders: list[str]) -> list[str]:
    """Also the submodules that are no longer checked out, whose repositories go with the worktree's."""
    tests = "".join(
        f"if has_own_commits {quote(f'./{each}')}; then {listing([each])}; fi\n" for each in folders
    )
    found = records(workdir.parts(_HAS_OWN_COMMITS + tests)[0]) if folders else []
    return (
        found
        or workdir.parts(f"""{_HAS_OWN_COMMITS}
find_own
[ -d "$own/modules" ] || exit 0
find "$own/modules" -type d -name objects -prune | while IFS= read -r objects; do
  export GIT_DIR="${{objects%/*}}" GIT_WORK_TREE="$PWD"
  if has_own_commits .; then printf '%s\\n' "$GIT_DIR"; fi
done""")[0].splitlines()
    )


def _moving(paths: list[str], folder: str) -> str:
    """A file that an earlier `clean` saved there is kept too, under a longer name."""
    if not paths:
        return ""
    return f"""to={quote(folder)}
(umask 077; mkdir -p "$to")
{listing(paths)} | xargs -0 sh -ec '
for path; do
  case $path in */*) [ -d "$0/${{path%/*}}" ] || mkdir -p "$0/${{path%/*}}" ;; esac
  if [ -e "$0/$path" ] || [ -L "$0/$path" ]; then mv "$0/$path" "$0/$path.earlier.$$"; fi
  mv "./$path" "$0/$path"
done' "$to"
"""
