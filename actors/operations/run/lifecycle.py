"""Creates a run, and drives one: the two things that `run` and `resume` are made of."""

import contextlib
import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Callable
from pathlib import Path

from ...engine.ledger import Ledger
from ...errors import SegueError, repository_moved
from ...git.user_checkout import Checkout, branch_in_the_way, find_checkout, git, pin_base, uncommitted
from ...plan.model import Plan
from ...plan.names import slug
from ...process.syncing import sync_file_systems
from ...protocol.layout import PORT_RANGES
from ...protocol.values import Header, RunEnvironment
from ...runtime.clock import AwakeClock
from ...runtime.live import LiveRun, Observer
from ...runtime.ports import MachinePorts
from ...store.folder import RunFolder, disk_error, home, write_durably
from ...store.trace_file import TraceReader, TraceWriter
from ...text import first_few
from ...trace.format import FORMAT, line_of
from ...version import VERSION
from . import preflight
from .recovery import recover
from .rehearsal import mark_failing_commands

Notify = Callable[[str], None]

_SOCKET_BYTES_MAX = 100
_NAME_CHARS_MAX = 24
_FILES_NAMED_MAX = 3


class HaltedError(SegueError):
    """The set-up is wrong, and nothing has started."""


def create_run(
    plan: Plan,
    directory: Path,
    plan_path: Path | None = None,
    notify: Notify = print,
    overridden_backend: str | None = None,
) -> RunFolder:
    checkout = find_checkout(directory)
    base = pin_base(checkout, plan.base)
    choice = preflight.choose_backend(plan)
    if choice.backend == "local":
        preflight.check_local(plan, checkout, base)
    preflight.check_commands(plan, checkout)
    preflight.check_prices(plan)
    if error := branch_in_the_way(checkout):
        raise error
    if choice.why:
        notify(f"Using the {choice.backend} backend: {choice.why}.")
    _warn_of_unseen_changes(checkout, plan_path, notify)
    folder = _new_folder(plan, checkout)
    try:
        origin = git(checkout.root, "remote", "get-url", "--", plan.remote or "origin")
        environment = RunEnvironment(
            folder.path.name,
            str(checkout.main),
            base,
            choice.backend,
            choice.program,
            str(folder.path),
            checkout="" if checkout.root == checkout.main else str(checkout.root),
            socket=_socket(folder) if choice.backend == "local" else "",
            origin=origin and re.sub(r"(?<=://)[^/@]*@", "", origin),
            current_workspace=os.getenv("PARADEV_WORKSPACE_ID") or os.getenv("SUPERSET_WORKSPACE_ID") or None,
            plan_path=plan_path and str(plan_path.resolve()),
            utc_offset_ms=time.localtime().tm_gmtoff * 1000,
            port_offset=secrets.randbelow(PORT_RANGES),
            base_branch=_branch_named(checkout, plan.base or "HEAD"),
            overridden_backend=overridden_backend,
        )
        write_durably(
            folder.trace, line_of(Header(FORMAT, VERSION, time.time_ns() // 1_000_000, environment, plan))
        )
    except BaseException:
        discard(folder)
        raise
    return folder


def _branch_named(checkout: Checkout, name: str) -> str | None:
    full = git(checkout.root, "rev-parse", "-q", "--verify", "--symbolic-full-name", name) or ""
    found = re.fullmatch(r"refs/(?:heads|remotes)/([^\ud800-\udfff]+)", full)
    return found and found[1]


def _warn_of_unseen_changes(checkout: Checkout, plan_path: Path | None, notify: Notify) -> None:
    ours = [home(), *([plan_path.resolve()] if plan_path else [])]
    paths = [path for path in uncommitted(checkout) if (checkout.root / path) not in ours]
    if paths:
        named = first_few(paths, _FILES_NAMED_MAX)
        notify(f"This checkout has uncommitted changes that workers will not see: {named}.")


def _new_folder(plan: Plan, checkout: Checkout) -> RunFolder:
    stem = re.sub(r"-[0-9a-f]{10}$", "", slug(plan.name))[:_NAME_CHARS_MAX].rstrip("-")
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        (home() / "runs").mkdir(mode=0o700, exist_ok=True)
        while True:
            folder = RunFolder.named(f"{stem}-{secrets.token_hex(2)}")
            if not git(checkout.root, "for-each-ref", "--count=1", f"refs/heads/segue/{folder.path.name}"):
                with contextlib.suppress(FileExistsError):
                    folder.path.mkdir(mode=0o700)
                    return folder
    except OSError as error:
        raise disk_error(error, home()) from None


def _socket(folder: RunFolder) -> str:
    beside = str(folder.path / "tmux")
    if len(os.fsencode(beside)) <= _SOCKET_BYTES_MAX:
        return beside
    return f"/tmp/segue-{os.getuid()}/{folder.path.name}-{secrets.token_hex(4)}"


def _make_socket_folder(socket: str) -> None:
    """It may lie in /tmp, which a reboot empties and other users can write."""
    parent = Path(socket).parent
    parent.mkdir(mode=0o700, exist_ok=True)
    found = parent.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode):
        raise SegueError(
            f"{parent} belongs to someone else.", "Remove it, or set SEGUE_HOME to a short path."
        )


def discard(folder: RunFolder) -> None:
    """For a run in which nothing has started."""
    shutil.rmtree(folder.path, ignore_errors=True)


def drive(
    folder: RunFolder,
    wait: bool = True,
    observer: Observer | None = None,
    tick: Callable[[Ledger], None] | None = None,
    notify: Notify = print,
) -> Ledger:
    """Takes the run up where its trace ends. Raises `HaltedError` when the set-up does not let it start."""
    with folder.locked():
        mark_failing_commands(folder)
        while True:
            try:
                ledger = _drive_locked(folder, wait, observer, tick, notify)
                break
            except SegueError:
                raise
            except Exception:
                # The run can move on between a command's rehearsal and its turn. Resuming loses nothing.
                if not mark_failing_commands(folder):
                    raise
    if (halted := ledger.overview.halted) is not None:
        raise HaltedError(halted.problem, halted.fix)
    return ledger


def _drive_locked(
    folder: RunFolder,
    wait: bool,
    observer: Observer | None,
    tick: Callable[[Ledger], None] | None,
    notify: Notify,
) -> Ledger:
    reader = TraceReader(folder.trace)
    ledger = reader.fold()
    environment = ledger.header.environment
    if not os.path.isdir(environment.repository):
        raise repository_moved(environment.repository)
    if reader.torn_bytes:
        notify(f"The trace's last line was cut short, and is dropped ({reader.torn_bytes} bytes).")
    try:
        if environment.socket:
            _make_socket_folder(environment.socket)
        workplaces = (folder.path, Path(environment.repository), Path.home())
        writer = TraceWriter(folder.trace, reader.whole_bytes, lambda: sync_file_systems(workplaces))
    except OSError as error:
        raise disk_error(error, folder.trace) from None
    with contextlib.closing(AwakeClock(ledger.t)) as clock:
        ports = MachinePorts(folder, ledger, clock)
        if (at_once := ports.processes.at_once) <= ledger.overview.plan.max_parallel:
            notify(
                f"The limit on open files lets segue run only {at_once} commands at once, so tasks will "
                "wait for each other. `ulimit -Hn` shows the limit."
            )
        ports.processes.reap()
        if ledger.seq:
            _recover(folder, ledger, notify)
        LiveRun(folder, ledger, writer, ports, clock, observer).drive(wait, tick)
    return ledger


def _recover(folder: RunFolder, ledger: Ledger, notify: Notify) -> None:
    try:
        mended = recover(ledger)
    except OSError as error:
        raise disk_error(error, Path(error.filename or folder.path)) from None
    if mended:
        notify(f"Some files were damaged, as by a power cut: {'; '.join(mended)}.")
