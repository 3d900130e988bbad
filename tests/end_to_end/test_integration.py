"""From several tasks to one reviewed branch."""

import json

import pytest

from support.endings import assert_completed, assert_replays, turns_taken
from support.project import WRITE_OWN_FILE, tasks_of

REPAIR = """
if grep -q '^<<<<<<<' list.txt; then printf 'apples\\npears\\n' > list.txt
else [ "$(grep -l 'not found' "$SEGUE_INPUTS"/failure* | wc -l)" -eq 2 ] && echo welcome > uses/new.sh; fi
"""
EVERY_USE_WORKS = 'set -e; . ./lib.sh; for use in uses/*.sh; do . "./$use"; done'


@pytest.mark.slow
def test_a_conflict_and_a_clash_end_on_one_branch_and_the_checkout_is_untouched(project):
    project.commit({"list.txt": "none\n", "lib.sh": "greet() { :; }\n", "uses/old.sh": "greet\n"})
    project.script(
        {
            "apples": "echo apples > list.txt",
            "pears": "echo pears > list.txt",
            "rename": "echo 'welcome() { :; }' > lib.sh; echo welcome > uses/old.sh",
            "use": "echo greet > uses/new.sh",
            "repair:*": REPAIR,
        }
    )
    (project.root / "list.txt").write_text("staged\n")
    project.git("add", "list.txt")
    (project.root / "list.txt").write_text("mine\n")
    (project.root / "notes.txt").write_text("mine\n")

    def checkout():
        views = (("status", "--porcelain=2", "--branch"), ("diff",), ("diff", "--cached"), ("reflog",))
        return [project.git(*view) for view in views], (project.root / "notes.txt").read_text()

    before = checkout()
    tasks = ("apples", "pears", "rename", "use", "docs", {"id": "last", "after": ["docs"]})
    plan = project.plan(*tasks, defaults={"checks": [EVERY_USE_WORKS]}, integrate={})

    done = project.segue("run", plan, "--no-wait", "--json")

    result = json.loads(done.stdout)
    assert_completed(result)
    assert "uncommitted changes that workers will not see: list.txt, notes.txt" in done.stderr
    branch = result["integration"]["branch"]
    assert project.git("rev-parse", branch) == result["integration"]["commit"]
    assert [check["exit"] for check in result["integration"]["checks"]] == [0]
    landed = project.git("log", "--reverse", "--format=%(trailers:key=Segue-Task,valueonly)", branch).split()
    assert landed == result["integration"]["landed"] and sorted(landed) == sorted(tasks_of(result))
    assert project.git("show", f"{branch}:list.txt") == "apples\npears"
    assert project.git("show", f"{branch}:uses/new.sh") == "welcome"
    assert sum(turn.startswith("repair:") for turn in turns_taken(project)) == 2
    assert checkout() == before


@pytest.mark.slow
def test_no_identity_ff_only_and_hooks_do_not_break_commits_or_merges(project):
    project.git("config", "user.useConfigOnly", "true")
    project.git("config", "merge.ff", "only")
    hooks = {
        "pre-commit": "if git diff --cached | grep -q TODO; then echo 'No TODOs, please.'; exit 1; fi",
        "pre-merge-commit": "exit 1",
        "commit-msg": "! grep -qi '^merge\\|^integrate' \"$1\"",
    }
    for name, text in hooks.items():
        hook = project.root / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\n{text}\n")
        hook.chmod(0o755)
    project.script(
        {"left": ["echo TODO > left.txt", f"grep -q 'No TODOs' .segue/left/note-* && {WRITE_OWN_FILE}"]}
    )

    result = project.run("left", "right", {"id": "both", "after": ["left", "right"]}, integrate={})

    assert_completed(result, attempts={"left": 2})
    assert project.files_at(result["integration"]["branch"]) == {
        "README.md",
        "left.txt",
        "right.txt",
        "both.txt",
    }
    assert "user.name" not in project.git("config", "--list", "--local")


@pytest.mark.slow
def test_reviews_by_an_agent_and_by_a_person_send_work_back_until_it_is_approved(project):
    verdict = """
    if grep -q '^+tested' "$SEGUE_INPUTS/diff.patch"; then echo APPROVED
    else echo 'Add the word tested.' > "$SEGUE_FINDINGS"; echo CHANGES needed; fi
    """
    project.script(
        {
            "review:*": verdict,
            "api": [
                WRITE_OWN_FILE,
                "grep -q 'word tested' .segue/api/note-*-findings.md && echo tested >> api.txt",
            ],
            "stubborn": "echo again >> stubborn.txt",
            "page": [WRITE_OWN_FILE, 'case "$MESSAGE" in *"a title"*) echo title >> page.txt;; esac'],
        }
    )
    tasks = ({"id": "api", "review": "scripted"}, {"id": "stubborn", "review": "scripted"})

    waiting = project.run(*tasks, {"id": "page", "review": "human"}, integrate={}, exit=3)

    assert [task["status"] for task in waiting["tasks"]] == ["completed", "failed", "blocked"]
    assert [review["approved"] for review in tasks_of(waiting)["api"]["reviews"]] == [False, True]
    assert "+page" in project.segue("inbox").stdout
    assert project.files_at(waiting["integration"]["branch"]) == {"README.md", "api.txt"}

    project.segue("deny", "page", "Give it a title.")
    assert "+title" in project.json("resume", "--no-wait", exit=3)["questions"][0]["evidence"]
    project.segue("approve", "page")
    result = project.json("resume", "--no-wait", exit=1)

    branch = result["integration"]["branch"]
    assert project.files_at(branch) == {"README.md", "api.txt", "page.txt"}
    assert project.git("show", f"{branch}:api.txt", f"{branch}:page.txt") == "api\ntested\npage\ntitle"
    assert_replays(result)
