"""Carries out calls on this machine, and masks secrets in what comes back before any actor sees it."""

import contextlib
import os
import re
import threading
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec.structs import replace

from ..backends.choice import backend_for
from ..engine.ledger import Ledger
from ..git.repository import GitRepository
from ..git.shell import LocalShell, Shell
from ..git.terminal import TerminalShell
from ..plan.model import Plan
from ..policy.secrets import mask, secret_values
from ..protocol import repository as git
from ..protocol.effects import Exec, Operate, fingerprint
from ..protocol.failure import Failure
from ..protocol.sessions import Output, Request
from .folder import RunFolder
from .processes import Clock, Processes

Reply = TypeVar("Reply")

_REPEAT_GAP_S_MIN, _REPEAT_GAP_S_MAX = 0.1, 0.25
_REPEAT_FOR_MS = 10 * 60_000
_COPY_BYTES_MAX = 1 << 16
_SETTING = re.compile(r"""^\s*(?:export\s+)?([\w.-]+)\s*=\s*["']?(.*?)["']?\s*$""", re.MULTILINE)


class Ports(Protocol):
    """Called from many threads."""

    def execute(self, call: Exec) -> Output: ...

    def operate(self, call: Operate) -> git.Result: ...

    def stop(self) -> None: ...


class MachinePorts:
    def __init__(self, folder: RunFolder, ledger: Ledger, clock: Clock) -> None:
        setting = ledger.header.setting
        self._ledger = ledger
        self._clock = clock
        self._backend = backend_for(setting)
        self.processes = Processes(folder.processes, clock)
        self._local = LocalShell(self.processes)
        self._repository = GitRepository(Path(setting.repository), folder.store, self._shell_for)
        self._secrets = known_secrets(ledger.coordinator.plan, Path(setting.repository))
        self._to_file = setting.backend == "superset"  # Its piped output can be cut short.
        self._serial = threading.Lock()
        self._stopped = threading.Event()

    def execute(self, call: Exec) -> Output:
        output = self._masked(self._run(call))
        gap_s, due_ms = _REPEAT_GAP_S_MIN, self._clock.now_ms() + _REPEAT_FOR_MS
        while fingerprint(output) == call.unless and self._clock.now_ms() < due_ms:
            if self._stopped.wait(gap_s):
                break
            output, gap_s = self._masked(self._run(call)), min(gap_s * 1.2, _REPEAT_GAP_S_MAX)
        return output

    def ask(self, request: Request[Reply]) -> Reply | Failure:
        """A call that is not an actor's, and so is neither masked nor traced."""
        call = self._backend.call("", request, self._ledger.hosts.features)
        return self._backend.parse(request, self._run(call))

    def operate(self, call: Operate) -> git.Result:
        result = self._repository.perform(call.place, call.operation)
        match result:
            case git.Ran():
                return replace(result, output=mask(result.output, self._secrets))
            case git.Kept():
                return replace(result, text=mask(result.text, self._secrets))
            case git.Collected(hook_output=str(said)):
                return replace(result, hook_output=mask(said, self._secrets))
            case Failure():
                return replace(result, detail=mask(result.detail, self._secrets))
            case _:
                return result

    def stop(self) -> None:
        self._stopped.set()
        self.processes.stop()

    def _run(self, call: Exec) -> Output:
        with self._serial if call.serial else contextlib.nullcontext():
            finished = self.processes.run(
                call.argv,
                cwd="/",
                stdin=call.stdin.encode(errors="replace"),
                timeout_ms=call.timeout_ms,
                stdout_to_file=self._to_file,
            )
        stdout, stderr = (stream.decode(errors="replace") for stream in (finished.stdout, finished.stderr))
        return Output(finished.exit, stdout, stderr)

    def _masked(self, output: Output) -> Output:
        return Output(output.exit, mask(output.stdout, self._secrets), mask(output.stderr, self._secrets))

    def _shell_for(self, place: git.Place) -> Shell:
        return self._local if place.host is None else TerminalShell(self.ask, place)


def known_secrets(plan: Plan, repository: Path) -> tuple[str, ...]:
    """Values to mask wherever they show: from the environment, the plan's agents and the `copy` files."""
    settings = [dict(os.environ), *(agent.env for agent in plan.agents.values())]
    for pattern in {pattern for task in plan.tasks for pattern in task.copy}:
        with contextlib.suppress(OSError, ValueError):
            for path in () if "**" in pattern else repository.glob(pattern):
                if path.is_file() and path.stat().st_size <= _COPY_BYTES_MAX:
                    settings.append(dict(_SETTING.findall(path.read_text(errors="replace"))))
    values = {value for each in settings for value in secret_values(each)}
    return tuple(sorted(values, key=lambda value: (-len(value), value)))
