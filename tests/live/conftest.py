import shutil
import tempfile
from pathlib import Path

import pytest

from .home import AGENTS_VARIABLE, installed_programs
from .project import Project
from .rig import Rig


@pytest.fixture
def project_with(request):
    """Gives a project in a fresh rig, or skips when one of the named agent programs is not installed."""

    def start(*agents):
        if missing := [agent for agent in agents if agent not in installed_programs()]:
            pytest.skip(f"opt-in: set {AGENTS_VARIABLE} to a folder that has {' and '.join(missing)}")
        root = Path(tempfile.mkdtemp(prefix="live-")).resolve()  # tmp_path is too long for sockets.
        failures_before = request.session.testsfailed
        rig = Rig(root).__enter__()

        def close():
            rig.__exit__()
            if request.session.testsfailed > failures_before:
                print(f"The trace and the workspaces are kept in {root}")
            else:
                shutil.rmtree(root)

        request.addfinalizer(close)
        if "opencode" in agents:  # Its very first starts race to make its database, and the loser exits.
            rig.run("opencode", "session", "list", cwd=rig.home)
            # It leaves the lock of an install behind, for which the next start would wait a minute.
            shutil.rmtree(rig.home / ".local/state/opencode/locks", ignore_errors=True)
        return Project(rig)

    return start
