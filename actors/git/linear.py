"""Turns a checked merge into a line of commits, one for each task.

Work is merged and checked as merges, which git resolves well. The line is only a view of that. Each of its
commits has the tree of merging one more task, and the last has the checked tree itself. Where such a merge
conflicts, the file is taken as it was checked, so no commit holds markers. Bringing the line onto another
base is the same thing, with the old line's commits in place of the tasks.
"""

from shlex import quote

from ..protocol.repository import Landing, Line, Linearise, Linearised, Merge
from .merges import merge
from .shell import TAIL_BYTES
from .survey import read_raw_diff, set_entries
from .text import printable
from .workdir import Workdir, revision

_OWN_SUBJECTS_MAX = 3

# try_message SUBJECT BODY: leaves the message in a file, as the hook has edited it.
_WORDS = """
make_scratch
identify
hook=$(hooked_git rev-parse --git-path hooks/commit-msg)
try_message() {
  printf '%s\\n\\n%s\\n' "$1" "$2" | git stripspace >"$scratch/message"
  [ ! -x "$hook" ] || "$hook" "$scratch/message" >"$scratch/said" 2>&1 </dev/null
}
"""


def linearise(workdir: Workdir, operation: Linearise) -> Linearised:
    checked, line = revision(operation.checked), operation.line
    workdir.run(f"git update-ref {revision(operation.keep_as)} {checked}")
    if line.onto is None:
        return _land(workdir, operation.checked, line)
    return Linearised(
        (_replay if line.rewrite else _join)(workdir, operation.checked, line.parent, line.onto)
    )


def _land(workdir: Workdir, checked: str, line: Line) -> Linearised:
    trees = _trees(workdir, line.parent, line.holds, [landing.commit for landing in line.landings], checked)
    tip, refused, said = line.parent, list[str](), ""
    for landing, tree in zip(line.landings, trees, strict=True):
        tip, refusal = _commit(workdir, tip, tree, landing)
        if refusal is not None:
            refused.append(landing.subjects[0])
            said = refusal
    return Linearised(tip, tuple(refused), printable(said))


def _trees(
    workdir: Workdir, start: str, holds: tuple[str, ...], commits: list[str], checked: str
) -> list[str]:
    """For each of the commits, one whose tree has the work up to it."""
    trees: list[str] = []
    for commit in commits[:-1]:
        merged = merge(workdir, Merge(start, (commit,), "Merge", holds=holds))
        start = (
            _as_checked(workdir, merged.commit, merged.conflicts, checked)
            if merged.conflicts
            else merged.commit
        )
        trees.append(start)
    return [*trees, checked][: len(commits)]


def _as_checked(workdir: Workdir, marked: str, conflicts: tuple[str, ...], checked: str) -> str:
    differences = read_raw_diff(
        workdir.parts(f"git diff-tree -r -z --no-renames {marked} {revision(checked)}")[0]
    )
    entries = [(path, change.present) for path, change in differences.items() if printable(path) in conflicts]
    return workdir.parts(f"""make_scratch
identify
export GIT_INDEX_FILE="$scratch/index"
git read-tree {marked}
{set_entries(entries, marked)}git commit-tree --no-gpg-sign -p {marked} -m Resolve "$(git write-tree)"
""")[0].strip()


def _same_tree(one: str, other: str) -> str:
    return f'[ "$(git rev-parse {revision(one)}^{{tree}})" = "$(git rev-parse {revision(other)}^{{tree}})" ]'


def _commit(workdir: Workdir, parent: str, tree: str, landing: Landing) -> tuple[str, str | None]:
    """With the hook's words if it refused every message. A task that changes nothing gets no commit."""
    subjects, body = " ".join(quote(each.replace("\0", "")) for each in landing.subjects), landing.body
    own = f"git log --first-parent --no-show-signature --format=%s -{_OWN_SUBJECTS_MAX}"
    commit, refused, said = workdir.parts(f"""
if {_same_tree(parent, tree)}; then printf %s {revision(parent)}; part; part; exit; fi
{_WORDS}
body={quote(body.replace(chr(0), ""))}
# The worker's own commits have passed the hook, so their subjects may show the form that it wants.
# One with an ellipsis was cut short.
printf '%s\\n' {subjects} >"$scratch/subjects"
{own} {revision(landing.start)}..{revision(landing.commit)} | grep -v … >>"$scratch/subjects" || :
choose() {{
  while IFS= read -r subject; do if try_message "$subject" "$1"; then return 0; fi; done <"$scratch/subjects"
  return 1
}}
refused=
choose "$body" || choose '' || {{
  refused=yes hook=
  try_message "$(head -n 1 "$scratch/subjects")" "$body"
}}
git commit-tree --no-gpg-sign -p {revision(parent)} -F "$scratch/message" {revision(tree)}^{{tree}}; part
printf %s "$refused"; part
[ ! "$refused" ] || tail -c {TAIL_BYTES} "$scratch/said"
""")
    return commit.strip(), said if refused else None


def _replay(workdir: Workdir, checked: str, tip: str, onto: str) -> str:
    """Each commit keeps its message and its author."""
    listed, is_ahead = workdir.parts(f"""
git rev-list --reverse --first-parent {revision(onto)}..{revision(tip)}; part
if git merge-base --is-ancestor {revision(onto)} {revision(tip)}; then printf yes; fi""")
    commits = listed.split()
    if is_ahead or not commits:
        return _join(workdir, checked, tip, onto)
    script = f"identify\ntip={revision(onto)}\n"
    for commit, tree in zip(commits, _trees(workdir, onto, (), commits, checked), strict=True):
        script += f"""
show() {{ git log -1 --no-show-signature --format="$1" {commit}; }}
tree=$(git rev-parse {revision(tree)}^{{tree}})
[ "$tree" = "$(git rev-parse "$tip^{{tree}}")" ] ||
  tip=$(show %B | git stripspace | GIT_AUTHOR_NAME=$(show %an) GIT_AUTHOR_EMAIL=$(show %ae) \\
    GIT_AUTHOR_DATE=$(show %aI) git commit-tree --no-gpg-sign -p "$tip" "$tree")
"""
    return workdir.parts(script + 'printf %s "$tip"')[0]


def _join(workdir: Workdir, checked: str, tip: str, other: str) -> str:
    """A commit with the checked tree, to which both can be fast-forwarded."""
    return workdir.parts(f"""identify
set -- $(git merge-base --independent {revision(tip)} {revision(other)})
if [ $# = 2 ]; then
  set -- -p {revision(tip)} -p {revision(other)} -m {quote(f"Merge commit {other[:10]}")}
elif [ "$(git rev-parse "$1^{{tree}}")" = "$(git rev-parse {revision(checked)}^{{tree}})" ]; then
  printf %s "$1"; exit
else
  set -- -p "$1" -m {quote(f"fix: make the checks pass after {other[:10]}")}
fi
git commit-tree --no-gpg-sign "$@" {revision(checked)}^{{tree}}""")[0].strip()
