"""Properties are seeded and quick. SEGUE_SOAK=N tries N times as many examples, and new ones each time."""

import os

from hypothesis import HealthCheck, settings

SOAK = int(os.environ.get("SEGUE_SOAK") or 0)


def scaled(examples, **more):
    return settings(
        max_examples=examples * max(SOAK, 1),
        derandomize=not SOAK,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        **more,
    )
