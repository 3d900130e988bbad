import pytest

from segue.actors.git.merged import has_taken_in
from support.project import Project

LINES = "".join(f"line {number}\n" for number in range(20))
WORK = {"a.txt": LINES.replace("line 3\n", "three\n"), "b c.bin": "\0new"}


@pytest.fixture
def parted(tmp_path):
    project = Project(tmp_path)
    project.commit({"a.txt": LINES, ".gitattributes": "* merge=union\n"})
    project.git("checkout", "-qb", "work")
    for name, text in WORK.items():
        project.commit({name: text})
    project.git("checkout", "-q", "main")
    return project


def is_merged(project):
    return has_taken_in(str(project.root), "main", project.git("rev-parse", "work"))


def test_a_squash_counts_though_the_same_file_changed_before_and_the_same_line_after(parted):
    parted.commit({"a.txt": LINES.replace("line 15\n", "fifteen\n")})
    assert not is_merged(parted)

    parted.git("merge", "--squash", "work")
    parted.git("commit", "-m", "Squash")
    parted.commit({"a.txt": "rewritten\n"})
    assert is_merged(parted)

    parted.git("checkout", "-q", "work")
    parted.commit({"later.txt": "mine\n"})
    assert not is_merged(parted)


@pytest.mark.parametrize(
    "taken",
    [
        {"a.txt": WORK["a.txt"]},
        WORK | {"b c.bin": "\0other"},
        WORK | {"a.txt": WORK["a.txt"].replace("three", " three")},
    ],
    ids=["a part", "another binary", "other white space"],
)
def test_less_than_all_of_the_work_does_not_count(parted, taken):
    parted.commit(taken)

    assert not is_merged(parted)


def test_a_mode_is_part_of_the_work(parted):
    parted.commit(WORK)
    parted.git("checkout", "-q", "work")
    (parted.root / "a.txt").chmod(0o755)
    parted.commit({})

    assert not is_merged(parted)
