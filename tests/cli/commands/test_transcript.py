import json

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from segue.actors.errors import SegueError
from segue.actors.trace.format import line_of
from segue.cli.app import build
from segue.simulator.player.play import play_transcript
from segue.simulator.simulation import Simulation
from support.transcripts import lines_in, plan_of, statuses


@pytest.fixture
def simulation():
    simulation = Simulation(plan_of('[[tasks]]\nid = "a"\nobjective = "Do it."'), generation="basic")
    simulation.run()
    return simulation


@pytest.fixture
def trace(tmp_path, simulation):
    path = tmp_path / "trace.jsonl"
    path.write_bytes(simulation.driver.disk)
    return path


def transcript(*words):
    return CliRunner().invoke(build("transcript"), ["transcript", *map(str, words)], catch_exceptions=False)


def test_every_line_is_a_call_and_the_file_plays(tmp_path, trace):
    out = tmp_path / "out.jsonl"
    out.write_text("An earlier export, which anyone can read.\n" * 10_000)
    out.chmod(0o644)

    told = json.loads(transcript(trace, "-o", out, "--json").stdout)

    lines = lines_in(out)
    assert told["calls"] == len(lines)
    assert all(
        line.keys() - {"segue"} == {"at", "argv", "exit", "stdout", "stderr", "took"} for line in lines
    )
    assert [line["at"] for line in lines] == sorted(line["at"] for line in lines)
    assert not any("--help" in line["argv"] for line in lines)
    assert out.stat().st_mode & 0o077 == 0
    assert transcript(trace).stdout == out.read_text()
    assert json.loads(transcript(trace, "--json").stdout) == lines
    assert statuses(play_transcript(out)) == {"a": "completed"}


def test_a_trace_is_never_overwritten_and_a_bad_place_is_named(tmp_path, trace, simulation):
    with pytest.raises(SegueError, match="is a trace"):
        transcript(trace, "-o", trace)
    with pytest.raises(SegueError, match="cannot write"):
        transcript(trace, "-o", tmp_path / "missing" / "out.jsonl")

    assert trace.read_bytes() == simulation.driver.disk


@pytest.mark.parametrize(
    ("backend", "problem"), [("local", "local backend"), ("superset", "no `superset` call yet")]
)
def test_a_run_with_no_superset_calls_is_refused(trace, simulation, backend, problem):
    header = simulation.driver.header
    trace.write_bytes(line_of(replace(header, environment=replace(header.environment, backend=backend))))

    with pytest.raises(SegueError, match=problem):
        transcript(trace)
