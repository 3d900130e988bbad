"""What every benchmark shares: a row of results, and the cost of one process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PROGRAMS = Path(__file__).with_name("programs")
MEGABYTE = 1 << 20


class Row(NamedTuple):
    what: str
    ours: float
    theirs: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def ratio(self):
        return self.ours / self.theirs

    @property
    def missed(self):
        too_high = self.at_most is not None and self.ratio > self.at_most
        return too_high or (self.at_least is not None and self.ratio < self.at_least)

    def __str__(self):
        line = f"{self.what}: {self.ours:.5g} beside {self.theirs:.5g} {self.unit} = {self.ratio:.3g}x"
        for words, bound in (("at most", self.at_most), ("at least", self.at_least)):
            if bound is not None:
                line += f" ({words} {bound:.3g}x: {'MISSED' if self.missed else 'met'})"
        return f"{line}; {self.note}" if self.note else line


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    stdout: str

    @property
    def value(self):
        return json.loads(self.stdout.splitlines()[-1])


def program(name, *words):
    return (sys.executable, "-P", PROGRAMS / f"{name}.py", *words)


def cost_of(argv, **options):
    """Through a small go-between, since a child's peak memory starts at its parent's."""
    between = (sys.executable, "-IS", PROGRAMS / "metered.py", *map(str, argv))
    done = subprocess.run(between, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, (argv, done.stdout[-2000:], done.stderr[-2000:])
    return Cost(*map(float, done.stderr.splitlines()[-1].split()), done.stdout)


def in_turn(rounds, *contenders):
    """Each contender's results. They take turns, so that a change of load strikes all alike."""
    return list(zip(*([contender() for contender in contenders] for _ in range(rounds)), strict=True))


def load():
    return f"load {os.getloadavg()[0]:.1f}"
