"""Masks what comes back from the modelled world, as the live ports do with the real one."""

from collections.abc import Callable

from ..actors.backends.choice import backend_for, masked
from ..actors.policy.masking import Secrets
from ..actors.policy.secret_files import passwords_in_file
from ..actors.policy.secrets import secret_values
from ..actors.protocol.effects import Exec, Operate
from ..actors.protocol.repository import Result
from ..actors.protocol.sessions import Output
from ..actors.protocol.values import Header
from .world.world import World


class MaskedWorld:
    """Implements `Outside`."""

    def __init__(self, world: World, header: Header) -> None:
        values = (*secret_values(world.secrets.environment), *passwords_in_file(world.secrets.settings_file))
        self._world = world
        self._backend = backend_for(header.environment)
        self._secrets = Secrets.of(header.environment, header.plan, values)

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None:
        self._world.execute(call, lambda output: reply(masked(self._backend, call, output, self._secrets)))

    def operate(self, call: Operate, reply: Callable[[Result], None]) -> None:
        self._world.operate(call, lambda result: reply(self._secrets.mask_record(result)))
