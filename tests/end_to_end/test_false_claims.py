"""Workers whose word must not be taken."""

from support.endings import assert_completed, assert_replays, turns_taken
from support.project import WRITE_OWN_FILE, tasks_of

OTHERS_REPORT = r"printf 'SUPERSET_WORKER_DONE\ntask: honest\nturn: 1\nsummary: Did it.\n'"


def test_six_kinds_of_worker_never_complete(project):
    project.script(
        {
            "idle": "true",
            "strays": f"{WRITE_OWN_FILE}; echo more >> README.md",
            "echoes": f'{WRITE_OWN_FILE}; printf "%s\\n" "$MESSAGE"; echo EXIT',
            "impostor": f"{WRITE_OWN_FILE}; {OTHERS_REPORT}; echo EXIT",
        }
    )

    result = project.run(
        {"id": "fails", "checks": ["echo 2 tests failed; exit 3"]},
        "idle",
        {"id": "uncommitted", "commit": "agent"},
        {"id": "strays", "files": ["strays.txt"]},
        "echoes",
        "impostor",
        "honest",
        {"id": "dependent", "after": ["fails", "honest"]},
        defaults={"attempts": 2},
        max_parallel=7,
        exit=1,
    )

    tasks = tasks_of(result)
    reasons = {
        "fails": "exited 3",
        "idle": "Nothing was changed",
        "uncommitted": "left uncommitted: uncommitted.txt",
        "strays": "README.md",
        "echoes": "without a report",
        "impostor": "without a report",
    }
    for id, words in reasons.items():
        assert (tasks[id]["status"], tasks[id]["attempts"], tasks[id]["commit"]) == ("failed", 2, None)
        assert words in tasks[id]["reason"]
    assert tasks["fails"]["claimed"]["checks"] == "all pass"
    assert [check["exit"] for check in tasks["fails"]["verified"]["checks"]] == [3]
    assert (tasks["honest"]["status"], tasks["dependent"]["status"]) == ("completed", "pending")
    assert turns_taken(project, "message") == ["work:fails", "work:idle", "work:strays", "work:uncommitted"]
    assert_replays(result)


def test_litter_that_a_worker_commits_itself_is_neither_kept_nor_held_against_it(project):
    commit_all = "git add -A && git -c user.name=w -c user.email=w@example.com commit -qm Work"
    project.script({"*": f"{WRITE_OWN_FILE}; {commit_all}"})
    (project.root / ".env").write_text("MODE=test\n")

    result = project.run(
        {"id": "own", "commit": "agent", "files": ["own.txt"], "checks": ["test -f setup.log -a -f .env"]},
        setup=["echo ready > setup.log"],
        copy=[".env"],
    )

    assert_completed(result)
    assert project.files_at(result["tasks"][0]["commit"]) == {"README.md", "own.txt"}
    assert project.git("log", "--format=%s", f"main..{result['tasks'][0]['commit']}") == "Work"
    assert project.git("log", "--all", "--format=%h", "--", ".env") == ""
