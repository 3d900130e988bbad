import shutil
import subprocess

import pytest

from segue.actors.worker.prepare.project_script import PROBE


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
@pytest.mark.parametrize("code", [0, 7])
def test_the_probe_prints_the_exit_code_in_any_login_shell(shell, code, tmp_path):
    argv = (shutil.which(shell) or pytest.skip(f"needs {shell}"), "-c", f"/bin/sh -c 'exit {code}'\n{PROBE}")
    assert subprocess.check_output(argv, env={"HOME": str(tmp_path)}, text=True) == f"SETUP_EXIT={code}\n"
