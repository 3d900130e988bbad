"""Runs its arguments, and ends stderr with their wall seconds, CPU seconds and peak megabytes."""

import os
import sys
import time

began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
wall_s = time.perf_counter() - began
peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
print(f"\n{wall_s} {usage.ru_utime + usage.ru_stime} {peak_mb}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
