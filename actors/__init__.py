"""Loads, runs and reads plans. The names in `__all__` are public; every module below this one is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import read_trace, resume_run, run_plan
    from .engine.summary import RunSummary
    from .errors import SegueError
    from .operations.planning.plan_file import load_plan

__all__ = ["RunSummary", "SegueError", "load_plan", "read_trace", "resume_run", "run_plan"]

_HOMES = {
    "RunSummary": ".engine.summary",
    "SegueError": ".errors",
    "load_plan": ".operations.planning.plan_file",
}


def __getattr__(name: str) -> object:
    """Loaded on first use, since every command imports this package and must start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".api"), __name__), name)


def __dir__() -> list[str]:
    return __all__
