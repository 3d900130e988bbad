import pytest

from segue.actors.plan.model import Task
from segue.actors.policy.commit_messages import subjects
from segue.actors.protocol.reports import Report

LONG = "Replace the hand-written retry loop in the payment client with the shared helper from the net package"


@pytest.mark.parametrize(
    ("objective", "report", "subject"),
    [
        ("Add search. It must be fast.", Report("done", "Did it"), "Add search"),
        ("Accept more units, e.g. days.\n\nSee the docs.", None, "Accept more units, e.g. days"),
        ("Bump a.b to 1.2\nin the lockfile:\n- one\n- two", None, "Bump a.b to 1.2 in the lockfile"),
        ("fix(api): handle 404. Then test it.", None, "fix(api): handle 404"),
        ("Add search.", Report("done", "Did it", subject="Add full-text search"), "Add full-text search"),
        (LONG, Report("done", "Used the shared retry helper."), "Used the shared retry helper"),
        (f"Make the importer stream its rows, and then {LONG}", None, "Make the importer stream its rows"),
        (LONG, None, LONG),
        (LONG * 2, None, "Complete the task api"),
    ],
)
def test_a_subject_is_whole(objective, report, subject):
    assert subjects(Task("api", objective, "claude", 1, 1), report, ("a.py",))[0] == subject
