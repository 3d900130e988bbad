"""The backend that a run's setting names."""

from ..protocol.values import Setting
from .backend import Backend
from .local.backend import LocalBackend
from .superset.backend import SupersetBackend


def backend_for(setting: Setting) -> Backend:
    if setting.backend == "local":
        return LocalBackend(setting.program, setting.socket, f"{setting.folder}/terminals")
    return SupersetBackend(setting.program)
