import json
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from segue.actors.engine.replay import first_divergence
from segue.actors.engine.summary import summarize
from segue.actors.errors import SegueError
from segue.actors.store.trace_file import TraceReader
from segue.actors.trace import deltas
from segue.actors.trace.codec import Decoder, decode_header
from segue.actors.trace.format import FORMAT, line_of
from support.profiles import scaled
from support.stories import Story

STORY = Story("a", {"id": "b", "after": "a"}, generation="basic", inject=[("no-work", "a")]).run()
TRACE = bytes(STORY.driver.disk)
HEADER_BYTES = TRACE.index(b"\n") + 1


def steps_of(trace):
    lines = BytesIO(trace)
    decode_header(lines.readline(), "t")
    return list(Decoder("t").steps(lines))


def test_a_trace_is_json_lines_that_give_back_every_step():
    assert [json.loads(line).get("seq") for line in TRACE.splitlines()][:3] == [None, 1, 2]
    assert steps_of(TRACE) == STORY.steps


def test_folding_gives_the_state_that_deciding_left(tmp_path):
    (tmp_path / "t").write_bytes(TRACE)

    folded, live = TraceReader(tmp_path / "t").fold(), STORY.driver.ledger

    assert (folded.workers, folded.hosts) == (live.workers, live.hosts)
    assert (folded.sends, folded.calls, folded.timers) == (live.sends, live.calls, live.timers)
    assert vars(folded.coordinator) == vars(live.coordinator)


@scaled(300)
@given(st.integers(HEADER_BYTES, len(TRACE)))
def test_a_trace_cut_at_any_byte_opens_up_to_its_last_whole_step(size):
    assert steps_of(TRACE[:size]) == STORY.steps[: TRACE[:size].count(b"\n") - 1]


@scaled(300)
@given(
    st.integers(0, len(TRACE) - 1) | st.sampled_from([0, HEADER_BYTES - 1, len(TRACE) - 1]),
    st.integers(1, 255),
)
def test_a_changed_byte_is_reported_with_its_line(at, change):
    damaged = bytearray(TRACE)
    damaged[at] ^= change

    with pytest.raises(SegueError, match=rf"line {TRACE[:at].count(10) + 1}\b"):
        steps_of(bytes(damaged))


def test_a_missing_line_is_reported():
    lines = TRACE.splitlines(keepends=True)

    with pytest.raises(SegueError, match="line 6"):
        steps_of(b"".join(lines[:5] + lines[6:]))


@scaled(100)
@given(st.binary(max_size=200) | st.integers(0, HEADER_BYTES - 1).map(lambda size: TRACE[:size]))
def test_what_is_no_trace_is_refused_in_words(content):
    with pytest.raises(SegueError):
        steps_of(content)


def test_a_newer_format_is_refused_by_name():
    header = replace(STORY.driver.header, format=FORMAT + 1, version="9.0")

    with pytest.raises(SegueError, match=rf"format {FORMAT + 1}.*segue 9\.0"):
        steps_of(line_of(header))


def test_a_reader_follows_a_growing_file(tmp_path):
    path = tmp_path / "t"
    path.write_bytes(TRACE[: len(TRACE) // 2])
    reader = TraceReader(path)
    first = list(reader.steps())

    path.write_bytes(TRACE)

    assert first + list(reader.steps()) == STORY.steps


def test_replay_names_the_first_step_that_is_decided_differently(monkeypatch):
    assert first_divergence(STORY.driver.header, STORY.steps) is None
    monkeypatch.setattr("segue.actors.policy.retry.next_agent", lambda *_: None)

    divergence = first_divergence(STORY.driver.header, STORY.steps)

    assert type(divergence.recorded.message).__name__ == "Rejected"
    assert divergence.decided.events != divergence.recorded.events


ROWS = st.lists(st.sampled_from(["", "short", "a row that is long enough", "another long row, é中", "\\n"]))


@scaled(300)
@given(ROWS, ROWS, st.sampled_from(["\n", "\\n"]))
def test_a_screen_comes_back_from_its_differences(old, new, separator):
    old, new = separator.join(old), separator.join(new)

    assert deltas.restore(old, deltas.difference(old, new)) == new


def test_a_screen_that_scrolled_stores_only_its_new_rows():
    rows = [f"line {number} of the build's output\n" for number in range(200)]

    pieces = deltas.difference("".join(rows[:190]), "".join(rows[10:]))

    assert [piece for piece in pieces if isinstance(piece, str)] == ["".join(rows[190:])]


def test_the_kept_trace_of_format_1_still_opens_whole():
    path = Path(__file__).with_name("format-1.jsonl")

    summary = summarize(TraceReader(path).fold(), None, live=False)

    assert len(list(TraceReader(path).steps())) == path.read_bytes().count(b"\n") - 1
    assert (summary.state, summary.integration.landed) == ("completed", ["schema", "web", "api"])
    assert [(task.id, task.attempts) for task in summary.tasks] == [
        ("schema", 2),
        ("api", 1),
        ("web", 1),
        ("audit", 1),
    ]
