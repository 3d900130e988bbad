import pytest

from segue.actors.errors import SegueError
from segue.actors.git.user_checkout import find_checkout
from support.git import make_repository


def test_a_line_break_in_the_repositorys_path_is_refused_in_words(tmp_path):
    make_repository(tmp_path / "one\ntwo")

    with pytest.raises(SegueError, match="line break"):
        find_checkout(tmp_path / "one\ntwo")
