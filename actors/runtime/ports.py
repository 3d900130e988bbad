"""Carries out calls on this machine, and masks secrets in what comes back before any actor sees it."""

import contextlib
import signal
import sys
import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from msgspec.structs import replace

from ..backends.choice import backend_for, masked
from ..engine.ledger import Ledger
from ..git.repository import GitRepository
from ..git.shell import LocalShell, Shell
from ..git.terminal import TerminalShell
from ..git.user_checkout import started_in
from ..policy.masking import Secrets
from ..process import open_files
from ..process.processes import Clock, Processes
from ..protocol import repository as git
from ..protocol.effects import OWN_PYTHON, Exec, Operate, fingerprint
from ..protocol.failure import Failure
from ..protocol.layout import launches_folder
from ..protocol.sessions import Feature, Output, Request
from ..store.folder import RunFolder
from .known_secrets import run_secrets
from .retries import ask_patiently

if TYPE_CHECKING:
    from ..metering.meters import Meters

Reply = TypeVar("Reply")

_REPEAT_GAP_MS_MIN, _REPEAT_GAP_MS_MAX = 100, 1_000
_REPEATS_PER_WAIT = 30
"""The gap is this share of the time for which nothing has changed, and so is the delay that it adds."""
_REPEAT_FOR_MS = 10 * 60_000


class Ports(Protocol):
    """Called from many threads."""

    def execute(self, call: Exec) -> Output: ...

    def operate(self, call: Operate) -> git.Result: ...

    def stop(self) -> None: ...


class MachinePorts:
    def __init__(
        self, folder: RunFolder, ledger: Ledger, clock: Clock, features: tuple[Feature, ...] = ()
    ) -> None:
        """`features` are for when there is no run that could have learnt them."""
        environment = ledger.header.environment
        self._ledger = ledger
        self._clock = clock
        self._features = features
        self._backend = backend_for(environment)
        self.processes = Processes(folder.processes, clock)
        self._local = LocalShell(self.processes)
        self._repository = GitRepository(
            Path(environment.repository),
            folder.store,
            self._shell_for,
            started_in(environment),
            lambda text: self._current_secrets().mask(text),
        )
        self._plan = ledger.overview.plan
        self._secrets = run_secrets(environment, self._plan)
        self._reading_secrets = threading.Lock()
        self._to_file = environment.backend == "superset"  # Its piped output can be cut short.
        self._serial = threading.Lock()
        self._stopped = threading.Event()

    def execute(self, call: Exec) -> Output:
        output = self._masked(call)
        began_ms = self._clock.now_ms()
        while (
            fingerprint(output) == call.unless
            and (waited_ms := self._clock.now_ms() - began_ms) < _REPEAT_FOR_MS
        ):
            gap_ms = min(max(waited_ms // _REPEATS_PER_WAIT, _REPEAT_GAP_MS_MIN), _REPEAT_GAP_MS_MAX)
            if self._stopped.wait(gap_ms / 1000):
                break
            output = self._masked(call)
        metering = call.meter and self._ledger.overview.metering_of(call.meter)
        return replace(output, readings=self._meters.read(metering)) if metering else output

    @cached_property
    def _meters(self) -> "Meters":
        from ..metering.meters import Meters

        header = self._ledger.header
        return Meters(launches_folder(header.environment), header.started_ms)

    def ask(self, request: Request[Reply]) -> Reply | Failure:
        """A call that is not an actor's, and so is neither masked nor traced."""
        features = self._features or self._ledger.overview.features
        try:
            return ask_patiently(self._backend, request, features, self._run)
        except OSError as error:
            return _passing(error)

    def operate(self, call: Operate) -> git.Result:
        result = self._repository.perform(call.place, call.operation)
        copied = any(isinstance(part, git.Provision) and part.copy for part in git.parts_of(call.operation))
        try:
            return self._current_secrets(read_again=copied).mask_record(result)
        except OSError as error:
            return _passing(error)

    def stop(self) -> None:
        self._stopped.set()
        self.processes.stop()

    def _run(self, call: Exec) -> Output:
        argv = (*call.argv[:-1], sys.executable) if call.argv[-1] == OWN_PYTHON else call.argv
        with self._serial if call.serial else contextlib.nullcontext():
            finished = self.processes.run(
                argv,
                cwd="/",
                stdin=call.stdin.encode(errors="replace"),
                timeout_ms=call.timeout_ms,
                stdout_to_file=self._to_file,
                only_reads=call.stream is not None and not self._to_file,
            )
        stdout, stderr = (stream.decode(errors="replace") for stream in (finished.stdout, finished.stderr))
        return Output(finished.exit, stdout, stderr)

    def _masked(self, call: Exec) -> Output:
        try:
            output = self._run(call)
            return masked(self._backend, call, output, self._current_secrets())
        except OSError as error:
            return Output(-signal.SIGKILL, "", _passing(error).detail)

    def _current_secrets(self, read_again: bool = False) -> Secrets:
        """An edited plan can name new secrets, and a `copy` file can change between two tasks."""
        with self._reading_secrets:
            plan = self._ledger.overview.plan
            if read_again or plan is not self._plan:
                self._secrets = run_secrets(self._ledger.header.environment, plan, self._secrets.values)
                self._plan = plan
            return self._secrets

    def _shell_for(self, place: git.Place) -> Shell:
        return self._local if place.host is None else TerminalShell(self.ask, place)


def _passing(error: OSError) -> Failure:
    """A call that found no file descriptors is made again. Any other error is raised."""
    if error.errno not in open_files.ERRORS:
        raise error
    return Failure("unknown", open_files.shortage(str(error)))
