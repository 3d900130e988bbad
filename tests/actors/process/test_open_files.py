import errno
import subprocess

import pytest

from segue.actors.protocol import repository as port
from support.git import Project, refusal, running_processes


@pytest.mark.parametrize("code", [errno.EMFILE, errno.ENFILE])
def test_a_shortage_is_no_failed_check_and_passes(tmp_path, monkeypatch, code):
    def refuse(*_, **__):
        raise OSError(code, "Too many open files")

    with running_processes(tmp_path / "registry") as processes:
        project = Project(tmp_path, processes)
        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "Popen", refuse)
            assert "ulimit -n" in refusal(project.run(project.root, "true", "plain"), "unknown")
        assert project.run(project.root, "true", "plain") == port.Ran(0)
