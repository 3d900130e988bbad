"""A repair is used again when its conflict comes back, on real git."""

import pytest

from segue.actors.protocol import repository as port
from support.git import Project, commit, git

MIDDLE = "".join(f"{number}\n" for number in range(10))


@pytest.fixture
def project(tmp_path, processes):
    return Project(tmp_path, processes, {"list": f"top\n{MIDDLE}end\n", "other": "other\n", "old": "old\n"})


def on(project, start, files):
    git(project.root, "checkout", "-q", "--detach", start)
    return commit(project.root, files)


def listed(top="top", end="end"):
    return {"list": f"{top}\n{MIDDLE}{end}\n"}


def merged(project, *commits, reuse=None):
    return project.perform(project.root, port.Merge(project.base, commits, "Merge", reuse=reuse))


def repaired(project, a, b, files):
    marked = merged(project, a, b)
    return port.Resolution(marked.commit, on(project, marked.commit, files), marked.conflicts)


def shown(project, result, path):
    return git(project.root, "show", f"{result.commit}:{path}") + "\n"


def test_it_fits_in_either_order_and_beside_other_work_in_the_same_file(project):
    a, b, c = (
        on(project, project.base, each) for each in (listed(end="a"), listed(end="b"), listed(top="c"))
    )
    reuse = port.Reuse((repaired(project, a, b, listed(end="a and b") | {"helper": "new\n"}),))

    for order, top in (((b, a), "top"), ((c, b, a), "c"), ((a, b, c), "c")):
        result = merged(project, *order, reuse=reuse)

        assert result.conflicts == ()
        assert shown(project, result, "list") == listed(top, "a and b")["list"]
        assert shown(project, result, "helper") == "new\n"
        assert reuse.resolutions[0].marked not in git(project.root, "rev-list", result.commit)


def test_another_conflict_in_that_file_or_in_another_is_left(project):
    a, b, c = (on(project, project.base, listed(end=name)) for name in "abc")
    reuse = port.Reuse(
        (repaired(project, a, b, listed(end="a")), port.Resolution("1" * 40, "2" * 40, ("list",)))
    )
    more_a, more_b = on(project, a, {"other": "a\n"}), on(project, b, {"other": "b\n"})

    assert merged(project, a, c, reuse=reuse).conflicts == ("list",)
    partly = merged(project, more_a, more_b, reuse=reuse)
    assert (partly.conflicts, partly.culprit) == (("other",), more_b)
    assert shown(project, partly, "list") == listed(end="a")["list"]


def test_an_edit_against_a_deletion_is_reused_only_for_the_same_edit(project):
    a, b, c = (on(project, project.base, {"old": text}) for text in ("a\n", None, "c\n"))
    reuse = port.Reuse((repaired(project, a, b, {"old": None}),))

    result = merged(project, b, a, reuse=reuse)

    assert result.conflicts == () and "old" not in git(project.root, "ls-tree", result.commit).split()
    assert merged(project, b, c, reuse=reuse).conflicts == ("old",)


def test_a_dependent_may_change_the_resolved_lines(project):
    a, b = (on(project, project.base, listed(end=name)) for name in "ab")
    resolution = repaired(project, a, b, listed(end="a and b"))
    dependent = on(project, resolution.repaired, listed(end="a, b and c"))
    reuse = port.Reuse((resolution,), (port.MergedStart(resolution.repaired, (a, b)),))

    result = merged(project, b, a, dependent, reuse=reuse)

    assert result.conflicts == ()
    assert shown(project, result, "list") == listed(end="a, b and c")["list"]
