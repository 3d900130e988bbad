"""A real file system in a file. A copy of it lacks all that was not synced, as after a power cut."""

import contextlib
import os
import shutil
import subprocess

import psutil
import pytest

from support.project import eventually

_IMAGE_BYTES = 64 << 20


class Disk:
    def __init__(self, folder):
        self.image, self.path = folder / "image", folder / "disk"
        self.path.mkdir()
        self.image.touch()
        os.truncate(self.image, _IMAGE_BYTES)
        try:
            subprocess.run(("mkfs.ext4", "-q", self.image), check=True, capture_output=True)
            self._mount()
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("needs the right to mount ext4 on a loop device")

    def _mount(self):
        # ext4 writes some files early, as a kindness that other file systems lack.
        subprocess.run(
            ("mount", "-o", "loop,noauto_da_alloc", self.image, self.path), check=True, capture_output=True
        )

    def cut_power(self):
        """Ends all that works on the disk, and mounts what it held at that moment."""
        working = self._processes()
        for process in working:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
        # Any program's sync puts the names of new files on the disk, before their content.
        with (self.path / "bystander").open("w") as file:
            os.fsync(file.fileno())
        copy = shutil.copy(self.image, self.image.with_name("copy"))
        self.unmount()
        os.replace(copy, self.image)
        self._mount()

    def unmount(self):
        while working := self._processes():
            for process in working:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        eventually(lambda: subprocess.run(("umount", self.path), capture_output=True).returncode == 0)

    def _processes(self):
        """Those that the test started: only they have a SEGUE_HOME on this disk."""
        found = psutil.process_iter(["environ"])
        return [
            each for each in found if (each.info["environ"] or {}).get("SEGUE_HOME") == f"{self.path}/state"
        ]
