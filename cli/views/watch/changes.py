"""Line counts and diffs in `watch`. git is asked on a thread, and only about what is in view."""

from collections.abc import Callable

from rich.text import Text

from ....actors.errors import SegueError
from ....actors.operations.report.changes import BYTES_MAX, Change, Changes, Excerpt, change_of_task
from ...output import visible
from .. import diffs
from ..history.tracks import Frame, History
from ..text import counted
from . import panels

InBackground = Callable[[Callable[[], Callable[[], None]]], None]

_STYLES = {
    "file": "bold",
    "hunk": panels.ACCENT,
    "added": panels.COLOURS["good"],
    "removed": panels.COLOURS["bad"],
    "same": "",
}


def change_in(frame: Frame | None) -> Change | None:
    change = frame and change_of_task(frame.summary, frame.proof.commit)
    return change if change and change.start != change.commit else None


class ChangeViews:
    def __init__(self, history: History, in_background: InBackground) -> None:
        self._history = history
        self._changes = Changes(history.ledger, history.trace)
        self._in_background = in_background
        self._counts: dict[Change, Text] = {}
        self._is_counting = False

    def counts(self, frame: Frame | None) -> Text:
        """Empty until git has answered, which leads to a redraw, and so to the next count."""
        change = change_in(frame)
        if change is not None and change not in self._counts and not self._is_counting:
            self._is_counting = True
            self._read(change, lambda found: self._counted(change, found), bytes_max=0)
        return self._counts.get(change, Text()) if change else Text()

    def _counted(self, change: Change, found: Excerpt | str) -> None:
        self._counts[change] = Text() if isinstance(found, str) else _counts(found.added, found.removed)
        self._is_counting = False

    def diff(self, change: Change, show: Callable[[list[Text]], None]) -> None:
        command = diffs.diff_line(self._history.ledger.header.environment.run, change)
        self._read(change, lambda found: show(_lines(found, command)), BYTES_MAX)

    def _read(self, change: Change, then: Callable[[Excerpt | str], None], bytes_max: int) -> None:
        secrets = self._history.secrets

        def read() -> Callable[[], None]:
            try:
                found = self._changes.excerpt(change, secrets, bytes_max)
            except SegueError as error:
                found = str(error)
            return lambda: then(found)

        self._in_background(read)


def _counts(added: int, removed: int) -> Text:
    return Text.assemble((f"+{added}", _STYLES["added"]), " ", (f"−{removed}", _STYLES["removed"]))


def _lines(found: Excerpt | str, command: str) -> list[Text]:
    if isinstance(found, str):
        return [panels.quoted(found)]
    lines = [
        Text.assemble((counted(len(found.files), "file"), "bold"), " ", _counts(found.added, found.removed))
    ]
    for file in found.files[: diffs.FILES_MAX]:
        counts = Text("binary") if file.added is None else _counts(file.added, file.removed or 0)
        lines.append(Text.assemble("  ", visible(file.path), " ", counts))
    if more := found.files[diffs.FILES_MAX :]:
        lines.append(Text(f"  and {len(more)} more", panels.SOFT))
    lines += [Text(), *(Text(text.expandtabs(4), _STYLES[kind]) for kind, text in diffs.rows_of(found))]
    if found.is_cut:
        lines.append(panels.quoted(f"\nThis is its beginning. For all of it: {command}", panels.ACCENT))
    return lines
