import pytest

from segue.actors.policy.dropped_work import losses
from segue.actors.protocol.repository import FindDropped, Involved

INVOLVED = tuple(Involved(id, "base", id, ("f",)) for id in "ab")


def losers(files, conflicts):
    question = FindDropped("merge", "result", ("f", "g"), INVOLVED, conflicts)
    return "".join(loss.task for loss in losses(question, lambda commit, path: files.get((commit, path))))


@pytest.mark.parametrize(
    ("base", "a", "b", "result", "lost"),
    [
        ("shop", "shop\napples", "shop\npears", "shop\npears\napples", ""),
        ("shop", "shop\napples", "shop\npears", "shop\napples and pears", ""),
        ("shop", "shop\napples", "shop\npears", "shop\napples", "b"),
        ("shop", "shop\napples", "shop\npears", "resolved", "ab"),
        ("x = [o]", "x = [o, a]", "x = [o, b]", "x = [o, a, b]", ""),
        ("x = [o]", "x = [o, a]", "x = [o, b]", "x = [o,   b]", "a"),
        ("x = [o]", "x = [o, a]", "x = [o, a, b]", "x = [o, a, b]", ""),
        ("if n < 3:", "if n <= 3:", "if m < 3:", "if m <= 3:", ""),
        ("if n < 3:", "if n <= 3:", "if m < 3:", "if m < 3:", "a"),
        (None, "def a():\n  return 1", "def b():\n  return 1", "def a():\n  return 1", "b"),
        ("1\n2\n3", "1\na\n2\n3", "top\n1\nb\n2\n3", "top\n1\na\n2\n3", "b"),
        ("old\nkept", "kept", "old\nnew\nkept", "new\nkept", ""),
        ("old\nkept", "kept", "old\nnew\nkept", "old\nnew\nkept", "a"),
        ("old", None, "new", "new", "a"),
        ("old", None, "new", None, "b"),
    ],
)
def test_a_resolution_loses_a_side_only_when_its_lines_are_gone(base, a, b, result, lost):
    versions = {"base": base, "a": a, "b": b, "merge^1": a, "merge^2": b, "result": result}
    versions["merge"] = f"<<<<<<< a\n{a or ''}\n=======\n{b}\n>>>>>>> b"

    assert losers({(commit, "f"): text for commit, text in versions.items()}, ("f",)) == lost


@pytest.mark.parametrize(
    ("result", "moved", "lost"),
    [
        ("welcome(user)\nbye()", None, ""),
        ("bye()", None, ""),
        ("farewell()", None, ""),
        (None, "greet(user)\nbye()", ""),
        (None, None, "a"),
        ("", None, "a"),
    ],
)
def test_a_clashs_repair_may_rework_a_file_but_not_empty_it(result, moved, lost):
    written = "greet(user)\nbye()"
    files = {("a", "f"): written, ("merge", "f"): written, ("result", "f"): result, ("result", "g"): moved}
    files["b", "f"] = "replaced by a later task"

    assert losers(files, ()) == lost
