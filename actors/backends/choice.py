"""The backend that a run's environment names."""

from ..policy.masking import Secrets
from ..protocol.effects import Exec
from ..protocol.forge import TICKET_PREFIX
from ..protocol.sessions import Output
from ..protocol.values import RunEnvironment
from .backend import Backend
from .forge import replies
from .local.backend import LocalBackend
from .superset.backend import SupersetBackend


def backend_for(environment: RunEnvironment) -> Backend:
    if environment.backend == "local":
        return LocalBackend(environment.program, environment.socket, f"{environment.folder}/terminals")
    return SupersetBackend(environment.program)


def masked(backend: Backend, call: Exec, output: Output, secrets: Secrets) -> Output:
    """By the backend that made the call, since only that knows how its output is framed."""
    return (replies.masked if call.ticket.startswith(TICKET_PREFIX) else backend.masked)(
        call, output, secrets
    )
