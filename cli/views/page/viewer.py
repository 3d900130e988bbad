"""The data behind the page's trace viewer. However long the trace is, it keeps within a budget."""

from collections.abc import Sequence
from typing import TypeVar

from ....actors.protocol.step import cause_seq
from ..history.activity import WORDS
from ..history.tracks import History, Moment
from ..phrasing import last_lines
from ..text import one_line
from .timeline import Axis

Item = TypeVar("Item")

STEPS_MAX = 8000
_CHANGES_MAX = 20_000
_SCREENS_MAX, _OUTPUTS_MAX = 400, 150
_LINES_MAX = 8
_TEXT_ROWS, _TEXT_CHARS_MAX = 40, 3000


def viewer_data(history: History, axis: Axis) -> dict[str, object]:
    """Tasks go by their place in the plan. `page.js` names the fields of each array."""
    tasks = list(history.ledger.overview.tasks)
    numbers = {task: number for number, task in enumerate(tasks)}
    moments = [history.moments[seq] for seq in _chosen_steps(history)]
    with_output = _spread([moment for moment in moments if moment.output], _OUTPUTS_MAX)
    return {
        "total": history.last.seq,
        "tasks": [one_line(task) for task in tasks],
        "words": WORDS,
        "steps": [_step(history, moment, axis, numbers) for moment in moments],
        "outputs": {moment.seq: _excerpt(history, moment.output) for moment in with_output},
        "changes": [_changes(history, task, max(_CHANGES_MAX // len(tasks), 4)) for task in tasks],
        "screens": _screens(history, numbers),
    }


def _chosen_steps(history: History) -> list[int]:
    """Failures and questions first, then the rest of the story, then the causes of all those."""
    moments, last = history.moments, history.last.seq
    if last <= STEPS_MAX:
        return list(range(min(1, last), last + 1))
    told = [moment for moment in moments if moment.lines]
    chosen = {1, last}
    for tones in (("bad", "person"), ("good", "wait"), ("plain",)):
        seqs = [
            each.seq
            for each in told
            if each.seq not in chosen and any(line.tone in tones for line in each.lines)
        ]
        chosen.update(_spread(seqs, STEPS_MAX - len(chosen)))
    newest = sorted(chosen)
    while newest:
        causes = {cause_seq(cause) for seq in newest if (cause := moments[seq].cause)}
        newest = _spread(sorted(causes - chosen), STEPS_MAX - len(chosen))
        chosen.update(newest)
    return sorted(chosen)


def _step(history: History, moment: Moment, axis: Axis, numbers: dict[str, int]) -> list[object]:
    lines = [
        (numbers.get(line.task or ""), line.subject, line.text, line.tone)
        for line in moment.lines[:_LINES_MAX]
    ]
    job = history.ledger.overview.jobs.get(moment.actor.partition(":")[2])
    own = numbers.get(job.task) if job and not job.for_integration else None
    place = axis.place(moment.elapsed_ms)
    return [moment.seq, moment.elapsed_ms, place, moment.actor, moment.cause, moment.message, own, lines]


def _changes(history: History, task: str, most: int) -> list[tuple[int, str, str | None]]:
    frames, doings = history.frames[task], history.doings[task]
    changes: list[tuple[int, str, str | None]] = []
    for seq in sorted({*frames.seqs, *doings.seqs}):
        frame = frames.at(seq)
        change = (seq, frame.summary.status if frame else "pending", doings.at(seq))
        if not changes or changes[-1][1:] != change[1:]:
            changes.append(change)
    return _spread(changes, most)


def _screens(history: History, numbers: dict[str, int]) -> dict[int, list[tuple[int, str, bool]]]:
    """Those that led to something come first."""
    seen = [(task, seq) for task in numbers for seq in history.sightings[task].seqs]
    telling = [
        pair
        for pair in seen
        if history.moments[pair[1]].lines or pair[1] == history.sightings[pair[0]].seqs[-1]
    ]
    chosen = set(_spread(telling, _SCREENS_MAX))
    chosen.update(_spread([pair for pair in seen if pair not in chosen], _SCREENS_MAX - len(chosen)))
    screens: dict[int, list[tuple[int, str, bool]]] = {}
    for task, seq in sorted(chosen):
        if sighting := history.sightings[task].at(seq):
            screens.setdefault(numbers[task], []).append(
                (seq, _excerpt(history, sighting.text), sighting.exact)
            )
    return screens


def _excerpt(history: History, text: str) -> str:
    return last_lines(history.secrets.mask(text), _TEXT_ROWS)[-_TEXT_CHARS_MAX:]


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    """Evenly, and with the last one."""
    if len(items) <= most:
        return list(items)
    return [items[(number + 1) * len(items) // most - 1] for number in range(most)]
