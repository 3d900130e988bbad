"""Drives a run while showing its progress, and prints its result."""

import contextlib
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Generator
from functools import partial
from types import FrameType
from typing import NoReturn

import typer

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import RunSummary
from ...actors.errors import SegueError
from ...actors.operations.report.offers import current_summary
from ...actors.operations.run import detaching, lifecycle
from ...actors.operations.run.starting import past_set_up
from ...actors.process import open_files
from ...actors.store.folder import RunFolder, write_durably
from ...actors.store.trace_file import TraceReader
from ..exits import FAILED, INTERRUPTED
from ..output import consent, notice, show, show_json
from ..views.status.next_steps import resume_line
from ..views.status.printing import print_status
from .plain import Progress


def drive_and_report(
    folder: RunFolder, *, no_wait: bool, json: bool, yes: bool = False, keep: bool = False
) -> RunSummary:
    """As `drive_with_progress`, and prints the result. The caller exits with `exit_code(summary.state)`."""
    summary = drive_with_progress(folder, no_wait=no_wait, json=json, yes=yes, keep=keep)
    print_status(summary, folder, live=False, json=json)
    return summary


def drive_with_progress(
    folder: RunFolder, *, no_wait: bool, json: bool = False, yes: bool = False, keep: bool = False
) -> RunSummary:
    """Exits by itself when it is interrupted, after printing the run if `json`, or when segue has a bug.

    `yes` agrees to `superset update`. A new run that cannot start is discarded, unless `keep`.
    """
    try:
        ledger = past_set_up(folder, lambda: _drive(folder, no_wait), partial(_agree_to_update, yes), keep)
    except KeyboardInterrupt:
        _interrupted(folder, json)
    except SegueError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in open_files.ERRORS:
            fix = f"{open_files.WAY_OUT} Then go on with: {resume_line(folder.path.name)}"
            raise SegueError(open_files.PROBLEM, fix) from None
        _broke(folder, error)
    return current_summary(ledger, folder.trace, live=True)


def detach_and_report(
    folder: RunFolder, *, no_wait: bool, json: bool, yes: bool = False, keep: bool = False
) -> None:
    ledger = detached(folder, no_wait=no_wait, yes=yes, keep=keep)
    if json:
        show_json(current_summary(ledger, folder.trace, live=True))
    else:
        show(folder.path.name)


def detached(folder: RunFolder, *, no_wait: bool, yes: bool = False, keep: bool = False) -> Ledger:
    # -P: the user's own modules, in the current folder, must not stand in for segue's.
    argv = (sys.executable, "-P", "-m", "segue.cli", "resume", str(folder.trace), *["--no-wait"] * no_wait)
    run = folder.path.name
    try:
        ledger, pid = past_set_up(
            folder, lambda: detaching.detach(folder, argv), partial(_agree_to_update, yes), keep
        )
    except KeyboardInterrupt:
        notice(f"Interrupted. The run may be going on in the background: see `segue status {run}`.")
        raise typer.Exit(INTERRUPTED) from None
    notice(f"Run {run} goes on in the background, as process {pid}. Its log is {folder.log}.")
    notice(f"`segue watch {run}` follows it, and `segue wait {run}` returns when it ends or needs you.")
    return ledger


def _drive(folder: RunFolder, no_wait: bool) -> Ledger:
    with _signals_noted() as signalled, _progress_for(folder) as progress:

        def tick(ledger: Ledger) -> None:
            if signalled:
                raise KeyboardInterrupt
            progress.tick(ledger)

        return lifecycle.drive(folder, not no_wait, progress.observe, tick, progress.say)


def _progress_for(folder: RunFolder) -> Progress:
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if in_ci or not sys.stderr.isatty() or os.environ.get("TERM", "") in ("", "dumb", "unknown"):
        return Progress()
    from .live import LiveProgress  # Loads rich, which is slow.

    return LiveProgress(folder)


@contextlib.contextmanager
def _signals_noted() -> Generator[list[int]]:
    """So that the run stops between two steps. A second Ctrl-C does not wait for that."""
    signalled: list[int] = []

    def note(number: int, _: FrameType | None) -> None:
        if number == signal.SIGINT and number in signalled:
            raise KeyboardInterrupt
        signalled.append(number)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in numbers if on_main_thread}
    try:
        yield signalled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _agree_to_update(yes: bool, halted: lifecycle.HaltedError) -> None:
    if not yes and not sys.stdin.isatty():
        raise lifecycle.HaltedError(halted.problem, f"{halted.fix} With `--yes`, segue runs the update.")
    if not consent(f"{halted.problem} Run `superset update`, which replaces its installation?", yes):
        raise halted
    notice("Running `superset update`.")


def _interrupted(folder: RunFolder, json: bool) -> NoReturn:
    with contextlib.suppress(OSError, SegueError):  # After a hang-up there is no terminal to tell.
        notice(f"Interrupted. The workers are still running. Go on with: {resume_line(folder.path.name)}")
        if json:
            show_json(current_summary(TraceReader(folder.trace).fold(), folder.trace, live=False))
    raise typer.Exit(INTERRUPTED)


def _broke(folder: RunFolder, error: Exception) -> NoReturn:
    details, path = "".join(traceback.format_exception(error)), folder.path / f"bug-{int(time.time())}.txt"
    notice(f"Error: segue has hit a bug of its own, and has stopped: {error!r:.300}")
    try:
        write_durably(path, details.encode(errors="replace"))
        notice(f"Please report it, with the details in {path}.")
    except SegueError:
        notice(details)
    notice(f"The workers are still running, and the run can be resumed: {resume_line(folder.path.name)}")
    raise typer.Exit(FAILED)
