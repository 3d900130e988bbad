"""Thread locks by name, which exist only while they are wanted."""

import contextlib
import threading
from collections.abc import Generator


class KeyedLock:
    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._locks: dict[str, tuple[threading.Lock, int]] = {}

    @contextlib.contextmanager
    def take(self, name: str) -> Generator[None]:
        with self._guard:
            lock, users = self._locks.get(name) or (threading.Lock(), 0)
            self._locks[name] = lock, users + 1
        try:
            with lock:
                yield
        finally:
            with self._guard:
                users = self._locks.pop(name)[1] - 1
                if users:
                    self._locks[name] = lock, users
