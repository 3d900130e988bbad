"""Calls that a command makes itself, outside any run's actors: `doctor`, `clean`, `hosts` and their like."""

import os
import subprocess
import tempfile
from typing import TypeVar

from ..backends.backend import Backend
from ..policy.git_environment import without_repository
from ..protocol.effects import Exec
from ..protocol.failure import Failure
from ..protocol.sessions import Describe, Feature, Help, Output, Request
from .retries import ask_patiently

Reply = TypeVar("Reply")


class SyncSessions:
    def __init__(self, backend: Backend, features: tuple[Feature, ...] = ()) -> None:
        self.backend = backend
        self.features = features

    def ask(self, request: Request[Reply]) -> Reply | Failure:
        return ask_patiently(self.backend, request, self.features, _run)

    def learn_features(self) -> Failure | None:
        found = self.ask(Describe())
        if not isinstance(found, Failure):
            self.features = found
            return None
        if found.kind != "unsupported":
            return found
        for topic in self.backend.help_topics:
            found = self.ask(Help(topic))
            if isinstance(found, Failure):
                return found
            self.features = tuple(dict.fromkeys((*self.features, *found)))
        return None


def _run(call: Exec) -> Output:
    with tempfile.TemporaryFile() as stdout:  # Superset's piped output can be cut short.
        try:
            done = subprocess.run(
                call.argv,
                input=call.stdin.encode(),
                stdout=stdout,
                stderr=subprocess.PIPE,
                timeout=call.timeout_ms / 1000,
                cwd="/",
                env=without_repository(os.environ),
            )
            stdout.seek(0)
            printed, errors = (each.decode(errors="replace") for each in (stdout.read(), done.stderr))
            return Output(done.returncode, printed, errors)
        except subprocess.TimeoutExpired:
            return Output(-9)
        except OSError as error:
            return Output(127, stderr=str(error))
