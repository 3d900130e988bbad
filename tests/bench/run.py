"""Runs the benchmarks: `python tests/bench/run.py [NAME...]`. Exits with 1 if a target is missed."""

import argparse
import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

NAMES = (
    "make",
    "set_up",
    "engine",
    "calls",
    "opening",
    "replay",
    "sweep",
    "scale",
    "status",
    "large",
    "idle",
    "trace_size",
    "soak",
    "floods",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; by default all")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = False
    for name in names:
        print(f"\n{name} (load {os.getloadavg()[0]:.1f})", flush=True)
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            for row in import_module(f"bench.{name}").measure(Path(folder).resolve()):
                print(f"  {row}", flush=True)
                missed |= not isinstance(row, str) and row.missed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
