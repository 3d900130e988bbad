import json
import subprocess
import sys
from importlib.resources import files

import pytest
import typer

from segue.actors.errors import SegueError
from segue.cli.demo import offline
from segue.cli.demo.offline import STORIES


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(offline.time, "sleep", taken.append)
    return taken


def play(name, as_json=False):
    with pytest.raises(typer.Exit) as leaving:
        offline.play(name, as_json)
    return leaving.value.exit_code


def test_the_demo_s_story_catches_a_false_claim_and_a_skip_and_starts_no_program(capsys, monkeypatch, pauses):
    monkeypatch.setattr(subprocess, "Popen", None)

    assert play(None) == 0

    told = capsys.readouterr().out
    assert told.index("test_coupons.py` exited 1") < told.index("test_coupons.py` passed")
    starting = "With the starting tests, `sh test.sh tests/test_shipping.py`"
    assert told.index(f"{starting} exited 1") < told.index(f"{starting} passed")
    assert "5 of 5 tasks completed" in told
    assert pauses == []


@pytest.mark.parametrize("name", STORIES)
def test_every_story_gives_one_json_value(capsys, name):
    assert play(name, as_json=True) == 0

    out, err = capsys.readouterr()
    assert (json.loads(out)["state"], json.loads(out)["simulated"]) == ("completed", True)
    assert STORIES[name].source in err


def test_a_terminal_gets_a_watchable_pace(monkeypatch, pauses):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    play(None)

    assert 5 < sum(pauses) < 40


def test_an_unknown_name_lists_every_story_that_is_shipped():
    with pytest.raises(SegueError) as refusal:
        offline.play("nope", False)

    shipped = {each.name for each in files("segue.traces").iterdir() if each.name.endswith(".jsonl")}
    assert shipped == {story.file for story in STORIES.values()}
    assert all(name in refusal.value.fix for name in STORIES)
