import json

import pytest

from segue.cli.commands.read_screen import read_screen
from support.dormant import segue
from support.screens import CASES, SHARED, json_lines

REPORT = (
    "SUPERSET_WORKER_DONE\ntask: 注文\nsummary: Did it.\nfiles: a.py, b.py\nchecks: none\nhandoff: none\n"
)


@pytest.fixture
def read(tmp_path, capsys):
    def read(case, agent=None):
        (tmp_path / "screen").write_bytes(case["text"].encode())
        read_screen(str(tmp_path / "screen"), case["task"], agent, json=True)
        return json.loads(capsys.readouterr().out)

    return read


@pytest.mark.parametrize("told", [False, True])
def test_real_screens(read, told):
    for case in (case for case in CASES if case["on_screen"] in (None, "whole")):
        found = read(case, case["agent"] if told else None)
        if "files" in found["fields"]:
            found["fields"]["files"] = ", ".join(found["fields"]["files"]) or "none"
        assert (found["state"], found["command"]) == (case["expect"], case["command"]), case["file"]
        assert (case["fields"] or {}).items() <= found["fields"].items(), case["file"]


def test_envelopes_seen_in_the_wild(read):
    if not (cases := json_lines(SHARED / "envelopes.jsonl")):
        pytest.skip("the envelopes are not beside the repository")
    for case in cases:
        found = read(case)
        assert found["report"] == case["expect"], case["name"]
        assert (case["fields"] or {}).items() <= found["fields"].items(), case["name"]


@pytest.mark.parametrize(
    "data",
    [
        REPORT.encode("utf-16"),
        REPORT.replace("\n", "\r\n").encode("utf-8-sig"),
        b"\x80\0\n" + REPORT.encode(),
    ],
)
def test_stdin_may_hold_any_bytes(data):
    found = segue("read-screen", "-", "--task", "注文", "--json", stdin=data).json

    assert (found["report"], found["fields"]["files"]) == ("done", ["a.py", "b.py"])


def test_people_get_the_fields_as_text_and_a_missing_file_as_an_error(tmp_path):
    assert "summary:  Did it." in segue("read-screen", "-", "--task", "注文", stdin=REPORT).stdout
    assert "cannot read" in segue("read-screen", tmp_path / "none", "--task", "a", exit=2).stderr
