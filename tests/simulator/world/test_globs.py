"""The model's matcher and segue's own were written apart, and must agree."""

from hypothesis import given
from hypothesis import strategies as st

from segue.actors.plan.patterns import matches
from segue.simulator.world.git.globs import fits
from support.profiles import scaled

NAMES = ("src", "a.c", "a.h", ".env", "[id]", "i", "b", "ab")
PARTS = (*NAMES, "*", "**", "*.c", "*.[ch]", "a.[!c]", "?", "{src,b}", "[a-c]", "a*", "\\[id\\]")


@scaled(400)
@given(
    path=st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join),
    pattern=st.lists(st.sampled_from(PARTS), min_size=1, max_size=3).map("/".join),
    ending=st.sampled_from(["", "/"]),
)
def test_both_matchers_agree(path, pattern, ending):
    assert fits(path, (pattern + ending,)) == matches(path, (pattern + ending,))
