"""Python's collector of cycles, which stops every thread, and which segue gives little to find."""

import contextlib
import gc
from collections.abc import Generator

_ALLOCATIONS_PER_COLLECTION = 50_000
"""At the usual 700, collecting adds a tenth to imports, folds and steps."""


@contextlib.contextmanager
def seldom_collected() -> Generator[None]:
    before = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)
