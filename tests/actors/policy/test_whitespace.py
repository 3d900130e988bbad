import pytest

from segue.actors.policy.messes.whitespace import asks_for_formatting, means_the_same


@pytest.mark.parametrize(
    ("path", "old", "new", "same"),
    [
        ("a.py", "if a:\n  b\nc\n", "if a:\n  b\n  c\n", False),
        ("a.py", "if a:\n  b\nc\n", "\nif a :  \n\n  b\n  \nc", True),
        ("a.yaml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n", False),
        ("Makefile", "a:\n    b\n", "a:\n\tb\n", False),
        ("a.js", "f('a,b')\n", "f('a, b')\n", False),
        ("a.js", "if (a) {\nb(1,2)\n}\n", "if (a) {\n  b(1, 2)\n}\n", True),
        ("a.css", "a .b {}\n", "a.b {}\n", False),
        ("a.sh", "a = 1\n", "a=1\n", False),
        ("a.sh", "a \\ \nb\n", "a \\\nb\n", False),
        ("run", "#!/bin/sh\r\n", "#!/bin/sh\n", False),
        ("a.md", "Text\n- a\n", "Text\n\n- a\n", False),
        ("a.md", "Text\n\n- a\n", "Text \n\n\n- a\n\n", True),
        ("testdata/out.txt", "a", "a\n", False),
    ],
)
def test_white_space_that_can_matter_is_a_change(path, old, new, same):
    assert means_the_same(path, old, new) == same


@pytest.mark.parametrize(
    ("objective", "asks"),
    [
        ("Format the code with black.", True),
        ("Run gofmt.", True),
        ("Format src/cart.py", True),
        ("Format prices as currency.", False),
        ("Add a discount. Don't reformat cart.py or fix its white space.", False),
    ],
)
def test_an_objective_can_ask_for_formatting(objective, asks):
    assert asks_for_formatting(objective) == asks
