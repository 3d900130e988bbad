"""A reviewer's verdict is the first word of its summary."""

import re

from ..protocol.reports import Report

_APPROVES = re.compile(r"\W*APPROVED\b", re.IGNORECASE)
_OBJECTS = re.compile(r"\W*CHANGES\b", re.IGNORECASE)


def approves(report: Report) -> bool:
    return _APPROVES.match(report.summary) is not None


def has_verdict(report: Report) -> bool:
    return approves(report) or _OBJECTS.match(report.summary) is not None
