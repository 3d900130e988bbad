"""Finds the tests and runner settings that the work has touched, and puts other versions of them in place."""

from posixpath import basename, dirname
from shlex import quote

from ..policy import judges
from ..protocol.repository import Done, FindJudges, Judges, Restore
from .leftovers import ABSENT, Change
from .survey import SUBMODULE, id_of, read_raw_diff, set_entries
from .text import decode, printable
from .workdir import Workdir, listing, records, revision


def find(workdir: Workdir, operation: FindJudges) -> Judges:
    start, brief = (
        revision(operation.start),
        judges.Brief(operation.checks, operation.tests, operation.objective),
    )
    diff, tree = workdir.parts(f"""
git diff-tree -r -z --no-renames {start} {revision(operation.commit)} --; part
git ls-tree -r -z --name-only {start}""")
    changes = {
        printable(path): change
        for path, change in read_raw_diff(diff).items()
        if not any(content.startswith(SUBMODULE) for content in change)
    }
    harmless = [path for path, change in changes.items() if _is_harmless_manifest(workdir, path, change)]
    added = {path for path, change in changes.items() if change.committed == ABSENT}
    paths = [path for path in changes if path not in harmless]
    return judges.among(paths, added, map(printable, records(tree)), brief)


def _is_harmless_manifest(workdir: Workdir, path: str, change: Change) -> bool:
    name = basename(path)
    if name not in judges.MANIFESTS:
        return False
    empty = "" if name.endswith(".toml") else "{}"
    # One script each, since a file may hold the bytes that divide parts.
    old, new = (decode(workdir.run(f"git cat-file blob {id_of(each)}")) if each else empty for each in change)
    return not judges.changes_the_runner(name, old, new)


def restore(workdir: Workdir, operation: Restore) -> Done:
    wanted = set(operation.paths)
    diff, head = workdir.parts(
        f"""find_own
[ -e "$own/segue-scratch" ] || refuse "$PWD is not a scratch checkout."
git diff-index --cached -z --no-renames {revision(operation.commit)} --; part
git rev-parse HEAD"""
    )
    entries = {
        path: change.committed for path, change in read_raw_diff(diff).items() if printable(path) in wanted
    }
    # Python trusts compiled code whose source has the same size and the same second.
    folders = {dirname(path) or "." for path in entries}
    script = "".join(f"rm -rf {quote(f'./{folder}/__pycache__')}\n" for folder in sorted(folders))
    script += "".join(
        f"rm -rf {quote(f'./{path}')}\n" for path, content in entries.items() if content == ABSENT
    )
    present = [(path, content) for path, content in entries.items() if content != ABSENT]
    # The index is written last, so a second try finds the same work to do.
    workdir.run(f"""find_own
make_scratch
{script}(
export GIT_INDEX_FILE="$scratch/index"
{set_entries(present, head.strip())}{listing(path for path, _ in present)} |
  git checkout-index --force -z --stdin
)
begin_writing
{set_entries(entries.items(), head.strip())}""")
    return Done()
