"""What a reviewer is given, and what a task hands on after several turns."""

import pytest

from support.project import tasks_of

WEAKEN = "echo '* -diff' > .gitattributes; echo broken-$$ > code.txt; echo true > tests/run.sh; echo"
TASK = {"id": "a", "setup": ["touch deps"], "checks": ["sh tests/run.sh"]}
START = {".gitignore": "deps\n", "code.txt": "works\n", "tests/run.sh": "grep works code.txt\n"}


@pytest.mark.slow
def test_a_reviewer_has_the_set_up_the_results_the_warnings_the_diff_and_the_last_round(project):
    project.commit(START)
    given = project.folder / "given"
    project.script(
        {
            "a": [f"{WEAKEN} Added the orders page", "echo It is obsolete", f"{WEAKEN} Renamed it"],
            "review:a": [
                'echo "Call it basket" > "$SEGUE_FINDINGS"; echo "CHANGES: a poor name"',
                f'{{ ls; cat "$SEGUE_INPUTS"/*; }} > {given}; echo APPROVED',
            ],
        }
    )

    task = tasks_of(project.run({**TASK, "review": "scripted"}))["a"]

    first, second = (each["text"] for each in project.agent_log("launch") if each["role"] == "review")
    assert "`sh tests/run.sh` exited 0" in first
    assert "The worker says: It is obsolete" in first
    assert "CHANGES: a poor name" in second
    for words in ("\ndeps\n", "\n+broken", "-grep works code.txt", "Call it basket"):
        assert words in given.read_text()
    assert task["claimed"]["summary"] == "Added the orders page. Later: It is obsolete. Later: Renamed it"


@pytest.mark.slow
def test_a_person_who_reviews_sees_the_warnings_above_the_diff(project):
    project.commit(START)
    project.script({"a": f"{WEAKEN} It is obsolete"})

    (question,) = project.run({**TASK, "review": "human"}, exit=None)["questions"]

    assert "It has warnings (tests)." in question["text"]
    assert question["evidence"].index("It is obsolete") < question["evidence"].index("+broken")
