"""A repair answers for the tasks that it brings together."""

import pytest

from support.project import WRITE_OWN_FILE, tasks_of

KEEP_FIRST = "sed -i.bak '/^<<<<<<</d; /^=======/,/^>>>>>>>/d' README.md; rm README.md.bak"
FRUIT = {"apples": "echo apples >> README.md", "pears": "echo pears >> README.md"}
CHECKED = [{"id": id, "checks": ['test -f deps && grep -q "$SEGUE_TASK" README.md']} for id in FRUIT]
APART = "test ! -f apples.txt || test ! -f pears.txt || test -f truce"


def test_a_repair_learns_the_sides_passes_their_checks_and_shows_in_every_view(project):
    project.commit({".gitignore": "deps\n"})
    project.script({**FRUIT, "repair:*": [KEEP_FIRST, "echo pears >> README.md; echo Kept both"]})
    tasks = [{**task, "setup": ["touch deps"]} for task in CHECKED]

    result = project.run(*tasks, {"id": "salad", "after": list(FRUIT)})

    (repair,) = result["repairs"]
    assert (repair["status"], repair["dependent"], repair["attempts"]) == ("accepted", "salad", 2)
    assert [check["exit"] for check in repair["verified"]["checks"]] == [0, 0]
    assert project.git("show", f"{tasks_of(result)['salad']['commit']}:README.md").endswith("apples\npears")
    prompt, feedback = (each["text"] for each in project.agent_log() if each["role"] == "repair")
    assert (
        "to =======, is the work of:\n- apples" in prompt and "to >>>>>>>, is the work of:\n- pears" in prompt
    )
    assert "of pears exited 1" in feedback
    page = project.folder / "report.html"
    project.segue("report", "--html", page)
    for view in (project.segue("status").stdout, project.segue("report").stdout, page.read_text()):
        assert "salad.repair1" in view and "2 checks passed" in view


@pytest.mark.slow
def test_a_task_without_checks_whose_side_is_dropped_does_not_land_unasked(project):
    project.script({**FRUIT, "repair:*": [KEEP_FIRST, "echo Pears are out of season"]})

    result = project.run(*FRUIT, integrate={}, max_parallel=1, exit=None)

    assert result["integration"]["landed"] == ["apples"]
    (question,) = result["questions"]
    assert "README.md lacks what pears wrote, such as: pears" in question["evidence"]
    assert "The repairer says: Pears are out of season" in question["evidence"]


@pytest.mark.slow
def test_a_clashs_repair_answers_to_the_task_that_landed_first(project):
    turns = ["touch truce guard", "rm guard truce apples.txt"]
    project.script({"repair:*": turns})
    apples = {"id": "apples", "protect": ["guard"], "checks": ["test -f apples.txt"]}

    result = project.run(
        apples, "pears", integrate={"checks": [APART], "attempts": 2}, max_parallel=1, exit=1
    )

    assert result["integration"]["landed"] == ["apples"]
    assert "`test -f apples.txt` of apples exited 1" in result["integration"]["left_out"]["pears"]
    assert "Protected files were changed: guard" in project.agent_log("message")[0]["text"]
    assert [(each["kind"], each["status"]) for each in result["repairs"]] == [("clash", "failed")]


@pytest.mark.slow
def test_a_repairs_reviewer_is_warned_of_a_binary_or_deleted_file_that_loses_a_side(project):
    project.commit({"logo.png": "\0old", "old.txt": "old\n"})
    project.script(
        {
            "first": f"printf '\\0first' > logo.png; rm old.txt; {WRITE_OWN_FILE}",
            "second": f"printf '\\0second' > logo.png; echo newer > old.txt; {WRITE_OWN_FILE}",
            "repair:*": "echo One of each has to go",
            "review:*": "echo APPROVED",
        }
    )
    defaults = {"checks": ['test -f "$SEGUE_TASK.txt"']}
    tasks = ({"id": "first", "review": "scripted"}, "second", {"id": "both", "after": ["first", "second"]})

    result = project.run(*tasks, defaults=defaults)

    (warning,) = tasks_of(result)["both"]["warnings"]
    assert (warning["kind"], sorted(warning["paths"])) == ("dropped", ["logo.png", "old.txt"])
    assert [review["approved"] for review in result["repairs"][0]["reviews"]] == [True]
    told = next(
        each["text"] for each in project.agent_log() if (each["role"], each["task"]) == ("review", "both")
    )
    assert "logo.png lacks what second wrote" in told and "old.txt has again what first removed" in told
