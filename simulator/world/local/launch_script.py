"""Reads what a launch script would start, from its text. No shell runs."""

import re
from typing import NamedTuple

import msgspec

from ....actors.protocol.acp import HolderSetup

_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'";])+"""
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_WRITE = re.compile(rf"printf %s ({_WORD}) >({_WORD})")
_SESSION = re.compile(rf"new-session -d -s ({_WORD}) -x (\d+) -y (\d+)")
_WORKSPACE = re.compile(rf"^cd ({_WORD})", re.M)
_COMMAND = re.compile(rf"^exec((?: {_WORD})+)", re.M)
_PASTE_DELAY = re.compile(r"\bdelay=([\d.]+)")


class LaunchScript(NamedTuple):
    session: str
    cols: int
    rows: int
    workspace: str
    argv: tuple[str, ...]
    prompt: str
    paste_delay_ms: int
    reaches_back: bool
    """Its `read` takes all the rows once a report has scrolled off the screen."""
    closes_earlier_try: bool
    resumes: str
    """The id of a session, or nothing."""
    holder: HolderSetup | None
    """For an ACP agent."""
    allows_suggestions: bool


def read_launch_script(script: str) -> LaunchScript:
    files = {_unquoted(path).rpartition("/")[2]: _unquoted(text) for text, path in _WRITE.findall(script)}
    # The last one, since the prompt comes before it and can hold anything.
    session, cols, rows = _SESSION.findall(script)[-1]
    start, setup = files.get("agent", files["start"]), files.get("setup.json")
    return LaunchScript(
        _unquoted(session),
        int(cols),
        int(rows),
        _unquoted(_WORKSPACE.findall(start)[0]),
        tuple(map(_unquoted, re.findall(_WORD, _COMMAND.findall(start)[-1]))),
        files["prompt"],
        round(float(_PASTE_DELAY.findall(files["type"])[0]) * 1000),
        "SUPERSET_WORKER_" in files["read"],
        "/close" in script.partition("printf %s")[0],
        files["session"],
        msgspec.json.decode(setup, type=HolderSetup) if setup else None,
        "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false" not in files["start"],
    )


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda found: found[1] or found[2] or "", word)
