"""All that decides one simulated run. As a file, it reproduces that run."""

from pathlib import Path

import msgspec
from msgspec import field

from ...actors.errors import SegueError
from ...actors.plan.model import Plan
from ...actors.record import Record
from ..world.faults import Injection
from ..world.options import Generation, Options
from .steering import Action


class ScheduledCommand(Record, frozen=True):
    """A command that a person gives unasked, or an edit of the plan."""

    at_ms: int
    command: Action


class Scenario(Record, frozen=True):
    plan: Plan
    seed: int = 0
    generation: Generation = "full"
    rates: dict[str, float] = {}
    injections: tuple[Injection, ...] | None = None
    """When given, exactly these strike, and `rates` is not read."""
    options: Options = Options()
    jitter_ms: int = 0
    heal_ms: int = 0
    """When the faults stop."""
    scheduled_commands: tuple[ScheduledCommand, ...] = field(default=(), name="meddlings")
    held_back: tuple[str, ...] = ()
    """Tasks that the run starts without, for a later `Amend` to add."""


def save(scenario: Scenario, path: Path) -> None:
    try:
        path.write_bytes(msgspec.json.format(msgspec.json.encode(scenario)) + b"\n")
    except OSError as error:
        raise SegueError(
            f"segue cannot write {path}: {error.strerror}.", "Run it in another folder."
        ) from None


def load(path: Path) -> Scenario:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Scenario)
    except OSError as error:
        raise SegueError(f"segue cannot read {path}: {error.strerror}.", "Check the path.") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        fix = "A sweep writes such a file when it finds a violation."
        raise SegueError(f"{path} is not a scenario: {error}.", fix) from None
