from support.project import WRITE_OWN_FILE, tasks_of


def test_a_diamond_ends_with_all_the_work_on_its_last_branch(project):
    project.script({"left": ["echo wrong > wrong.txt", f"rm wrong.txt; {WRITE_OWN_FILE}"]})

    result = project.run(
        "top",
        {"id": "left", "after": ["top"]},
        {"id": "right", "after": ["top"]},
        {"id": "bottom", "after": ["left", "right"]},
        defaults={"checks": ['test -f "$SEGUE_TASK.txt"']},
    )

    tasks = tasks_of(result)
    assert result["state"] == "completed"
    assert [task["attempts"] for task in tasks.values()] == [1, 2, 1, 1]
    assert project.files_at(tasks["bottom"]["branch"]) == {"README.md", *(f"{id}.txt" for id in tasks)}
    assert sorted(entry["task"] for entry in project.agent_log("launch")) == sorted(tasks)
    assert project.files_at("main") == {"README.md"}
