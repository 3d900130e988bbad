"""`segue demo --offline`: plays a story from traces/, with no git, tmux or network."""

import sys
import time
from importlib.resources import as_file, files
from io import BytesIO
from typing import NamedTuple

import typer
from msgspec.structs import replace

from ...actors.engine.ledger import Ledger
from ...actors.engine.summary import summarize
from ...actors.errors import SegueError
from ...actors.trace.codec import Decoder, decode_header
from ...simulator.player.play import play_transcript
from ..exits import exit_code
from ..output import notice, show, show_json
from ..views.history.story import tell
from ..views.status.table import status_text
from ..views.text import columns_of

_SPEED = 8
_PAUSE_S_MIN, _PAUSE_S_MAX = 0.2, 1.0
_RECORDED = "Recorded on Superset 1.24.2, with {}. segue makes its decisions again now."
_MOCKED = _RECORDED.format("real agent programs on a scripted model")


class Story(NamedTuple):
    file: str
    about: str
    source: str = _MOCKED


STORIES = {
    "shop": Story(
        "shop.trace.jsonl",
        "Five tasks build a shop. `coupons` claims DONE while its test fails, and `shipping` skips a test "
        "that it broke. Both are caught.",
        "Recorded from `segue demo`, with a scripted agent on real git and tmux.",
    ),
    "false-done": Story(
        "false-done.jsonl",
        "`coupons` claims DONE while its test fails, is caught, and repairs it.",
        _RECORDED.format("a scripted agent"),
    ),
    "clean": Story("clean.jsonl", "Claude Code and Codex complete four tasks in a diamond."),
    "offline-host": Story("offline-host.jsonl", "A host is woken, then drops out while its agent works."),
    "malformed-markers": Story(
        "malformed-markers.jsonl", "One worker misspells its marker, and another gives no report."
    ),
    "permission-prompt": Story(
        "permission-prompt.jsonl", "A rule approves one command, and the next waits for a person."
    ),
    "host-restart": Story("host-restart.jsonl", "Superset's host service stops while two agents work."),
    "lost-reply": Story("lost-reply.jsonl", "A launch's reply is lost, and its agent is found and adopted."),
    "crash-resume": Story(
        "crash-resume.trace.jsonl",
        "segue is killed in the middle of a launch, and again during a check. No work is done twice.",
        "Simulated: Superset, git and the agents are modelled.",
    ),
}
"""The first is the demo's own."""


def play(name: str | None, json: bool) -> None:
    story = STORIES.get(next(iter(STORIES)) if name is None else name)
    if story is None:
        width = max(map(len, STORIES))
        listed = "".join(f"\n  {each:{width}}  {STORIES[each].about}" for each in STORIES)
        raise SegueError(f"There is no story named {name}.", f"The stories are:{listed}")
    say = notice if json else show
    say(f"{story.about}\n{story.source}\n")
    lines = BytesIO(_trace_of(story))
    header = decode_header(lines.readline(), story.file)
    # There is no run behind a story, so no command is advised for it.
    ledger = Ledger(replace(header, environment=replace(header.environment, simulated=True)))
    paced, told_ms = sys.stdout.isatty(), 0
    for step in Decoder(story.file).steps(lines):
        ledger.fold(step)
        for line in tell(step, ledger):
            if paced:
                time.sleep(min(max((step.t - told_ms) / 1000 / _SPEED, _PAUSE_S_MIN), _PAUSE_S_MAX))
            told_ms = step.t
            say(line)
    summary = summarize(ledger, None, live=True)
    if json:
        show_json(summary)
    else:
        show(f"\n{status_text(summary, columns_of(), ledger.at)}")
        others = ", ".join(each for each in STORIES if STORIES[each] is not story)
        show(f"\n`segue demo --offline NAME` plays another story: {others}.")
    raise typer.Exit(exit_code(summary.state))


def _trace_of(story: Story) -> bytes:
    resource = files("segue.traces") / story.file
    if story.file.endswith(".trace.jsonl"):
        return resource.read_bytes()
    with as_file(resource) as path:
        return play_transcript(path).trace
