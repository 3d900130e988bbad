"""Recorded calls of the real Superset CLI 1.24.2, when they lie beside the repository."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from segue.actors.protocol.sessions import Output

FOLDER = Path(__file__).parents[3] / "shared" / "recordings" / "superset-1.24"
STORIES = sorted(path.stem for path in FOLDER.glob("*.jsonl"))


class Recorded(NamedTuple):
    line: int
    at_ms: int
    argv: list[str]
    output: Output


def story(name):
    if not STORIES:
        pytest.skip("The recordings are not here.")
    calls = map(json.loads, (FOLDER / f"{name}.jsonl").read_bytes().splitlines())
    return [
        Recorded(
            line, int(call["at"] * 1000), call["argv"], Output(call["exit"], call["stdout"], call["stderr"])
        )
        for line, call in enumerate(calls, 1)
    ]


def recorded(name, line):
    return story(name)[line - 1].output
