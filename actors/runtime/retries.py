"""A second and a third try for calls that no actor makes, since the relay and the daemon stumble at times."""

import time
from collections.abc import Callable
from typing import TypeVar

from ..backends.backend import Backend
from ..protocol.effects import Exec, Operate
from ..protocol.failure import Failure
from ..protocol.repository import Result
from ..protocol.sessions import Feature, Output, Request

Reply = TypeVar("Reply")

_PAUSES_S = (0.2, 1.0)


def ask_patiently(
    backend: Backend, request: Request[Reply], features: tuple[Feature, ...], run: Callable[[Exec], Output]
) -> Reply | Failure:
    """A call that was killed is not made again: a person is waiting."""
    call, pauses_s = backend.call("", request, features), list(_PAUSES_S)
    while True:
        output = run(call)
        reply = backend.parse(request, output)
        if not (_may_pass(reply) and call.repeatable and output.exit >= 0 and pauses_s):
            return reply
        time.sleep(pauses_s.pop(0))


def operate_patiently(operate: Callable[[Operate], Result], call: Operate) -> Result:
    result = operate(call)
    for pause_s in _PAUSES_S:
        if call.place.host is not None and _may_pass(result):
            time.sleep(pause_s)
            result = operate(call)
    return result


def _may_pass(result: object) -> bool:
    return isinstance(result, Failure) and result.kind == "unknown"
