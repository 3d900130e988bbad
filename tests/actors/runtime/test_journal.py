import errno
import threading

from segue.actors.runtime.journal import Journal


class Disk:
    def __init__(self, failing=False):
        self.written, self.synced, self.failing = [], [], failing

    def append(self, lines):
        self.written += lines

    def sync(self):
        if self.failing:
            raise OSError(errno.ENOSPC, "full")
        self.synced = list(self.written)

    def close(self):
        pass


def test_a_call_is_made_only_once_its_step_is_synced():
    disk, durable, failures = Disk(), [], []
    journal = Journal(disk, failures.append)

    for line in (b"%d" % number for number in range(500)):
        journal.append(line, [lambda line=line: durable.append(line in disk.synced)])
    journal.close()

    assert (durable, failures) == ([True] * 500, [])


def test_after_a_failed_sync_nothing_is_called_or_written():
    disk, called, failed = Disk(failing=True), [], threading.Event()
    journal = Journal(disk, lambda error: failed.set())

    journal.append(b"1", [lambda: called.append(1)])
    assert failed.wait(30)
    journal.append(b"2", [lambda: called.append(2)])
    journal.close()

    assert (called, disk.written) == ([], [b"1"])
