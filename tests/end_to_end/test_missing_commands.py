import pytest

from support.project import tasks_of

pytestmark = pytest.mark.slow
MAKE = "echo true > made.sh; chmod +x made.sh"


def test_only_a_command_that_the_work_can_bring_costs_attempts(project):
    project.commit({"test.sh": "true\n"})
    project.script(
        {
            "broke": ["echo nonesuch > test.sh", "echo : > test.sh"],
            "late": ["touch x", MAKE],
            "asked": ["touch x", MAKE],
        }
    )

    result = project.run(
        {"id": "typo", "checks": ["nonesuch -q", "false"]},
        {"id": "broke", "checks": ["sh test.sh"], "changed_tests": "warn"},
        {"id": "late", "checks": ["./made.sh"]},
        {"id": "never", "checks": ["./made.sh"]},
        {"id": "asked", "objective": "Write made.sh.", "checks": ["./made.sh"]},
        exit=1,
    )

    assert {id: (task["status"], task["attempts"]) for id, task in tasks_of(result).items()} == {
        "typo": ("failed", 1),
        "broke": ("completed", 2),
        "late": ("completed", 1),
        "never": ("failed", 1),
        "asked": ("completed", 2),
    }
    assert [each["event"] for each in project.agent_log() if each["task"] == "typo"] == ["launch"]


def test_an_integration_check_that_cannot_run_gets_no_repair(project):
    done = project.segue("run", project.plan("a", integrate={"checks": ["nonesuch"]}), exit=1)

    assert "on the base too" in done.stdout
    assert "the merge failed" not in done.stderr
    assert [each["role"] for each in project.agent_log("launch")] == ["work"]
