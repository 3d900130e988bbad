"""What a worker and a person are given when checks fail."""

from pathlib import Path

import pytest

SECRET = "made-up-3f9a71c2e5"
LONG = "printf 'ROOT_%s\\n' CAUSE; seq 5000; printf 'MID_%s\\n' WAY; echo $SHOP_TOKEN; seq 5000; exit 1"


@pytest.mark.slow
def test_the_whole_log_reaches_the_worker_and_the_views_and_not_the_trace(project):
    project.env["SHOP_TOKEN"] = SECRET
    given = project.folder / "given"
    project.script({"a": ["echo 1 >a.txt", f"cp -R .segue/a {given}"]})

    result = project.run({"id": "a", "checks": [LONG, "echo also; exit 2"], "attempts": 2}, exit=1)

    note, log = (given / "note-1.md").read_text(), (given / "note-1-output-1.log").read_text()
    assert "ROOT_CAUSE" in note and "[segue cut " in note and "\nalso\n" in note
    assert ".segue/a/note-1-output-1.log" in note and ".segue/a/note-1-output-2.log" in note
    assert "MID_WAY\n[masked]\n" in log and "[segue cut " not in log
    trace = project.traces()[0].read_text()
    assert "You have 1 attempt left." in trace and "MID_WAY" not in trace
    path = result["tasks"][0]["verified"]["checks"][0]["log"]
    assert Path(path).read_text() == log
    assert path in project.segue("why", "a", exit=None).stdout
    assert path in project.segue("report", exit=None).stdout
