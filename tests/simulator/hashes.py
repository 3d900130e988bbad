"""Hashes the trace of each seed, to show that a change of the code changes no decision.

    python tests/simulator/hashes.py 0 1000 >before.txt
    python tests/simulator/hashes.py --compare before.txt          # Every seed in the file.
    python tests/simulator/hashes.py 0 100 --compare before.txt

A line holds a seed, its hash, and the invariant that it broke, if any. A hash depends on neither
PYTHONHASHSEED nor where the project lies. The header's version is left out. To see how a seed differs, run
`segue simulate --seed N --seeds 1 --trace OUT` before and after.
"""

import argparse
import hashlib
import sys
from multiprocessing import Pool
from pathlib import Path

from segue.actors.version import VERSION
from segue.simulator.sweep.sweep import Brief, cores
from segue.simulator.sweep.trial import Trial


def line_for(seed):
    trial = Trial(Brief().scenario(seed))
    verdict = trial.run()
    trace = bytes(trial.driver.disk).replace(f'"version":"{VERSION}"'.encode(), b"", 1)
    return f"{seed} {hashlib.sha256(trace).hexdigest()[:24]} {verdict.invariant or ''}".rstrip()


def lines_for(seeds, jobs):
    if jobs == 1:
        yield from map(line_for, seeds)
        return
    with Pool(jobs) as pool:
        yield from pool.imap(line_for, seeds, 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("count", type=int, nargs="?", help="default: 1000, or all that were saved")
    parser.add_argument("--compare", type=Path, metavar="FILE", help="a saved list; exit 1 if a seed differs")
    parser.add_argument("--jobs", type=int, default=cores())
    given = parser.parse_args()
    seeds = range(given.first, given.first + (given.count or 1000))
    if given.compare is None:
        for line in lines_for(seeds, given.jobs):
            print(line, flush=True)
        return 0
    saved = {int(line.split()[0]): line for line in given.compare.read_text().splitlines()}
    seeds = seeds if given.count else [seed for seed in saved if seed >= given.first]
    differing = 0
    for seed, line in zip(seeds, lines_for(seeds, given.jobs), strict=True):
        if line != saved.get(seed):
            differing += 1
            print(f"Saved: {saved.get(seed, 'nothing')}. Now: {line}.", flush=True)
    print(f"Seeds: {len(seeds)}. Different: {differing}.")
    return 1 if differing or not seeds else 0


if __name__ == "__main__":
    sys.exit(main())
