import shutil

import pytest

from support.project import Project


@pytest.fixture
def project(tmp_path_factory):
    if shutil.which("tmux") is None:
        pytest.skip("needs tmux")
    made = Project(tmp_path_factory.mktemp("p").resolve())
    yield made
    made.close()
