"""A stored tag, field and default is permanent. A class's name, or its module, is not."""

import json
from pathlib import Path
from typing import Literal

import msgspec
import pytest

from segue.actors.protocol.values import Header
from segue.actors.trace.format import StoredStep
from support.interface import shapes, unreadable

ROOTS = {"header": Header, "step": StoredStep}


def test_what_format_1_stores_keeps_its_names_types_and_defaults():
    pinned = json.loads(Path(__file__).with_name("format-1.shapes.json").read_text())

    assert list(unreadable(pinned, shapes(**ROOTS), ROOTS)) == []


def step_with(fields, name="Event", tag="event", **options):
    event = msgspec.defstruct(name, fields, tag=tag, kw_only=True, **options)
    return shapes(step=msgspec.defstruct("Step", [("events", tuple[event, ...])]))


KIND = ("kind", Literal["a", "b"], "a")


@pytest.mark.parametrize(
    ("now", "complaint"),
    [
        (step_with([KIND], name="Renamed"), None),
        (step_with([("sort", *KIND[1:])], rename={"sort": "kind"}), None),
        (step_with([("kind", Literal["a", "b", "c"], "a"), ("more", int, 0)]), None),
        (step_with([KIND], tag="other"), "step.events cannot hold type=event"),
        (step_with([]), "step.events:event.kind is gone"),
        (step_with([(*KIND[:2], "b")]), "step.events:event.kind has another default"),
        (step_with([("kind", Literal["a"], "a")]), "step.events:event.kind cannot hold 'b'"),
        (step_with([KIND, ("more", int)]), "step.events:event.more has no default"),
    ],
)
def test_only_a_change_that_old_traces_would_feel_is_refused(now, complaint):
    assert list(unreadable(step_with([KIND]), now, ["step"])) == [complaint] * bool(complaint)


if __name__ == "__main__":  # Pins today's shapes.
    lines = (f"{json.dumps(path)}: {json.dumps(fields)}" for path, fields in sorted(shapes(**ROOTS).items()))
    Path(__file__).with_name("format-1.shapes.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
