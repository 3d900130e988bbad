"""The backend that a run's environment names."""

from msgspec.structs import replace

from ..policy.masking import Secrets
from ..protocol.effects import Exec
from ..protocol.forge import TICKET_PREFIX
from ..protocol.layout import launches_folder
from ..protocol.sessions import Output
from ..protocol.values import RunEnvironment
from .backend import Backend
from .forge import replies
from .local.backend import LocalBackend
from .superset.backend import SupersetBackend


def backend_for(environment: RunEnvironment) -> Backend:
    if environment.backend == "local":
        return LocalBackend(environment.program, environment.socket, launches_folder(environment))
    return SupersetBackend(environment.program)


def masked(backend: Backend, call: Exec, output: Output, secrets: Secrets) -> Output:
    """By the backend that made the call, since only that knows how its output is framed."""
    mask = replies.masked if call.ticket.startswith(TICKET_PREFIX) else backend.masked
    hidden = mask(call, output, secrets)
    return replace(hidden, readings=output.readings) if output.readings else hidden
