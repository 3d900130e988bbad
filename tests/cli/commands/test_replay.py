import pytest

from segue.actors.errors import SegueError
from segue.actors.policy import retry
from support.played import invoke, invoke_json, lied, saved


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return saved(tmp_path, lied())


def first_step(trace, kind):
    return invoke_json("log", trace, "--kind", kind)[0]["seq"]


def test_a_copied_trace_is_told_and_ends_with_its_table(trace):
    story, _, table = invoke("replay", trace.name).stdout.partition("\n\n")

    assert "Check `pytest tests/api` exited 1." in story
    assert story.endswith("Run failed: 1 of 4 tasks completed.")
    assert all(task in table for task in ("api", "ui", "e2e", "docs"))


def test_until_gives_the_run_as_it_stood(trace):
    seq = first_step(trace, "task_failed")

    before, after = (invoke_json("replay", trace, "--until", each) for each in (seq - 1, seq))

    assert (before["state"], before["tasks"][0]["status"]) == ("running", "running")
    assert after["tasks"][0]["status"] == "failed"
    assert "Failed:" not in invoke("replay", trace, "--until", seq - 1).stdout
    assert {task["status"] for task in invoke_json("replay", trace, "--until", 0)["tasks"]} == {"pending"}
    assert "The trace ends at step" in invoke("replay", trace, "--until", 10**6).stderr


def test_check_passes_on_the_code_that_made_the_trace(trace):
    assert "same decisions" in invoke("replay", trace, "--check").stdout
    assert invoke_json("replay", trace, "--check")["divergence"] is None


def test_check_names_the_first_step_that_is_decided_differently(trace, monkeypatch):
    seq = first_step(trace, "job_faulted")
    monkeypatch.setattr(retry, "next_agent", lambda *_: None)

    text = invoke("replay", trace, "--check", exit=1).stdout
    result = invoke_json("replay", trace, "--check", exit=1)

    assert text.startswith(f"Step {seq} ")
    assert '- event  {"type":"job_tried"' in text
    assert '+ event  {"type":"task_failed"' in text
    assert result["state"] == "failed"
    assert result["divergence"]["seq"] == seq
    assert result["divergence"]["recorded"]["events"] != result["divergence"]["decided"]["events"]
    invoke("replay", trace, "--check", "--until", seq - 1)
    assert "Attempt 2 of 2" in invoke("replay", trace).stdout


def test_check_reports_code_that_raises(trace, monkeypatch):
    monkeypatch.setattr(retry, "next_agent", lambda *_: 1 / 0)

    assert "It raises ZeroDivisionError" in invoke("replay", trace, "--check", exit=1).stdout


def test_a_torn_trace_is_told_up_to_its_last_whole_step(tmp_path):
    result = invoke("replay", saved(tmp_path, lied()[:-5]))

    assert "torn line" in result.stderr
    assert "Launched" in result.stdout


@pytest.mark.parametrize("words", [("replay",), ("log",), ("report",), ("why", "api", "--run")])
def test_damage_is_named_by_its_line(tmp_path, words):
    lines = lied().split(b"\n")
    lines[9] = lines[9].replace(b'"seq"', b'"Seq"')

    with pytest.raises(SegueError, match="line 10: the trace is damaged"):
        invoke(*words, saved(tmp_path, b"\n".join(lines)))


@pytest.mark.parametrize("origin", ["", ', "segue": {"origin": {"setting": {}}}'])
def test_a_transcript_is_named_as_one_with_the_command_that_plays_it(tmp_path, origin):
    transcript = saved(tmp_path, f'{{"at": 0, "argv": ["schema"], "exit": 1{origin}}}\n'.encode())

    with pytest.raises(SegueError, match="this is a transcript, not a trace") as raised:
        invoke("replay", transcript)

    assert f"segue simulate --transcript {transcript}" in raised.value.fix
