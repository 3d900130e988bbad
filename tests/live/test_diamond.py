from .project import README, tasks_of

# Each task copies a file that only its dependencies can have made. No folder is trusted beforehand.
# Under [permissions] the sandbox of Codex is read-only, so its model has to ask.
DIAMOND = """
[permissions]
allow = ["cp *"]

[[tasks]]
id = "top"
agent = "claude"
objective = "Make the first file.\\nASK: cp README.md top.txt"
checks = ["cmp README.md top.txt"]

[[tasks]]
id = "left"
agent = "codex"
after = ["top"]
objective = "Copy it.\\nASK: cp top.txt left.txt"
checks = ["cmp README.md left.txt"]

[[tasks]]
id = "right"
agent = "claude"
after = ["top"]
objective = "Copy it.\\nASK: cp top.txt right.txt"
checks = ["cmp README.md right.txt"]

[[tasks]]
id = "bottom"
agent = "codex"
after = ["left", "right"]
objective = "Copy both.\\nASK: cp left.txt bottom-left.txt\\nASK: cp right.txt bottom-right.txt"
checks = ["cmp bottom-left.txt bottom-right.txt"]
"""

WORK = {
    "top": ["top.txt"],
    "left": ["left.txt"],
    "right": ["right.txt"],
    "bottom": ["bottom-left.txt", "bottom-right.txt"],
}


def test_the_last_branch_of_a_diamond_holds_the_work_of_all_four(project_with):
    project = project_with("claude", "codex")

    result = project.run(DIAMOND)

    tasks = tasks_of(result)
    assert result["state"] == "completed"
    assert {name: sorted(task["verified"]["files"]) for name, task in tasks.items()} == WORK
    last = tasks["bottom"]["branch"]
    for name, task in tasks.items():
        assert (task["status"], task["attempts"]) == ("completed", 1)
        assert task["claimed"]["summary"] == f"Ran the commands of {name}."
        assert [check["exit"] for check in task["verified"]["checks"]] == [0]
        project.git("merge-base", "--is-ancestor", task["commit"], last)
        for file in WORK[name]:
            assert project.git("show", f"{last}:{file}") == README
    assert project.files_at(last) == {"README.md"}.union(*WORK.values())
    assert project.files_at("main") == {"README.md"}
    assert project.git("status", "--porcelain") == ""
