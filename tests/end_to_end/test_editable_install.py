import subprocess
import sys

import pytest

from support.project import tasks_of


@pytest.mark.slow
def test_the_agent_the_check_and_the_integration_see_the_work_and_not_the_users_checkout(project):
    project.commit({"src/shop/__init__.py": "TOTAL = 3\n", ".gitignore": ".venv\n__pycache__\n"})
    venv = project.root / ".venv"
    subprocess.run((sys.executable, "-m", "venv", "--without-pip", venv), check=True)
    (next(venv.glob("lib/*/site-packages")) / "shop.pth").write_text(f"{project.root}/src\n")
    project.env["PATH"] = f"{venv}/bin:{project.env['PATH']}"
    is_four = "python -c 'import shop; assert shop.TOTAL == 4'"
    project.script(
        {
            "honest": f"echo 'TOTAL = 2 + 2' > src/shop/__init__.py; {is_four} && echo yes > seen.txt",
            "broken": "echo 'def total(:' > src/shop/__init__.py",
        }
    )

    result = project.run(
        {"id": "honest", "checks": [is_four], "verify": "clean"},
        {"id": "broken", "checks": ["python -c 'import shop'"], "attempts": 1},
        integrate={"checks": [is_four]},
        exit=1,
    )

    assert tasks_of(result)["broken"]["status"] == "failed"
    assert result["integration"]["landed"] == ["honest"]
    assert "seen.txt" in project.files_at(result["integration"]["branch"])


def test_a_check_that_names_the_users_checkout_stops_the_run_before_any_agent(project):
    plan = project.plan({"id": "a", "checks": [f"cd {project.root} && true"]})

    assert "Write . instead" in project.segue("run", plan, exit=2).stderr
    assert "Write . instead" in project.segue("doctor", plan, exit=2).stdout
    assert (project.agent_log(), project.traces()) == ([], [])
