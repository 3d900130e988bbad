"""Gets a run past its set-up: updates too old a Superset, and discards a new run that cannot start."""

import subprocess
from collections.abc import Callable
from typing import TypeVar

from ...hosts.handshake import TOO_OLD
from ...store.folder import RunFolder
from ...store.trace_file import TraceReader
from .lifecycle import HaltedError, discard

Result = TypeVar("Result")


def past_set_up(
    folder: RunFolder, start: Callable[[], Result], agree_to_update: Callable[[HaltedError], None], keep: bool
) -> Result:
    """`agree_to_update` raises to refuse. With `keep`, not even a new run is discarded."""
    reader = TraceReader(folder.trace)
    is_new = reader.whole_bytes == folder.trace.stat().st_size
    try:
        try:
            return start()
        except HaltedError as halted:
            if halted.problem != TOO_OLD:
                raise
            agree_to_update(halted)
            _update(reader.header.environment.program, halted)
        return start()
    except HaltedError:
        if is_new and not keep:
            discard(folder)
        raise


def _update(superset: str, halted: HaltedError) -> None:
    try:
        done = subprocess.run(
            (superset, "update"), stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise HaltedError(f"`superset update` did not start: {error}", halted.fix) from None
    if done.returncode != 0:
        problem = f"`superset update` failed: {(done.stderr or done.stdout).strip()}"
        raise HaltedError(problem, "Update Superset yourself, or use `--backend local`.")
