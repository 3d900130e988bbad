import pytest

from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.protocol import sessions as s
from segue.actors.protocol.effects import Operate
from segue.actors.protocol.failure import Failure
from segue.actors.protocol.repository import Done, Place, Resolve
from segue.actors.runtime import retries

PASSING, LISTED = s.Output(1, stderr="Error: HTTP 502"), s.Output(0, "[]")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(retries, "_PAUSES_S", (0, 0))


@pytest.mark.parametrize(
    ("asked", "outputs", "succeeds"),
    [
        (s.ListWorkspaces("h"), [PASSING, PASSING, LISTED], True),
        (s.ListWorkspaces("h"), [PASSING] * 3, False),
        (s.ListWorkspaces("h"), [s.Output(-9)], False),
        (s.ListWorkspaces("h"), [s.Output(1, stderr="Error: Not logged in")], False),
        (s.SendText(s.Terminal("h", "w", "t"), "Go."), [PASSING], False),
    ],
)
def test_only_a_passing_error_of_a_repeatable_call_is_tried_again(asked, outputs, succeeds):
    left = list(outputs)
    reply = retries.ask_patiently(SupersetBackend(), asked, (), lambda _: left.pop(0))
    assert (left, isinstance(reply, Failure)) == ([], not succeeds)


def test_an_operation_on_another_host_is_tried_again():
    left = [Failure("unknown", "HTTP 502"), Done()]
    call = Operate("", Place("/", "h", "w"), Resolve("HEAD"))
    assert retries.operate_patiently(lambda _: left.pop(0), call) == Done()
