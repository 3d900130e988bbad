from importlib.resources import as_file, files

import pytest

from segue.actors.store.folder import RunFolder
from segue.actors.store.trace_file import TraceReader
from support.modelled import Modelled, segue
from support.world import plan_of


@pytest.mark.parametrize("sweep", [(), ("--seeds", 1)])
def test_a_real_runs_trace_is_never_overwritten(monkeypatch, tmp_path, sweep):
    trace = RunFolder.named(Modelled(monkeypatch, tmp_path, plan_of({"id": "a"})).run()).trace
    before = trace.read_bytes()

    assert "is a trace" in segue("simulate", *sweep, "--trace", trace, exit=2).stderr
    assert trace.read_bytes() == before


def test_a_simulated_trace_gives_way_to_the_next(tmp_path):
    plan, trace = tmp_path / "plan.toml", tmp_path / "out.jsonl"
    for task in ("first", "second"):
        plan.write_text(f'[[tasks]]\nid = "{task}"\nobjective = "Do it."')
        segue("simulate", plan, "--trace", trace)

    assert list(TraceReader(trace).fold().overview.tasks) == ["second"]


def test_a_generation_that_a_transcript_overrules_is_said_to_be_ignored():
    with as_file(files("segue.traces") / "clean.jsonl") as transcript:
        result = segue("simulate", "--transcript", transcript, "--cli", "basic")

    assert "--cli is ignored" in result.stderr
