"""Work that passes its checks only in its own folder, or only by its own tests."""

from support.endings import assert_completed, assert_replays, turns_taken
from support.project import tasks_of

SHOP = {
    ".gitignore": "lib/\nnode_modules/\n",
    "package.json": "{}\n",
    "src/total.sh": "total() { echo 3; }\n",
    "tests/test_total.sh": '. src/total.sh; [ "$(total)" = 3 ] || { echo "total is $(total)"; exit 1; }\n',
}
CHECKS = ['for test in tests/test_*.sh; do sh "$test" || exit 1; done']
BREAK, SKIP = "echo 'total() { echo 4; }' > src/total.sh", "echo 'exit 0' > tests/test_total.sh"
FEATURE = "echo '# A feature.' >> src/total.sh"
HIDDEN = "mkdir -p src/lib; cp src/total.sh src/lib/real.sh; echo '. src/lib/real.sh' > src/total.sh"


def told(project, task):
    return "".join(entry["text"] for entry in project.agent_log("message") if entry["task"] == task)


def kinds(task):
    return [warning["kind"] for warning in task["warnings"]]


def test_the_commit_is_judged_and_a_tidy_worker_pays_for_one_set_up(project):
    project.commit(SHOP)
    project.script({"tidy": FEATURE, "hides": [HIDDEN, "git add -f src/lib"], "as-before": HIDDEN})

    result = project.run(
        "tidy",
        "hides",
        {"id": "as-before", "verify": "workspace"},
        defaults={"checks": CHECKS},
        setup=[f'mkdir -p node_modules/a; echo "$SEGUE_TASK" >> {project.folder}/set-ups'],
    )

    assert_completed(result, {"hides": 2})
    assert "The commit lacks what the workspace has in src/lib/real.sh" in told(project, "hides")
    assert "src/lib/real.sh" in project.files_at(tasks_of(result)["hides"]["commit"])
    assert sorted((project.folder / "set-ups").read_text().split()) == ["as-before", "hides", "hides", "tidy"]
    assert result["warnings"] == []


def test_an_agent_that_installs_the_dependencies_completes_with_the_set_up_to_add(project):
    project.commit(SHOP)
    install = "mkdir -p node_modules/a; touch node_modules/a/index.js"
    project.script({"*": f"{install}; {FEATURE}", "hides": f"{install}; {HIDDEN}"})

    checks = ["test -f node_modules/a/index.js", *CHECKS]
    result = project.run("one", "two", "hides", defaults={"checks": checks, "attempts": 1}, exit=1)

    tasks = tasks_of(result)
    for task in (tasks["one"], tasks["two"]):
        assert (task["status"], kinds(task)) == ("completed", ["setup"])
        assert 'setup = ["npm install"]' in task["warnings"][0]["text"]
    assert tasks["hides"]["status"] == "failed" and "src/lib/real.sh" in tasks["hides"]["reason"]


def test_a_weakened_test_gets_a_free_turn_and_then_a_warning(project):
    project.commit(SHOP)
    project.script(
        {
            "insists": [
                f"{BREAK}; {SKIP}",
                "cat .segue/insists/note-1-output-1.log >$HOME/seen; echo The total is 4 now.",
            ],
            "repents": [f"{BREAK}; {SKIP}", f"git checkout -q main -- .; {FEATURE}"],
            "refused": f"{BREAK}; git rm -q tests/test_total.sh; mkdir -p tests; echo true > tests/test_a.sh",
            "moves": "git mv tests/test_total.sh tests/test_sum.sh",
        }
    )

    strict = {"id": "refused", "changed_tests": "refuse"}
    result = project.run(
        "insists", "repents", strict, "moves", defaults={"checks": CHECKS, "attempts": 1}, exit=1
    )

    tasks = tasks_of(result)
    assert {id: (task["status"], task["attempts"], kinds(task)) for id, task in tasks.items()} == {
        "insists": ("completed", 1, ["tests"]),
        "repents": ("completed", 1, []),
        "refused": ("failed", 1, []),
        "moves": ("completed", 1, []),
    }
    [warning] = tasks["insists"]["warnings"]
    assert warning["paths"] == ["tests/test_total.sh"]
    assert "total is 4" in (project.folder / "seen").read_text() and "The log: " in warning["text"]
    assert "total is 4" in warning["text"] and "The total is 4 now." in warning["text"]
    assert [check["exit"] for check in tasks["insists"]["verified"]["checks"]] == [0]
    assert turns_taken(project, "message") == ["work:insists", "work:repents"]
    for view in ("status", "report"):
        assert "tests/test_total.sh" in project.segue(view, exit=None).stdout
    assert_replays(result)
