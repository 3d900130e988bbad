"""The agents that a recording starts, and the task that each is for."""

import re
from typing import NamedTuple

from .calls import Recorded

_OWN = re.compile(r"\s*\[segue \S+\] (\w+) for task (.+)")
_IN_TEMPLATE = re.compile(r"SUPERSET_WORKER_\w+\W+task: *([^\s<>]+)")
_LABELLED = re.compile(
    r"^[\s#*-]*task(?:[ _]id)?\**:\**[ \t]*[`'\"]?([^\s`'\"<>]+?)[`'\".]?[ \t]*$", re.I | re.M
)


class Launch(NamedTuple):
    call: Recorded
    host: str
    workspace: str
    terminal: str
    """"" when none is known to have started."""
    task: str
    role: str

    @property
    def prompt(self) -> str:
        return self.call.words.flag("prompt")

    @property
    def agent(self) -> str:
        return self.call.words.flag("agent")


def task_in(text: str) -> tuple[str, str]:
    """The task that a prompt or a screen names, or "", and the role that it gives."""
    if own := _OWN.match(text):
        return own[2], own[1].lower()
    named = _IN_TEMPLATE.search(text) or _LABELLED.search(text)
    return named[1] if named else "", "work"
