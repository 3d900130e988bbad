"""Masks what comes back from the modelled world, as the live ports do with the real one."""

from collections.abc import Callable
from functools import partial

from ..actors.backends.choice import backend_for, masked
from ..actors.plan.model import Plan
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

    def __init__(self, world: World, header: Header, plan_in_force: Callable[[], Plan]) -> None:
        known = world.secrets
        self._values = (*secret_values(known.environment), *passwords_in_file(known.settings_file))
        self._environment = header.environment
        self._plan, self._plan_in_force = header.plan, plan_in_force
        self._world = world
        self._backend = backend_for(header.environment)
        self._secrets = Secrets.of(header.environment, header.plan, self._values)
        self._latest: dict[str, tuple[object, Output]] = {}
        """For each stream: its last call and output, and that output masked. Most reads show nothing new."""

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None:
        self._world.execute(call, partial(self._reply_masked, call, reply))

    def _reply_masked(self, call: Exec, reply: Callable[[Output], None], output: Output) -> None:
        secrets = self._current_secrets()
        read, latest = (call.argv, call.only, output), self._latest.get(call.stream or "")
        if latest is None or latest[0] != read:
            latest = read, masked(self._backend, call, output, secrets)
            if call.stream:
                self._latest[call.stream] = latest
        reply(latest[1])

    def operate(self, call: Operate, reply: Callable[[Result], None]) -> None:
        self._world.operate(call, lambda result: reply(self._current_secrets().mask_record(result)))

    def _current_secrets(self) -> Secrets:
        """An edit of the plan can make a secret a task's name."""
        if (plan := self._plan_in_force()) is not self._plan:
            self._plan, self._secrets = plan, Secrets.of(self._environment, plan, self._values)
            self._latest.clear()
        return self._secrets
