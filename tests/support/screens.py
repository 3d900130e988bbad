"""Captures of real agent programs, with model-labelled expectations.

A few are kept as fixtures. The whole set, beside the repository, is used when it is there.
"""

import json
from pathlib import Path

SHARED = Path(__file__).parents[3] / "shared"


def json_lines(path):
    if not path.exists():
        return []
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


FIXTURES = json_lines(Path(__file__).parents[1] / "actors/agents/fixtures/screens.jsonl")
_SHARED_CASES = [
    case | {"text": (SHARED / "screens" / case["file"]).read_text("utf-8")}
    for case in json_lines(SHARED / "screens/cases.jsonl")
]
CASES = list({case["file"]: case for case in (*FIXTURES, *_SHARED_CASES)}.values())


def fixture(name):
    return next(case for case in FIXTURES if case["file"] == f"{name}.txt")


def hard_wrapped(text, cols):
    return "\n".join(
        line[at : at + cols] for line in text.split("\n") for at in range(0, len(line) or 1, cols)
    )


def wrong_fields(report, fields):
    """The expected fields that the report does not have."""
    found = {key: getattr(report, key) for key in fields if key != "task"}
    expected = dict(fields)
    if isinstance(files := expected.get("files"), str):
        expected["files"] = [] if files == "none" else files.split(", ")
    return {
        key: value
        for key, value in found.items()
        if (list(value) if key == "files" else value) != expected[key]
    }
