"""Takes the list of a task whose items become tasks.

A list that is missing or flawed gets one turn that costs no attempt. After that, no list means no items,
an item that cannot be used is left to the Coordinator's warning, and a list that cannot be read is a fault.
"""

from ...plan.items import read_items, unusable
from ...plan.limits import ITEMS_FILE_BYTES_MAX
from ...plan.problems import InvalidError
from ...protocol import repository as git
from ...protocol import worker_events as e
from ...protocol.phase import Call, Phase
from ...protocol.values import Fault, Note
from ..context import Phases, Worker
from .pipeline import conclude, onward, refused, send_back

_ABOUT = "items"


def _keep(worker: Worker, _: int) -> Call | None:
    listing = worker.job.listing
    return listing and (worker.place, git.Keep(listing.path, ITEMS_FILE_BYTES_MAX))


def _kept(worker: Worker, kept: git.Kept) -> None:
    if (listing := worker.job.listing) is None:  # The plan has been edited meanwhile.
        onward(worker)
        return
    path, claim = listing.path, worker.state.claim
    may_ask = _ABOUT not in worker.notes.free_turns and claim is not None and not claim.by_person
    try:
        items = _items_in(kept)
    except InvalidError as error:
        reason = f"The list in {path} cannot be used: {error.message}."
        if may_ask:
            send_back(worker, _ABOUT, Note(f"{reason} {error.suggestion}"))
        else:
            conclude(worker, Fault("answer", reason, fix=error.suggestion))
        return
    if may_ask and kept.digest is None:
        text = f"You wrote no list. Write it to {path} , one item a line. With no items, leave it empty."
        send_back(worker, _ABOUT, Note(text))
    elif may_ask and (refusals := unusable(listing.templates, items)):
        text = f"Some items in {path} cannot become tasks. Write them in another way, and keep the rest."
        send_back(worker, _ABOUT, Note(text, "\n".join(refusals)))
    else:
        if kept.digest is not None:
            worker.emit(e.Listed(items, kept.digest))
        onward(worker)


def _items_in(kept: git.Kept) -> tuple[str, ...]:
    if kept.size_bytes > ITEMS_FILE_BYTES_MAX:
        problem = f"it is over the limit of {ITEMS_FILE_BYTES_MAX // 1024} KiB"
        raise InvalidError(problem, "List fewer or shorter items. Details belong in your findings.")
    return read_items(kept.text)


PHASES: Phases = {"items": Phase(_keep, _kept, refused=refused)}
