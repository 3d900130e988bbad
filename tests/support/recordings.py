"""Recorded calls of the real Superset CLI 1.24.2: in tests/recordings, and more beside the repository."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from segue.actors.protocol.sessions import Output

_TESTS = Path(__file__).parents[1]
_FOLDERS = (_TESTS.parents[1] / "shared" / "recordings" / "superset-1.24", _TESTS / "recordings")
_PATHS = {path.stem: path for folder in _FOLDERS for path in folder.glob("*.jsonl")}
STORIES = sorted(_PATHS)


class Recorded(NamedTuple):
    line: int
    at_ms: int
    argv: list[str]
    output: Output


def path_of(name):
    return _PATHS.get(name) or pytest.skip(f"The recording {name} is not here.")


def story(name):
    calls = map(json.loads, path_of(name).read_bytes().splitlines())
    return [
        Recorded(
            line, int(call["at"] * 1000), call["argv"], Output(call["exit"], call["stdout"], call["stderr"])
        )
        for line, call in enumerate(calls, 1)
    ]


def recorded(name, line):
    return story(name)[line - 1].output
