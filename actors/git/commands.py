"""Runs a plan's commands, and accounts for what they leave behind.

The checkout's state goes into the ledger before the command starts. Whoever next finds that entry settles
it: normally the same operation, and after a crash the next one. That can be hours later, so the command's
end is stamped too, and what was written after the stamp is somebody's work.
"""

import re
from collections.abc import Callable
from shlex import quote

from msgspec.structs import replace

from ..agents.envelope import defang
from ..process.processes import Finished
from ..protocol.layout import READ_EXPORTS
from ..protocol.repository import Ran, Run
from . import setup_store
from .files import Store
from .freshness import AFTER_SETUP, BEFORE_SETUP
from .leftovers import ABSENT, UNCOMMITTED_MAX, Change, parents
from .logs import Mask, ending_of, excerpt_of, log_of
from .pointing.pointer import Pointer
from .saving import saving_files, storing
from .shell import GitError, ShellJob
from .stamps import COMMAND_ENDED, SET_UP_AT
from .survey import OPAQUE, SUBMODULE, Survey, Underway, set_entries, survey
from .text import printable, short_name
from .workdir import Workdir, listing, records

_REVERTED = "Changes made while a check ran"


def run(
    workdir: Workdir, operation: Run, unwanted: Callable[[], bool], pointer: Pointer, store: Store, mask: Mask
) -> Ran:
    command = f"{READ_EXPORTS}\n{_command(operation)}"
    pointing = pointer.script(workdir)
    if operation.purpose == "plain":
        workdir.run(pointing)
        return _result(_execute(workdir, operation, command, unwanted), None, mask)
    before = settled_survey(workdir)
    before.ledger.underway = Underway(operation.purpose, before.changes, before.staged, operation.save_under)
    # What a check overwrites can only be put back if git has its content.
    edited = [path for path, change in before.changes.items() if _is_file(change.committed, change.present)]
    stored = storing(edited if operation.purpose == "check" else [])
    stored += pointing + BEFORE_SETUP * (operation.note_reads and not operation.sharing)
    if operation.purpose == "setup":
        stored += f"[ -s {SET_UP_AT} ] || echo {before.head} >{SET_UP_AT}\n"
    *_, stamp = workdir.parts(
        f"find_own\n: >{COMMAND_ENDED}\n{stored}{before.ledger.saving()}part; printf %s {COMMAND_ENDED}"
    )
    pointer.relink(workdir)

    def execute(first: str = "", on_success: str = ":", lock: str | None = operation.lock) -> Finished:
        stamping = f"code=$?\necho 2>/dev/null >{quote(stamp)}\n[ $code != 0 ] || {on_success}\nexit $code"
        script = f"trap : TERM HUP\n{first}\n{command}\n{stamping}"
        return _execute(workdir, replace(operation, lock=lock), script, unwanted)

    finished, remark, lists_reads = None, "", operation.note_reads
    if operation.sharing:
        shared = setup_store.share(workdir, operation, operation.sharing, execute, unwanted)
        finished, remark = shared.finished, shared.remark
        if finished is not None:
            lists_reads &= not shared.has_noted_reads
        elif lists_reads:
            workdir.run(f"find_own{BEFORE_SETUP}")
    if finished is None:
        finished = execute()
    if operation.purpose == "setup":  # For the agent's own runs.
        pointer.relink(workdir)
    after = survey(workdir, first=AFTER_SETUP * lists_reads)
    changed = _settle(workdir, after)
    ran = _result(finished, store, mask)
    if operation.purpose == "setup":
        return replace(ran, remark=mask(remark)) if remark else ran
    is_clean = not (before.changes or after.changes)
    return replace(
        ran, changed=tuple(map(printable, changed[:UNCOMMITTED_MAX])), head=after.head, is_clean=is_clean
    )


def settled_survey(workdir: Workdir, then: str = "") -> Survey:
    found = survey(workdir, then=then)
    if found.ledger.underway is None:
        return found
    for path in _written_later(workdir, [*found.changes, *found.ledger.underway.changes]):
        found.changes.pop(path, None)
        found.ledger.underway.changes.pop(path, None)
    _settle(workdir, found)
    return survey(workdir, then=then)


def _written_later(workdir: Workdir, paths: list[str]) -> list[str]:
    """Those written since the command ended."""
    names = " ".join(map(quote, paths))
    (later,) = workdir.parts(f"""
find_own
[ -s {COMMAND_ENDED} ] || exit 0
set -- {names}
for name; do
  # `-nt` is cheap, but may count in whole seconds.
  if [ -L "$name" ] || {{ [ -e "$name" ] && [ ! {COMMAND_ENDED} -nt "./$name" ]; }}; then
    [ -z "$(find "./$name" -prune -newer {COMMAND_ENDED})" ] || printf '%s\\000' "$name"
  fi
done
""")
    return records(later)


def _command(operation: Run) -> str:
    for name in operation.env:
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
            raise GitError(f"{name!r} cannot be the name of an environment variable.")
    exports = "".join(f"export {name}={quote(value)}\n" for name, value in operation.env.items())
    script = f"{exports}/bin/sh -c -- {quote(operation.command)}"
    if "\0" in script:
        raise GitError("The command holds a NUL character.")
    return script


def _execute(workdir: Workdir, operation: Run, script: str, unwanted: Callable[[], bool]) -> Finished:
    job = ShellJob(
        workdir.entry + script,
        workdir.key,
        operation.timeout_ms,
        tail=True,
        lock=operation.lock,
        unwanted=unwanted,
        log=operation.purpose != "plain",
    )
    finished = workdir.shell.run(job)
    if finished.exit == 127 and finished.stdout.startswith(b"cannot start /bin/sh"):
        raise GitError(ending_of(finished).strip())
    return finished


def _result(finished: Finished, store: Store | None, mask: Mask) -> Ran:
    code = 124 if finished.timed_out else finished.exit if finished.exit >= 0 else 128 - finished.exit
    if code == 0 or store is None or not finished.stdout:
        return Ran(code, ending_of(finished), finished.timed_out)
    log = log_of(finished, mask)
    # An agent may print the file, and no part of it must then read as a report.
    return Ran(code, excerpt_of(log), finished.timed_out, log=store.add(defang(log).encode(), 0).digest)


def _settle(workdir: Workdir, after: Survey) -> list[str]:
    """Gives the tracked files that a check changed."""
    ledger, before = after.ledger, after.ledger.underway
    if before is None:
        raise GitError(f"The command removed segue's ledger from the git directory of {workdir.path}.")
    earlier: dict[str, Change] = {}
    script, submodules = "", _restore_submodules(workdir, before, after)
    if before.purpose == "check":
        for path in sorted(before.changes.keys() | after.changes.keys()):
            old, new = before.changes.get(path), after.changes.get(path)
            committed = (old or after.changes[path]).committed
            if old != new and committed != ABSENT:
                earlier[path] = old or Change(committed, committed)
        script = _putting_back(earlier, before, after)
    # Litter in a submodule cannot be told from an edit here, and neither can be put back.
    earlier = {path: change for path, change in earlier.items() if not _in_submodule(after, path)}
    left = {path: change for path, change in after.changes.items() if path not in earlier}
    ledger.adopt(before.changes, left, after.untracked_folders(workdir))
    ledger.underway = None
    workdir.run(script + "sync_folders .\n" * bool(script) + ledger.saving())
    return sorted([*earlier, *submodules])


def _in_submodule(found: Survey, path: str) -> bool:
    return path in found.changes and found.changes[path].committed == SUBMODULE


def _restore_submodules(workdir: Workdir, before: Underway, after: Survey) -> list[str]:
    """Gives those in which a check changed tracked files, and brings `after` up to date."""
    script = "".join(
        _restoring_submodule(path, before.save_under, after)
        for path in after.changes
        if before.purpose == "check" and _in_submodule(after, path) and path not in before.changes
    )
    restored = records(workdir.parts("make_scratch\n" + script)[0]) if script else []
    changes = survey(workdir).changes if restored else {}
    for path in restored:
        del after.changes[path]
        if path in changes:
            after.changes[path] = changes[path]
    return restored


def _restoring_submodule(path: str, save_under: str, after: Survey) -> str:
    """Its changes are saved as a patch, since the submodule's own repository goes with the workspace."""
    inside = f"git -C {quote(f'./{path}')}"
    ref = f"{save_under}/reverted-{short_name(repr((after.head, path, after.changes[path])))[:10]}"
    patch = f'"$({inside} diff-index -p --binary HEAD | git hash-object -w --stdin)"'
    adding = f"git update-index --add --cacheinfo 100644 {patch} {quote(f'{path}.patch')}"
    return f"""if ! {inside} diff --quiet HEAD; then
{saving_files(ref, _REVERTED, (), adding) if save_under else ""}{listing([path])}
{inside} reset -q --hard
fi
"""


def _is_file(*contents: str) -> bool:
    return all(content[:2] in ("10", "12") for content in contents)


def _putting_back(earlier: dict[str, Change], before: Underway, after: Survey) -> str:
    index = {path: change.committed for path, change in after.staged.items()}
    index |= {path: change.present for path, change in before.staged.items()}
    if not earlier and before.staged == after.staged:
        return ""
    files = [(path, change.present) for path, change in earlier.items() if _is_file(change.present)]
    recreated = [path for path, change in earlier.items() if change.present == ABSENT]
    script = f"find_own\nmake_scratch\nbegin_writing\n{set_entries(index.items(), after.head)}"
    # Nothing tells the check's changes from a person's, made while it ran.
    overwritten = [
        path
        for path, change in after.changes.items()
        if _is_file(change.present) and any(name.rstrip("/") in earlier for name in (*parents(path), path))
    ]
    if overwritten and before.save_under:
        ref = f"{before.save_under}/reverted-{short_name(repr((after.head, after.changes)))[:10]}"
        script += saving_files(ref, _REVERTED, overwritten)
    if files:
        script += f"""(
export GIT_INDEX_FILE="$scratch/index"
{set_entries(files, after.head)}git checkout-index --force --all
)
"""
    removable = [path for path in recreated if OPAQUE not in after.changes.get(path, ("", ""))]
    return script + "".join(f"rm -f -- {quote(path)}\n" for path in removable)
