"""The backend that a run's environment names."""

from ..protocol.values import RunEnvironment
from .backend import Backend
from .local.backend import LocalBackend
from .superset.backend import SupersetBackend


def backend_for(environment: RunEnvironment) -> Backend:
    if environment.backend == "local":
        return LocalBackend(environment.program, environment.socket, f"{environment.folder}/terminals")
    return SupersetBackend(environment.program)
