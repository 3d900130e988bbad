import pytest

from segue.actors.policy.summaries import whole
from segue.actors.protocol.reports import Report


@pytest.mark.parametrize(
    ("turns", "kept"),
    [
        (["Added POST /orders", "Fixed a typo"], "Added POST /orders. Later: Fixed a typo"),
        (["Added POST /orders", "Fixed POST /orders"], "Added POST /orders. Later: Fixed POST /orders"),
        (["Added POST /orders", "Added POST /orders, with tests"], "Added POST /orders, with tests"),
        (["Totals are in cents", "none", "Same as before."], "Totals are in cents"),
        (["none", "none"], "none"),
        (["one", "two", "three", "four", "five"], "one. Later: three. Later: four. Later: five"),
    ],
)
def test_a_later_turn_adds_to_what_it_does_not_say_again(turns, kept):
    *earlier, latest = (Report("done", text, handoff=text) for text in turns)

    assert whole(earlier, latest) == Report("done", kept, handoff=kept)
