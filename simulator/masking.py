"""Masks what comes back from the modelled world, as the live ports do with the real one."""

from collections.abc import Callable
from functools import partial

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
        self._latest: dict[str, tuple[object, Output]] = {}
        """For each stream: its last call and output, and that output masked. Most reads show nothing new."""

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None:
        self._world.execute(call, partial(self._reply_masked, call, reply))

    def _reply_masked(self, call: Exec, reply: Callable[[Output], None], output: Output) -> None:
        read, latest = (call.argv, call.only, output), self._latest.get(call.stream or "")
        if latest is None or latest[0] != read:
            latest = read, masked(self._backend, call, output, self._secrets)
            if call.stream:
                self._latest[call.stream] = latest
        reply(latest[1])

    def operate(self, call: Operate, reply: Callable[[Result], None]) -> None:
        self._world.operate(call, lambda result: reply(self._secrets.mask_record(result)))
