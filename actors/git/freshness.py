"""Whether a workspace is what a fresh checkout of its commit, with set-up, would be.

It is when three things hold. Git shows every file of the commit. What git does not track is as set-up left
it: no entry has been written since the stamp `PREPARED`, and each has the fingerprint that was noted then.
And the work has changed nothing that set-up read. That shows in the files' access times, which are set back
before each set-up command; where the file system keeps none, the paths in the commands stand in.

Any doubt counts as a difference, since that costs only a second set-up.
"""

from collections.abc import Collection
from posixpath import dirname, splitext
from shlex import quote

from ..plan.patterns import matches
from ..policy.dependencies import is_installed, is_manifest
from ..protocol.repository import EXCHANGE, Borrow, CompareWithCommit, Differences, Done
from .leftovers import ABSENT, parents
from .stamps import PREPARED, PREPARING, SET_UP_AT
from .survey import read_raw_diff
from .text import printable, spellings
from .workdir import Workdir, records, revision

_HARMLESS = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".eslintcache"),
    *(".coverage", ".vite", ".vite-temp", ".nyc_output", ".DS_Store"),
)
"""What running the tests leaves, and no later run depends on."""
_NAMED_MAX = 20
_ENTRIES_MAX = 500
_FINGERPRINTS, READ, _LONG_AGO = '"$own/segue-untracked"', '"$own/segue-setup-read"', '"$own/segue-long-ago"'
NO_ACCESS_TIMES = "/"

_OTHERS = "ls-files --others --directory " + " ".join(f"-x {name}" for name in (*_HARMLESS, f"/{EXCHANGE}"))
_PRUNE = (
    f"\\( {' -o '.join(f'-name {name}' for name in _HARMLESS)} -o -path '*/node_modules/.cache' \\) -prune"
)
_WORDS = f"""
untracked() {{
  git {_OTHERS}
  [ ! -f .gitmodules ] || git submodule --quiet foreach --recursive \\
    'git {_OTHERS} | while IFS= read -r name; do printf "%s/%s\\n" "$displaypath" "$name"; done' || :
}}
fingerprints() {{
  untracked | while IFS= read -r name; do
    sum=-
    case $name in */) sum=$(find "./${{name%/}}" {_PRUNE} -o -print 2>&1 | LC_ALL=C sort | cksum) ;; esac
    printf '%s\\t%s\\n' "$sum" "$name"
  done
}}
"""

END_PREPARING = f"""{_WORDS}
if [ -e {PREPARING} ]; then
  fingerprints >{_FINGERPRINTS}
  : >{PREPARED}
  rm -f {PREPARING}
fi
"""

BEFORE_SETUP = f"""
touch -t 200201010000 {_LONG_AGO}
git ls-files -z | xargs -0 touch -a -c -h -t 200101010000 -- .git 2>/dev/null || :
"""
ONLY_READ = f"""xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -anewer "$0" 2>/dev/null || :' {_LONG_AGO}"""
"""A filter on paths. It does not itself read a folder."""


def listing_reads(file: str) -> str:
    """The worktree's `.git` file is read here, to see whether reading shows at all."""
    return f"""
find_own
make_scratch
find . \\( -name node_modules -o -name .venv \\) -prune \\
  -o ! -type d -anewer {_LONG_AGO} -print >"$scratch/read" || :
grep -qx './.git' "$scratch/read" || echo {NO_ACCESS_TIMES} >>{file}
git ls-files | awk 'NR == FNR {{ read[$0]; next }} ("./" $0) in read' "$scratch/read" - >>{file}
git update-index -q --refresh >/dev/null 2>&1 || :
"""


AFTER_SETUP = listing_reads(READ)


def compare(workdir: Workdir, operation: CompareWithCommit) -> Differences:
    # A package manager's store links the same file into other workspaces, which changes its inode's time.
    newer = f"\\( -newer {PREPARED} -o -cnewer {PREPARED} -links 1 \\)"
    sparse, then, now, written, modified, work, read, tracked = workdir.parts(f"""{_WORDS}
find_own
git config --bool core.sparseCheckout || :; part
cat {_FINGERPRINTS} 2>/dev/null || :; part
fingerprints; part
written() {{
  while IFS= read -r name; do
    if [ -e {PREPARED} ] && {{ [ -e "./$name" ] || [ -L "./$name" ]; }}; then
      find "./${{name%/}}" {_PRUNE} -o ! -type d {newer} -print | head -n {_NAMED_MAX}
    else printf './%s\\n' "$name"; fi
  done
}}
untracked | head -n {_ENTRIES_MAX} | written; part
git -c core.fileMode=true diff --name-only --ignore-submodules HEAD -- | written; part
# In a workspace that is passed on, set-up is older than the earlier tasks' work too.
since={revision(operation.start)}
if [ -s {SET_UP_AT} ] && git cat-file -e "$(cat {SET_UP_AT})"; then read -r since <{SET_UP_AT}; fi
git diff-tree -r -z --no-renames "$since" {revision(operation.commit)} --; part
cat {READ} 2>/dev/null || echo {NO_ACCESS_TIMES}; part
git ls-files -z""")
    before, after = _by_name(then), _by_name(now)
    files = [line.removeprefix("./") for line in (written + modified).splitlines()]
    touched = {name for path in files for name in (path, *parents(path))}
    changed = [name for name in after if name in touched or before.get(name) != after[name]]
    gone = [name for name in before if name not in after]
    manifests = [path for path in records(tracked) if is_manifest(path)]
    installed = [name for name in after if is_installed(name, manifests)]
    in_installed = {path for path in files if not {path, *parents(path)}.isdisjoint(installed)}
    extra = [
        *(path for path in files if path not in in_installed),
        *(name for name in changed if name not in touched or (name in installed and name not in before)),
        *(path for path in files if path in in_installed and not set(parents(path)).isdisjoint(before)),
        *(list(after)[_ENTRIES_MAX:]),
    ]
    is_new = {path: change.committed == ABSENT for path, change in read_raw_diff(work).items()}
    folders = {dirname(name.rstrip("/")) for name in installed}
    return Differences(
        sparse=sparse.strip() == "true",
        extra=_bounded(extra, _NAMED_MAX),
        gone=_bounded(gone, _NAMED_MAX),
        setup_inputs=_bounded(_inputs(is_new, set(read.splitlines()), operation), _NAMED_MAX),
        installed=_bounded(installed, _ENTRIES_MAX),
        set_up=_bounded([name for name in after if name in before and name not in changed], _ENTRIES_MAX),
        manifests=_bounded([path for path in manifests if dirname(path) in ("", *folders)], _ENTRIES_MAX),
    )


def _by_name(fingerprints: str) -> dict[str, str]:
    return {name: sum for sum, _, name in (line.partition("\t") for line in fingerprints.splitlines())}


def _bounded(paths: list[str], count_max: int) -> tuple[str, ...]:
    return tuple(map(printable, list(dict.fromkeys(paths))[:count_max]))


def _inputs(is_new: dict[str, bool], read: Collection[str], operation: CompareWithCommit) -> list[str]:
    """Those of the work's paths that another set-up would read. A new file goes by its neighbours."""
    if not (setup := operation.setup):
        return []
    folders = {dirname(path) + "/" for path in read}
    kinds_at_root = {splitext(path)[1] for path in read if "/" not in path}
    words = {
        word.strip("'\"").removeprefix("./").rstrip("/") for command in setup for word in command.split()
    }

    def is_input(path: str) -> bool:
        if path in read or is_manifest(path) or matches(printable(path), operation.inputs):
            return True
        if NO_ACCESS_TIMES in read:
            return any(name.rstrip("/") in words for name in (path, *parents(path)))
        beside = not folders.isdisjoint(parents(path)) if "/" in path else splitext(path)[1] in kinds_at_root
        return is_new[path] and (beside or path in words)

    return list(filter(is_input, is_new))


def borrow(workdir: Workdir, operation: Borrow) -> Done:
    """A copy appears whole, by a rename, so one that was cut short is made again."""
    names = " ".join(quote(name.rstrip("/")) for path in operation.paths for name in spellings(path))
    workdir.run(f"""
source={quote(operation.source)} new={EXCHANGE}/.borrowed
set -- {names}
for name; do
  if [ -e "./$name" ] || [ -L "./$name" ]; then continue; fi
  [ -e "$source/$name" ] || [ -L "$source/$name" ] || continue
  rm -rf "$new"
  mkdir -p {EXCHANGE} "./$(dirname "./$name")"
  cp -RPp "$source/$name" "$new"
  mv "$new" "./$name"
done
""")
    return Done()
