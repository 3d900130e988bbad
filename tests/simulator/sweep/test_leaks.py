import pytest

from segue.actors.protocol.messages import Outcome
from segue.actors.protocol.sessions import Output
from segue.actors.protocol.step import Step
from segue.simulator.sweep.leaks import Leaks
from segue.simulator.sweep.violation import Violation

SECRETS = ("kq7vn2m9", "PASSWORD=пароль")


def step_that_shows(text):
    return Step(1, 0, 0, "worker:a", None, Outcome("look", Output(0, text)))


@pytest.mark.parametrize("gap", ["", " ", "\n", " │\n│ ", "\\n", "\u00a0", "\u2028"])
@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_found_wherever_a_row_breaks_it(secret, gap):
    for at in range(len(secret)):
        with pytest.raises(Violation, match="masked"):
            Leaks(SECRETS).check(step_that_shows(f"with {secret[:at]}{gap}{secret[at:]}."))


@pytest.mark.parametrize("text", ["kq7v2m9", "PASSWORD=[masked]"])
def test_what_only_resembles_a_secret_is_no_leak(text):
    assert Leaks(SECRETS).check(step_that_shows(text)) is None
