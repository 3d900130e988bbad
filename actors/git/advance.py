"""Brings a checkout up to a merge.

A note names the two commits for as long as the files are between them, so that a repeat can finish the job.
"""

from shlex import quote

from ..protocol.repository import Advance, Head, Merge
from .commands import settled_survey
from .leftovers import ABSENT, Change
from .merges import merge
from .provision import UPDATE_SUBMODULE
from .shell import GitError
from .survey import SUBMODULE, Survey, read_raw_diff, set_entries
from .text import printable
from .workdir import Workdir, listing

_NOTE = '"$own/segue-advancing"'
_EMPTY_FILE_IDS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


def advance(workdir: Workdir, operation: Advance) -> Head:
    found = settled_survey(workdir, f"if [ -f {_NOTE} ]; then cat {_NOTE}; fi")
    noted = found.extra[0].split()
    if noted[1:] == [found.head]:
        arrived = _between(workdir, *noted)
        blank = [path for path, change in found.changes.items() if path in arrived and _is_blank(change)]
        workdir.run(f"find_own\nbegin_writing\n{_rewriting(blank, arrived)}{_finishing(arrived)}")
        found = settled_survey(workdir)
    branch = found.branch and printable(found.branch)
    merged = merge(workdir, Merge(found.head, (operation.commit,), f"Merge {operation.commit[:12]}"))
    if merged.commit == found.head:
        return Head(found.head, branch)
    if found.unfinished:
        raise GitError(f"A {found.unfinished} is unfinished in {workdir.path}.")
    if merged.culprit:
        raise GitError(
            f"Merging {operation.commit[:12]} would conflict in: {', '.join(merged.conflicts[:20])}"
        )
    incoming = _between(workdir, found.head, merged.commit)
    differing = [
        path
        for path in incoming
        if path in found.changes and found.changes[path].present != incoming[path].present
    ]
    torn = [
        path for path in differing if noted == [found.head, merged.commit] and _is_blank(found.changes[path])
    ]
    if clashes := [path for path in differing if path not in torn]:
        raise GitError(
            f"Merging would overwrite uncommitted changes in {workdir.path}: {', '.join(clashes[:20])}"
        )
    workdir.run(_moving(found, merged.commit, incoming, torn) + _finishing(incoming))
    return Head(merged.commit, branch)


def _between(workdir: Workdir, old: str, new: str) -> dict[str, Change]:
    return read_raw_diff(workdir.parts(f"git diff-tree -r -z --no-renames {quote(old)} {quote(new)}")[0])


def _is_blank(change: Change) -> bool:
    """Git removes a file, makes it again and then fills it."""
    return change.present == ABSENT or change.present.endswith(_EMPTY_FILE_IDS)


def _moving(found: Survey, commit: str, incoming: dict[str, Change], torn: list[str]) -> str:
    arrived = [(path, change.present) for path, change in incoming.items() if path in found.changes]
    options = quote(f"branch.{found.branch}.mergeOptions=")
    return f"""find_own
begin_writing
identify
echo {found.head} {commit} >{_NOTE}
sync_folders "$own"
{set_entries(arrived, found.head)}
{_rewriting(torn, incoming)}git update-index -q --refresh >/dev/null || :
git -c merge.autoStash=false -c merge.verifySignatures=false -c {options} \
  merge -q --ff-only --no-overwrite-ignore {commit} >&2
"""


def _rewriting(torn: list[str], incoming: dict[str, Change]) -> str:
    paths = listing(path for path in torn if incoming[path].present)
    return f"{paths} | git checkout-index --force -z --stdin\n"


def _finishing(incoming: dict[str, Change]) -> str:
    moved = "|".join(quote(path) for path, change in incoming.items() if change.present.startswith(SUBMODULE))
    follow = f'follow() {{ case $2 in {moved}) update_submodule "$1" "$2" ;; esac; }}'
    following = f"{UPDATE_SUBMODULE}{follow}\neach_submodule follow\n" if moved else ""
    return f'{following}sync_folders . "$own"\nrm -f {_NOTE}\n'
