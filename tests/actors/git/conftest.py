import pytest

from support.git import Project, running_processes


@pytest.fixture
def processes(tmp_path):
    with running_processes(tmp_path / "registry") as processes:
        yield processes


@pytest.fixture
def project(tmp_path, processes):
    return Project(tmp_path, processes)
