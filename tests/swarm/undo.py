"""Shows that the swarm can fail: with each fix undone, its seed must fail, and pass with the fix in place."""

import argparse
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from swarm.fixes import FIXES, segue_without
from swarm.trial import try_seed


def try_fix(name):
    """Whether the swarm misses it, and the evidence."""
    fix = FIXES[name]
    with tempfile.TemporaryDirectory(prefix="swarm-undo-") as folder:
        violations = try_seed(fix.seed, segue_without(fix, Path(folder))).violations
    expected = [each for each in violations if re.match(fix.verdict, each)]
    if not expected:
        return False, f"seed {fix.seed} does not fail with {fix.verdict!r}, but with {violations}"
    if control := try_seed(fix.seed).violations:
        return False, f"seed {fix.seed} fails with the fix too: {control}"
    return True, f"seed {fix.seed} fails without it. {expected[0]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fixes", nargs="*", metavar="FIX", help=f"of {', '.join(FIXES)}; by default all")
    parser.add_argument("--jobs", type=int, default=2, help="fixes at once")
    options = parser.parse_args()
    if unknown := [name for name in options.fixes if name not in FIXES]:
        parser.error(f"There is no fix called {unknown[0]}. `--help` lists them.")
    names, caught = options.fixes or [*FIXES], 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for name, (is_caught, evidence) in zip(names, pool.map(try_fix, names), strict=True):
            caught += is_caught
            print(f"{name}: {evidence}", flush=True)
    print(f"The swarm catches {caught} of {len(names)} undone fixes.")
    return int(caught < len(names))


if __name__ == "__main__":
    sys.exit(main())
