"""Calls that a command makes itself, outside any run's actors: `doctor`, `clean`, `hosts` and their like."""

import os
import subprocess
import tempfile
from typing import TypeVar

from ..backends.backend import Backend
from ..policy.git_environment import without_repository
from ..protocol.failure import Failure
from ..protocol.sessions import Describe, Feature, Help, Output, Request

Reply = TypeVar("Reply")


class SyncSessions:
    def __init__(self, backend: Backend, features: tuple[Feature, ...] = ()) -> None:
        self.backend = backend
        self.features = features

    def ask(self, request: Request[Reply]) -> Reply | Failure:
        call = self.backend.call("", request, self.features)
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
                texts = (each.decode(errors="replace") for each in (stdout.read(), done.stderr))
                output = Output(done.returncode, *texts)
            except subprocess.TimeoutExpired:
                output = Output(-9)
            except OSError as error:
                output = Output(127, stderr=str(error))
        return self.backend.parse(request, output)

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
