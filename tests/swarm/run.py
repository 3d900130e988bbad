"""Runs seeds of the swarm: `python tests/swarm/run.py 0-299 --jobs 2`. docs/swarm.md has the rest."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from swarm.trial import seeds, try_seed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seeds, help="such as 7, 0-299 or 3,10-12")
    parser.add_argument("--jobs", type=int, default=2, help="seeds at once")
    parser.add_argument("--keep", action="store_true", help="keep each seed's folder")
    options = parser.parse_args()
    happened, failed = Counter(), []
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for verdict in pool.map(partial(try_seed, keep=options.keep), options.seeds):
            happened.update(verdict.happened)
            if verdict.violations:
                failed.append(verdict.seed)
                print(verdict, flush=True)
            if options.keep:
                print(f"Seed {verdict.seed} is in {verdict.folder}", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print("Seen:", ", ".join(f"{name} {count}" for name, count in sorted(happened.items())))
    print(f"{len(options.seeds) - len(failed)} of {len(options.seeds)} seeds pass.")
    return f"Failed: {','.join(map(str, failed))}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
